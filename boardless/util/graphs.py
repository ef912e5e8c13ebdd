"""Searches a graph that is given as a function."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator


def reachable(starts: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> Iterator[int]:
    """The starts and everything that can be reached from them, the nearest first."""
    waiting = deque(dict.fromkeys(starts))
    seen = set(waiting)
    while waiting:
        yield (current := waiting.popleft())
        new = [each for each in neighbours(current) if each not in seen]
        seen.update(new)
        waiting.extend(new)
