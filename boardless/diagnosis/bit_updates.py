"""Tells a read of unwritten memory from the first half of `bits |= mask`, which uses no old bit."""

from contextlib import suppress

from boardless.diagnosis.lookahead import Lookahead, Unpredictable
from boardless.diagnosis.loops import ScratchMemory
from boardless.diagnosis.reach import is_run_time_check
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware import thumb
from boardless.hardware.cortex_m import PC, SP, code_address

MAX_INSTRUCTIONS = 400
# Each bit of their result is one old bit, or does not depend on the old ones.
BITWISE = {
    *("and", "orr", "orn", "bic", "bfi", "bfc", "ubfx", "lsl", "lsr", "asr"),
    *("mov", "movs", "uxtb", "uxth", "sxtb", "sxth"),
}


class _Memory(ScratchMemory):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.touched: set[int] = set()

    def load(self, address: int, size: int) -> int:
        self.touched.update(range(address, address + size))
        return super().load(address, size)

    def store(self, address: int, size: int, value: int) -> None:
        self.touched.update(range(address, address + size))
        super().store(address, size, value)


def is_bit_update(snapshot: Snapshot, caller: int, read: range) -> bool:
    """Whether the bytes that are about to be read go back to their place, only masked or shifted.

    The chip stands in the sanitizer, which returns to `caller`.
    """
    with suppress(Unpredictable):
        return _Trace(snapshot, read).follow(code_address(caller))
    return False


class _Trace:
    """Runs ahead, and notes which registers and bytes hold some of the old bits."""

    def __init__(self, snapshot: Snapshot, read: range) -> None:
        self._snapshot, self._read = snapshot, read
        self._memory = _Memory(snapshot)
        self._cpu = Lookahead(snapshot.registers, self._memory)
        self._registers: set[int] = set()
        self._bytes = set(read)
        self._steps = 0

    def follow(self, start: int) -> bool:
        while self._cpu.r[PC] != start:
            self._cpu.step(self._next())
        while True:
            instruction = self._next()
            target = thumb.target(instruction)
            if target is not None and is_run_time_check(self._snapshot, target):
                self._cpu.skip(instruction)
                continue
            sources, results = map(_core_registers, instruction.regs_access())
            has_old_bits, touched = bool(sources & self._registers), self._memory.touched
            if instruction.mnemonic.startswith("v") and not has_old_bits:
                self._cpu.skip(instruction)  # the FPU works out the new bits, which do not matter
                self._registers -= results
                continue
            touched.clear()
            self._cpu.step(instruction)
            if thumb.is_store(instruction):
                if not touched.isdisjoint(self._read):
                    return has_old_bits
                self._bytes = self._bytes | touched if has_old_bits else self._bytes - touched
            elif has_old_bits and instruction.insn_name() not in BITWISE:
                return False
            elif has_old_bits or touched & self._bytes:
                self._registers |= results - _address_registers(instruction)
            else:
                self._registers -= results

    def _next(self) -> thumb.Instruction:
        self._steps += 1
        instruction = self._snapshot.instruction(self._cpu.r[PC])
        if instruction is None or self._steps > MAX_INSTRUCTIONS:
            raise Unpredictable
        return instruction


def _core_registers(names: list[int]) -> set[int]:
    """Without SP and PC, which a `pop` writes."""
    return {name for name in names if thumb.REGISTER_NUMBERS.get(name, PC) not in (SP, PC)}


def _address_registers(instruction: thumb.Instruction) -> set[int]:
    """The one that a load moves on, as in `ldrb r3, [r0, #1]!`."""
    operand = thumb.memory_operand(instruction)
    return {operand.mem.base} if operand and instruction.writeback else set()
