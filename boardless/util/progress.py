"""Shows how far a long run has come."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from boardless.util.text import counted

Item = TypeVar("Item")
ERASE_LINE = "\x1b[K"
ON_TERMINAL, IN_A_LOG = 0.5, 3.0  # seconds between reports
SHORTEST_SAMPLE = 0.1  # seconds of work, from which that of the other items is estimated


def seconds_to_come(spent: float, done: int, left: int) -> float | None:
    """None while it is too early to tell."""
    return spent / done * left if done and spent > SHORTEST_SAMPLE else None


def progress(items: Sequence[Item], noun: str) -> Iterator[Item]:
    """The items, counted on stderr: in place on a terminal, and as plain lines elsewhere."""
    live, shown = sys.stderr.isatty(), time.monotonic()
    try:
        for done, item in enumerate(items):
            if time.monotonic() - shown >= (ON_TERMINAL if live else IN_A_LOG):
                shown, line = time.monotonic(), f"{done:,} of {counted(len(items), noun)}"
                print(line, end="\r" if live else "\n", file=sys.stderr, flush=True)
            yield item
    finally:
        if live:
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)
