"""Which of an image's functions call which, as far as its code shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from boardless.hardware.branches import wide_branches
from boardless.hardware.cortex_m import THUMB_BIT
from boardless.image.image import Image, Symbol
from boardless.util.graphs import reachable
from boardless.values import Array

LARGEST_TABLE = 64  # bytes in a constant that may name a task's function, as CMSIS-RTOS's does


class CallGraph:
    """Functions go by their addresses, and none counts as its own caller.

    It may have calls too many, since the constants inside a function are read as code too.
    """

    def __init__(self, image: Image) -> None:
        symbols = image.symbols.values() or _guessed_functions(image)
        self.symbols = {each.address: each for each in symbols if each.size}
        self._starts = np.array(sorted(self.symbols), np.int64)
        self.callees: dict[int, set[int]] = defaultdict(set)
        self.callers: dict[int, set[int]] = defaultdict(set)
        self._users: dict[int, set[int]] = defaultdict(set)  # those that hold its address
        for start, data in image.segments:
            branches = wide_branches(start, data)
            for source, target in self._links(branches.places, branches.targets):
                if source.is_function and target.is_function:
                    self.callees[source.address].add(target.address)
                    self.callers[target.address].add(source.address)
            words = np.frombuffer(data, "<u4", len(data) // 4).astype(np.int64)
            places = start + 4 * np.arange(len(words))
            for source, target in self._links(places, words & ~THUMB_BIT):
                if source.is_function or source.size <= LARGEST_TABLE:
                    self._users[target.address].add(source.address)

    def _links(self, places: Array, targets: Array) -> Iterator[tuple[Symbol, Symbol]]:
        """For each target that is the start of a symbol, and its place in another."""
        are_known = np.isin(targets, self._starts)
        for place, target in zip(*(x[are_known].tolist() for x in (places, targets)), strict=True):
            if (source := self.symbol_at(place)) and source.address != target:
                yield source, self.symbols[target]

    def symbol_at(self, address: int) -> Symbol | None:
        start = self._starts[np.searchsorted(self._starts, address, "right") - 1]
        symbol = self.symbols[int(start)]
        return symbol if 0 <= address - symbol.address < symbol.size else None

    def calling(self, functions: Iterable[int]) -> list[int]:
        """These functions and all that call them, however indirectly: the nearest first."""
        return list(reachable(functions, lambda each: sorted(self.callers[each])))

    def leading_to(self, functions: Iterable[int]) -> set[int]:
        """As `calling`, and those that pass one of them on, as to a new task."""
        return set(reachable(functions, lambda each: self.callers[each] | self._users[each]))


def _guessed_functions(image: Image) -> Iterator[Symbol]:
    """Of an image without symbols: each begins where a call goes, and ends where the next does."""
    for start, data in image.segments:
        stop = start + len(data)
        inside = (target for target in wide_branches(start, data).called if start <= target < stop)
        for address, end in pairwise(sorted({start, *inside, stop})):
            yield Symbol("", address, end - address, is_function=True)
