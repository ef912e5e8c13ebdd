"""What code could ever do, read from its instructions. In doubt, it could do anything."""

from collections.abc import Iterator

from capstone import arm_const as arm

from boardless.diagnosis.loops import Loop
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware import thumb
from boardless.hardware.cortex_m import WORD_MASK, word_address

MAX_BLOCKS, BLOCK_BYTES = 200, 128  # of a handler
MAX_AROUND_A_LOOP, MAX_IN_A_FUNCTION = 2000, 10_000  # instructions
CALLEE_SAVED = range(arm.ARM_REG_R4, arm.ARM_REG_R11 + 1)
STACK = -1
MUTE = ("GPIO", "TIM", "EXTI", "IWDG", "WWDG")  # a store to one of these brings no output
RUN_TIME_CHECKS = ("__asan_", "__ubsan_", "__sanitizer_")

Known = dict[int, int]  # registers whose value is a constant, or STACK


def quiet_stores(snapshot: Snapshot, handler: int) -> set[int] | None:
    """The words of RAM that a handler may change; None if it might reach a UART or another task."""
    stores: set[int] = set()
    seen = set()
    work: list[tuple[int, Known]] = [(handler, {})]
    while work:
        start, known = work.pop()
        if (key := (start, frozenset(known.items()))) in seen:
            continue
        seen.add(key)
        block = list(_block(snapshot, start))
        if not block or len(seen) > MAX_BLOCKS:
            return None
        for instruction in block:
            if thumb.is_store(instruction):
                address = _address(instruction, known)
                if address is None or not (address == STACK or _is_mute(snapshot, address)):
                    return None
                stores.add(word_address(address))
                if instruction.id == arm.ARM_INS_STRD:
                    stores.add(word_address(address) + 4)
            known = _after(snapshot, instruction, known)
        last = block[-1]
        if (target := thumb.target(last)) is not None:
            if not is_run_time_check(snapshot, target):
                work.append((target, known))
        elif last.id == arm.ARM_INS_SVC or (thumb.is_branch(last) and not thumb.is_return(last)):
            return None
        if thumb.is_call(last):
            known = {register: known[register] for register in known if register in CALLEE_SAVED}
        if _falls_through(last):
            work.append((last.address + last.size, known))
    return stores


def is_main_loop(snapshot: Snapshot, loop: Loop) -> bool:
    """Whether it is a loop with nothing to do, rather than a wait that holds up later code.

    It is if it has no way out, or if one way out leads back into it.
    """
    outermost = {address for address, sp in loop.code.items() if sp == max(loop.code.values())}
    exits = {to for address in outermost for to in _next(snapshot, address)} - set(loop.code)
    work, seen = list(exits), set(exits)
    while work and len(seen) < MAX_AROUND_A_LOOP:
        for address in set(_next(snapshot, work.pop())) - seen:
            if address in outermost:
                return True
            seen.add(address)
            work.append(address)
    return not exits or bool(work)


def may_end(snapshot: Snapshot, address: int, dead_ends: set[int], or_idle: bool) -> bool:
    """Whether the function may return from here or, with `or_idle`, reach a last empty loop.

    `dead_ends` are functions that do not return.
    """
    function = snapshot.image.symbol_at(address)
    if function is None:
        return False
    body = range(function.address, function.address + function.size)
    work, seen = [address], {address}
    while work and len(seen) < MAX_IN_A_FUNCTION:
        at = work.pop()
        if instruction := snapshot.instruction(at):
            if thumb.is_return(instruction) or (or_idle and thumb.target(instruction) == at):
                return True
            if thumb.target(instruction) not in dead_ends:
                onward = {to for to in _next(snapshot, at) if to in body}
                work += onward - seen
                seen |= onward
    return False


def is_discarded(snapshot: Snapshot, address: int) -> bool:
    """Whether the value that the instruction here loads is overwritten before any use."""
    instructions = list(_block(snapshot, address))
    if not instructions or not thumb.is_load(instructions[0]):
        return False
    loaded = set(thumb.written_registers(instructions[0]))
    for instruction in instructions[1:]:
        read, written = instruction.regs_access()
        if loaded & set(read):
            return False
        if not thumb.is_conditional(instruction):
            loaded -= set(written)
    return not loaded


def _next(snapshot: Snapshot, address: int) -> Iterator[int]:
    """The instructions of the same function that may follow this one."""
    if instruction := snapshot.instruction(address):
        target = thumb.target(instruction)
        if target is not None and not thumb.is_call(instruction):
            yield target
        if _falls_through(instruction):
            yield address + instruction.size


def _falls_through(instruction: thumb.Instruction) -> bool:
    returns_here = thumb.is_call(instruction) or thumb.is_conditional(instruction)
    return returns_here or not thumb.is_branch(instruction)


def _block(snapshot: Snapshot, start: int) -> Iterator[thumb.Instruction]:
    for instruction in thumb.decode(snapshot.read(start, BLOCK_BYTES), start):
        yield instruction
        if thumb.is_branch(instruction) or instruction.id == arm.ARM_INS_SVC:
            return


def is_run_time_check(snapshot: Snapshot, address: int) -> bool:
    function = snapshot.image.symbol_at(address)
    return function is not None and function.name.startswith(RUN_TIME_CHECKS)


def _is_mute(snapshot: Snapshot, address: int) -> bool:
    owner = snapshot.family.peripheral_at(address)
    return snapshot.is_ram(address) or bool(owner and owner.name.startswith(MUTE))


def _address(instruction: thumb.Instruction, known: Known) -> int | None:
    if "push" in instruction.mnemonic:
        return STACK
    operand = thumb.memory_operand(instruction)
    if operand is None or operand.mem.index:
        return None
    fixed = {arm.ARM_REG_SP: STACK, arm.ARM_REG_PC: thumb.literal_base(instruction)}
    base = (known | fixed).get(operand.mem.base)
    return base if base in (None, STACK) else int(base + operand.mem.disp)


def _after(snapshot: Snapshot, instruction: thumb.Instruction, known: Known) -> Known:
    """What is known of the registers once the instruction has run."""
    operands, value = instruction.operands, None
    if instruction.id == arm.ARM_INS_LDR:
        address = _address(instruction, known)
        if address is not None and address in snapshot.board.flash:
            value = snapshot.word(address)
    elif instruction.id in (arm.ARM_INS_MOV, arm.ARM_INS_MOVW, arm.ARM_INS_MOVT, arm.ARM_INS_ADD):
        source = operands[1]
        if source.type == arm.ARM_OP_REG and source.reg == arm.ARM_REG_SP:
            value = STACK
        elif source.type == arm.ARM_OP_IMM and instruction.id == arm.ARM_INS_MOVT:
            low = known.get(operands[0].reg)
            value = None if low is None else low % (1 << 16) + (source.imm << 16)
        elif source.type == arm.ARM_OP_IMM and instruction.id != arm.ARM_INS_ADD:
            value = source.imm & WORD_MASK
    written = thumb.written_registers(instruction)
    known = {register: value for register, value in known.items() if register not in written}
    if value is not None and not thumb.is_conditional(instruction):
        known[operands[0].reg] = value
    return known
