"""Proves that the CPU is going round in a circle.

If one turn leaves every register and all memory as it found them, then so will the next, until an
interrupt, DMA or a peripheral changes something that the loop reads. The proof only reads the
stopped chip, so it cannot lose output, pass a breakpoint or move an interrupt.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from boardless.diagnosis.lookahead import Lookahead, Unpredictable
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware.cortex_m import PC, SP, SYSTICK, word_address
from boardless.hardware.shadow import WHOLE_SHADOW, RoomyBoard

MAX_INSTRUCTIONS, MAX_TURNS = 1200, 4
SYSTICK_ENABLED = 1
DATA_REGISTERS = ("DR", "RDR", "RXDR")


@dataclass
class Loop:
    """What one turn does. Memory is named by the addresses of whole words."""

    code: dict[int, int] = field(default_factory=dict)  # each instruction's address, and SP there
    variables: set[int] = field(default_factory=set)  # RAM that it reads without having written
    bytes_read: set[int] = field(default_factory=set)  # where in those words each read starts
    registers: set[int] = field(default_factory=set)  # of peripherals, that it reads

    @property
    def start(self) -> int:
        return min(self.code)

    @property
    def is_waiting(self) -> bool:
        """Whether it reads anything that could end it."""
        return bool(self.variables or self.registers)


def find_loop(snapshot: Snapshot) -> Loop | None:
    """None if the CPU gets on with something, or if that cannot be told."""
    memory = ScratchMemory(snapshot)
    cpu = Lookahead(snapshot.registers, memory)
    instruction_at, budget = cache(snapshot.instruction), MAX_INSTRUCTIONS
    with suppress(Unpredictable):
        for _ in range(MAX_TURNS):
            before = cpu.state(), dict(memory.stored)
            turn = memory.start_turn()
            while not turn.code or cpu.r[PC] != snapshot.registers.pc:
                address, budget = cpu.r[PC], budget - 1
                instruction = instruction_at(address)
                if instruction is None or budget < 0:
                    return None
                turn.code[address] = cpu.r[SP]
                cpu.step(instruction)
            if (cpu.state(), memory.stored) == before:
                # A turn that starts inside a call reads that call's frame before it writes it anew.
                frames = range(min(turn.code.values()), max(turn.code.values()))
                turn.variables -= {word_address(at) for at in memory.stored_in_turn if at in frames}
                return turn
    return None


class ScratchMemory:
    """The chip's memory, with stores kept aside. It notes what each turn reads."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._peripheral_values: dict[int, int] = {}
        self._turn = Loop()
        self.stored: dict[int, int] = {}  # a byte for each address
        self.stored_in_turn: set[int] = set()

    def start_turn(self) -> Loop:
        self._turn, self.stored_in_turn = Loop(), set()
        return self._turn

    def load(self, address: int, size: int) -> int:
        snapshot, span = self._snapshot, range(address, address + size)
        if snapshot.is_ram(address) or address in snapshot.board.flash:
            data = snapshot.read(address, size)
        elif self._is_shadow(address):
            data = snapshot.emulator.read(address, size)
        else:
            data = self._peripheral(word_address(address))[address % 4 :][:size]
        if len(data) < size or address % size:  # it may fault
            raise Unpredictable
        if snapshot.is_ram(address) and not self.stored_in_turn.issuperset(span):
            self._turn.variables.add(word_address(address))
            self._turn.bytes_read.add(address)
        return int.from_bytes(bytes(map(self.stored.get, span, data)), "little")

    def store(self, address: int, size: int, value: int) -> None:
        if not (self._snapshot.is_ram(address) or self._is_shadow(address)) or address % size:
            raise Unpredictable
        span = range(address, address + size)
        self.stored.update(zip(span, value.to_bytes(size, "little"), strict=True))
        self.stored_in_turn.update(span)

    def _is_shadow(self, address: int) -> bool:
        return address in WHOLE_SHADOW and isinstance(self._snapshot.board, RoomyBoard)

    def _peripheral(self, register: int) -> bytes:
        if register not in self._peripheral_values:
            self._peripheral_values[register] = self._read_harmlessly(register)
        self._turn.registers.add(register)
        return self._peripheral_values[register].to_bytes(4, "little")

    def _read_harmlessly(self, register: int) -> int:
        """Reading a data register would take its data, and reading SysTick's would clear a flag."""
        owner = self._snapshot.family.peripheral_at(register)
        if owner is None or owner.register_at(register) in DATA_REGISTERS:
            raise Unpredictable
        return SYSTICK_ENABLED if register == SYSTICK else self._snapshot.register(register)
