"""How a run ended."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

Kind = Literal["finished", "listening", "running", "fault"]


class Symptom(Enum):
    """What is amiss with a run. Something that is not modelled can explain some of these."""

    CRASH = auto()  # a bad access, or a sanitizer's report
    STALL = auto()  # it hangs, gives up or stops early
    SILENCE = auto()
    WRONG_OUTPUT = auto()
    STILL_ASKING = auto()  # at the time limit, it waits for an answer
    UNANSWERED = auto()  # at the time limit, it still prints, and still calls an absent device
    UNCHECKED_END = auto()  # it ended, and nothing says what it should have printed
    UNCHECKED_RUN = auto()  # the same, and it is still running


class DataFlow(Enum):
    """What the attached devices mean for firmware that waits."""

    NONE = auto()
    COMING = auto()
    ENDED = auto()


@dataclass(frozen=True)
class Ending:
    """finished: `main` returned 0, or nothing can bring more output.
    listening: nothing but UART input can bring more output. running: the time limit came first.
    fault: the firmware is wrong, whatever it printed.
    """

    kind: Kind
    text: str  # what happened and where, with any backtrace
    location: str | None = None  # a GDB location to stop at, such as `main.c:12` or `*0x8000abc`
    is_out_of_room: bool = False  # the stack or the heap ran out, as a check build's may too soon
    needs_debugging: bool = True  # False where its text says all that there is to do
    is_read_from_code: bool = False  # it rests on where a loop leads, which run-time checks blur
    met_the_fill: bool = False  # it rests on an integer that equals the fill of unset variables
    explains: tuple[Symptom, ...] = ()  # what its wait may cause, if the test never gave it input
    stray_address: int | None = None  # of a bad access, which `text` gives as `unnamed` does
    watchdog_reset: str = ""  # of a call that did not return: how a watchdog reset the chip

    def naming(self, place: str) -> "Ending":
        """With this in place of its stray address, from one who knows what lies there."""
        assert self.stray_address is not None
        text = self.text.replace(unnamed(self.stray_address), place)
        return replace(self, text=text, stray_address=None)


def unnamed(address: int) -> str:
    return f"{address:#010x}, outside any variable"
