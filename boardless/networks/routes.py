"""The ways through a function's code, and the branches that decide between them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from boardless.hardware import thumb
from boardless.image.image import Image, Symbol
from boardless.util.graphs import reachable


@dataclass(frozen=True)
class Gate:
    """A conditional branch, of which only one side goes on to the goal."""

    address: int
    size: int
    onward: int


class Flow:
    """One function's instructions, and those of them that call one of the `goals`."""

    def __init__(self, image: Image, function: Symbol, goals: Collection[int]) -> None:
        self._image, self._function = image, function
        self.instructions: dict[int, thumb.Instruction] = {}
        self._after: dict[int, list[int]] = {}
        self._before: dict[int, list[int]] = defaultdict(list)
        for address in reachable([function.address], self._successors):
            for following in self._successors(address):
                self._before[following].append(address)
        self._goals = {at for at, each in self.instructions.items() if thumb.target(each) in goals}

    def _successors(self, address: int) -> list[int]:
        if address not in self._after:
            function = self._function
            inside = range(function.address, function.address + function.size)
            self._after[address] = [each for each in self._decode(address) if each in inside]
        return self._after[address]

    def _decode(self, address: int) -> list[int]:
        instruction = thumb.decode_one(self._image.read(address, thumb.LONGEST), address)
        if instruction is None:
            return []
        self.instructions[address] = instruction
        following, target = address + instruction.size, thumb.target(instruction)
        if thumb.is_call(instruction) or not thumb.is_branch(instruction):
            return [following]
        if target is None:
            return []
        return [following, target] if thumb.is_conditional(instruction) else [target]

    def _reach(self, start: int, ends: Collection[int]) -> set[int]:
        return set(
            reachable([start], lambda address: [] if address in ends else self._after[address])
        )

    def can_avoid(self, address: int) -> bool:
        """Whether there is a way from the function's start to a goal that does not pass there."""
        return bool(self._reach(self._function.address, [address]) & (self._goals - {address}))

    def gates_before(self, stuck_at: int) -> Iterator[Gate]:
        """Those whose other side leads to `stuck_at`, the nearest first."""
        goals = self._goals - {stuck_at}
        for branch in reachable([stuck_at], self._before.__getitem__):
            sides = self._after.get(branch, [])
            if len(sides) < 2:
                continue
            for onward, other in (sides, sides[::-1]):
                behind = self._reach(other, [branch, stuck_at])
                is_dead_end = stuck_at in behind and not behind & goals
                if is_dead_end and self._reach(onward, [branch]) & goals:
                    yield Gate(branch, self.instructions[branch].size, onward)
