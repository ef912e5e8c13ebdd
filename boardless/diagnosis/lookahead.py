"""Works out what the stopped CPU's next instructions will do, while the chip stands still.

It knows the integer instructions that waiting is made of, and gives up at any other. Stepping the
emulator cannot take its place: a CPU that sleeps inside its loop takes no step, and twenty steps
cost QEMU as much wall time as a whole slice.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from capstone import arm_const as arm

from boardless.emulators.base import Registers
from boardless.hardware import thumb
from boardless.hardware.cortex_m import LR, PC, SP, THUMB_BIT, WORD_MASK, code_address, signed
from boardless.hardware.thumb import Instruction, Operand

# The conditions in the order of their encodings. Each odd one is the opposite of the one before.
CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
HINTS = ("nop", "yield", "wfi", "wfe", "dmb", "dsb", "isb")  # a sleep is taken to end at once
COMPARISONS = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
SHIFTS = {arm.ARM_SFT_LSL: "lsl", arm.ARM_SFT_LSR: "lsr", arm.ARM_SFT_ASR: "asr"}
SIZES = {"": 4, "b": 1, "h": 2, "sb": 1, "sh": 2}  # by what follows `ldr` or `str`
# These leave the overflow flag alone. Those with one operand get it as the second.
OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "orr": operator.or_,
    "eor": operator.xor,
    "mul": operator.mul,
    "udiv": operator.floordiv,
    "sdiv": lambda a, b: int(signed(a) / signed(b)),
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "movt": lambda a, b: a % (1 << 16) + (b << 16),
    "mov": lambda _, b: b,
    "mvn": lambda _, b: ~b,
    "clz": lambda _, b: 32 - b.bit_length(),
    "uxtb": lambda _, b: b % (1 << 8),
    "uxth": lambda _, b: b % (1 << 16),
    "sxtb": lambda _, b: signed(b, 8),
    "sxth": lambda _, b: signed(b, 16),
}
ALIASES = {"movs": "mov", "movw": "mov", "addw": "add", "subw": "sub"}


class Unpredictable(Exception):
    """What happens next cannot be told without running the chip."""


class Memory(Protocol):
    """Either method may raise `Unpredictable`."""

    def load(self, address: int, size: int) -> int: ...

    def store(self, address: int, size: int, value: int) -> None: ...


@dataclass(frozen=True)
class Flags:
    negative: bool
    zero: bool
    carry: bool | None  # None: it was not worked out
    overflow: bool

    def known_carry(self) -> bool:
        if self.carry is None:
            raise Unpredictable
        return self.carry

    def meet(self, condition: int) -> bool:
        if condition >= len(CONDITIONS):  # always
            return True
        pair, is_opposite = divmod(condition, 2)
        tests: dict[str, Callable[[], bool]] = {
            "eq": lambda: self.zero,
            "hs": self.known_carry,
            "mi": lambda: self.negative,
            "vs": lambda: self.overflow,
            "hi": lambda: self.known_carry() and not self.zero,
            "ge": lambda: self.negative == self.overflow,
            "gt": lambda: self.negative == self.overflow and not self.zero,
        }
        return tests[CONDITIONS[2 * pair]]() != bool(is_opposite)


class Lookahead:
    """A copy of the core's registers, which `step` moves on by one instruction."""

    def __init__(self, registers: Registers, memory: Memory) -> None:
        self.r, self._memory = [*registers.r[:PC], registers.pc], memory
        xpsr = registers.xpsr
        self.flags = Flags(*(bool(_bits(xpsr, position, 1)) for position in (31, 30, 29, 28)))
        self._it_block = _it_conditions(_bits(xpsr, 10, 6) << 2 | _bits(xpsr, 25, 2))
        # A mask that the emulator does not show is taken to be clear.
        self._masks = {"primask": int(bool(registers.primask)), "basepri": 0}
        self._next_pc, self._sets_flags = 0, False

    def state(self) -> object:
        """Equal for two moments from which the same memory leads to the same future."""
        return tuple(self.r), self.flags, tuple(self._it_block), tuple(self._masks.values())

    def step(self, instruction: Instruction) -> None:
        """`instruction` is the one at PC."""
        name, in_it_block = instruction.insn_name(), bool(self._it_block)
        name = ALIASES.get(name, name)
        has_suffix = instruction.mnemonic.removesuffix(".w") == f"{name}s"
        self._sets_flags = has_suffix and not (in_it_block and instruction.size == 2)
        self._next_pc = self.r[PC] + instruction.size
        if not in_it_block or self.flags.meet(self._it_block.pop(0)):
            self._execute(name, instruction)
        self.r[PC] = self._next_pc

    def skip(self, instruction: Instruction) -> None:
        """Go on past it, as if it did nothing."""
        del self._it_block[:1]
        self.r[PC] += instruction.size

    def _execute(self, name: str, instruction: Instruction) -> None:
        if name in HINTS or instruction.mnemonic.removesuffix(".w") in HINTS:
            return
        if name == "it":
            self._it_block = _it_conditions(instruction.bytes[0])
        elif name in ("b", "bl", "bx", "blx", "cbz", "cbnz", "tbb", "tbh"):
            self._branch(name, instruction)
        elif name in ("push", "pop", "ldm", "stm", "ldmdb", "stmdb"):
            self._move_many(name, instruction)
        elif name.startswith(("ldr", "str")):
            self._move(name, instruction)
        elif name in ("cps", "mrs", "msr"):
            self._use_mask(name, instruction)
        elif name == "adr" or ", pc, #" in instruction.op_str:  # a wide ADR shows as ADD or SUB
            destination, *_, offset = instruction.operands
            distance = -offset.imm if name == "sub" else offset.imm
            self._write(destination, thumb.literal_base(instruction) + distance)
        else:
            self._compute(name, instruction.operands)

    def _branch(self, name: str, instruction: Instruction) -> None:
        first = instruction.operands[0]
        returns_to, is_taken = self._next_pc, True
        if name in ("cbz", "cbnz"):
            is_taken = (self._read(first) == 0) == (name == "cbz")
        elif thumb.is_conditional(instruction):
            is_taken = self.flags.meet(instruction.cc - arm.ARM_CC_EQ)
        if name in ("tbb", "tbh"):
            size = SIZES[name.removeprefix("tb")]
            entry = self._register(first.mem.base) + size * self._register(first.mem.index)
            self._next_pc += 2 * self._memory.load(entry, size)
        elif (target := thumb.target(instruction)) is None:
            self._jump(self._read(first))
        elif is_taken:
            self._next_pc = target
        if thumb.is_call(instruction):
            self.r[LR] = returns_to | THUMB_BIT

    def _move_many(self, name: str, instruction: Instruction) -> None:
        listed, base, writes_back = instruction.operands, SP, True
        if name not in ("push", "pop"):
            base, listed = _number(listed[0].reg), listed[1:]
            writes_back = "!" in instruction.op_str
        goes_down = name in ("push", "ldmdb", "stmdb")
        end = self.r[base] + (-4 if goes_down else 4) * len(listed)
        self._transfer(instruction, listed, min(self.r[base], end), "")
        if writes_back:
            self.r[base] = end & WORD_MASK

    def _move(self, name: str, instruction: Instruction) -> None:
        suffix = name.removeprefix("ldr").removeprefix("str")
        if suffix != "d" and suffix not in SIZES:
            raise Unpredictable
        count = 2 if suffix == "d" else 1
        place, *post_index = instruction.operands[count:]
        address = thumb.address_of(instruction, self.r)
        self._transfer(instruction, instruction.operands[:count], address, suffix.strip("d"))
        if post_index:
            address += int(instruction.op_str.rpartition("#")[2], 0)  # the operand lacks its sign
        if post_index or instruction.op_str.endswith("!"):
            self.r[_number(place.mem.base)] = address & WORD_MASK

    def _transfer(
        self, instruction: Instruction, registers: list[Operand], address: int, suffix: str
    ) -> None:
        size = SIZES[suffix]
        for register in registers:
            if thumb.is_store(instruction):
                self._memory.store(address, size, self._read(register) % (1 << 8 * size))
            else:
                value = self._memory.load(address, size)
                self._write(register, signed(value, 8 * size) if "s" in suffix else value)
            address += size

    def _use_mask(self, name: str, instruction: Instruction) -> None:
        first, _, second = instruction.op_str.partition(", ")
        if name == "cps" and first == "i":
            self._masks["primask"] = int(instruction.mnemonic == "cpsid")
        elif name == "mrs" and second in self._masks:
            self._write(instruction.operands[0], self._masks[second])
        elif name == "msr" and first in self._masks:
            self._masks[first] = self._read(instruction.operands[-1])
        else:
            raise Unpredictable

    def _compute(self, name: str, operands: list[Operand]) -> None:
        if name in COMPARISONS:
            self._sets_flags = True
            self._binary(COMPARISONS[name], *operands)
        elif name in ("ubfx", "sbfx"):
            source, position, width = map(self._read, operands[1:])
            field = _bits(source, position, width)
            self._write(operands[0], signed(field, width) if name == "sbfx" else field)
        elif name in ("bfi", "bfc"):
            old, *inserted, position, width = map(self._read, operands)
            field = _bits(inserted[0], 0, width) if inserted else 0
            self._write(operands[0], old ^ (_bits(old, position, width) ^ field) << position)
        elif name in ("mla", "mls"):
            a, b, total = map(self._read, operands[1:])
            self._write(operands[0], total + a * b if name == "mla" else total - a * b)
        elif len(operands) in (2, 3):  # of two, the first is both a source and the destination
            self._write(operands[0], self._binary(name, *operands[-2:]))
        else:
            raise Unpredictable

    def _binary(self, name: str, first: Operand, second: Operand) -> int:
        a, b = self._read(first), self._read(second)
        carry, overflow = self.flags.carry, self.flags.overflow
        if name in ("add", "adc", "sub", "sbc", "rsb"):
            result, carry, overflow = self._add(name, a, b)
        elif name in SHIFTS.values():
            amount = b % (1 << 8)
            result = _shift(name, a, amount)
            if amount:  # the carry is the last bit that was shifted out
                almost = _shift(name, a, amount - 1)
                carry = bool(_bits(almost, 31 if name == "lsl" else 0, 1))
        elif name in OPERATIONS and not (name.endswith("div") and b == 0):
            result = OPERATIONS[name](a, b) & WORD_MASK
            if second.shift.type or (second.type == arm.ARM_OP_IMM and b >= 1 << 8):
                carry = None  # it depends on how the operand is encoded
        else:
            raise Unpredictable
        if self._sets_flags:
            self.flags = Flags(signed(result) < 0, result == 0, carry, overflow)
        return result

    def _add(self, name: str, a: int, b: int) -> tuple[int, bool, bool]:
        """The result, carry and overflow. A subtraction adds the complement, and one."""
        if name == "rsb":
            a, b = b, a
        if name not in ("add", "adc"):
            b = ~b & WORD_MASK
        carry_in = self.flags.known_carry() if name in ("adc", "sbc") else name != "add"
        total = a + b + carry_in
        overflow = signed(total) != signed(a) + signed(b) + carry_in
        return total & WORD_MASK, total > WORD_MASK, overflow

    def _register(self, name: int) -> int:
        number = _number(name)
        return self.r[PC] + 4 if number == PC else self.r[number]

    def _read(self, operand: Operand) -> int:
        if operand.type == arm.ARM_OP_IMM:
            return int(operand.imm) & WORD_MASK
        if operand.type != arm.ARM_OP_REG or operand.shift.type not in (0, *SHIFTS):
            raise Unpredictable
        shift = SHIFTS.get(operand.shift.type, "lsl")
        return _shift(shift, self._register(operand.reg), operand.shift.value)

    def _write(self, operand: Operand, value: int) -> None:
        if (number := _number(operand.reg)) == PC:
            self._jump(value)
        else:
            self.r[number] = value & WORD_MASK

    def _jump(self, pointer: int) -> None:
        if not pointer & THUMB_BIT:
            raise Unpredictable  # most likely a fault
        self._next_pc = code_address(pointer)


def _number(register: int) -> int:
    if register not in thumb.REGISTER_NUMBERS:  # one of the FPU's
        raise Unpredictable
    return thumb.REGISTER_NUMBERS[register]


def _bits(value: int, position: int, width: int) -> int:
    return (value >> position) % (1 << width)


def _shift(name: str, value: int, amount: int) -> int:
    if name == "lsl":
        return (value << amount) & WORD_MASK
    return ((signed(value) if name == "asr" else value) >> amount) & WORD_MASK


def _it_conditions(it_state: int) -> list[int]:
    """The condition of each instruction that is left of an IT block (the manual's ITAdvance)."""
    conditions = []
    while _bits(it_state, 0, 4):
        conditions.append(_bits(it_state, 4, 4))
        it_state = _bits(it_state, 5, 3) << 5 | _bits(it_state << 1, 0, 5)
    return conditions
