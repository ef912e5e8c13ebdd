"""Faults of the core and forbidden accesses, in the same words whichever way they were caught."""

from boardless.diagnosis.ending import Ending
from boardless.diagnosis.findings import Finding
from boardless.diagnosis.places import backtrace, call_place, ending_at
from boardless.diagnosis.reporting import judge
from boardless.diagnosis.snapshot import Snapshot
from boardless.diagnosis.stack import LARGEST_PUSH, heap_guard, overflow_text, stack_floor
from boardless.diagnosis.unwind import CoreRegisters, interrupted
from boardless.emulators.base import RAM_FILL, Stop
from boardless.hardware import thumb
from boardless.hardware.board import FLASH_START
from boardless.hardware.cortex_m import (
    BFAR,
    CFSR,
    CORE_PERIPHERALS,
    CPACR,
    CPACR_FPU,
    FAULTS,
    HARD_FAULT,
    LR,
    MMFAR,
    PC,
    SP,
    exception_name,
    is_exception_return,
)
from boardless.image import symbols
from boardless.image.names import readable_name
from boardless.project.suppressions import Suppressions

NEAR = 0x1_0000  # how far an index or a member may take a bad pointer from its value
UNINITIALISED = RAM_FILL * 0x0101_0101

# The bits of CFSR, from the ARMv7-M Architecture Reference Manual, B3.2.15.
CFSR_BITS = {
    0: "IACCVIOL",
    1: "DACCVIOL",
    3: "MUNSTKERR",
    4: "MSTKERR",
    5: "MLSPERR",
    8: "IBUSERR",
    9: "PRECISERR",
    10: "IMPRECISERR",
    11: "UNSTKERR",
    12: "STKERR",
    13: "LSPERR",
    16: "UNDEFINSTR",
    17: "INVSTATE",
    18: "INVPC",
    19: "NOCP",
    24: "UNALIGNED",
    25: "DIVBYZERO",
}
MEM_MANAGE_BITS, BUS_FAULT_BITS = 0x00FF, 0xFF00  # the rest are UsageFault's
MMFAR_VALID, BFAR_VALID = 1 << 7, 1 << 15
CAUSES = {
    "UNDEFINSTR": "undefined instruction",
    "INVPC": "return from an exception with a damaged LR or stack",
    "UNALIGNED": "unaligned access",
    "DIVBYZERO": "integer division by zero",
    "IMPRECISERR": "store that the bus refused",
    "MSTKERR": "stack overflow into memory that the MPU guards",
}
ALIGN = (
    "A float, a double, a 64-bit integer or a structure must lie at a multiple of 4, or the chip "
    "faults.\nCopy it out of a byte buffer with memcpy."
)
FPU_OFF = (
    "floating-point instruction while the FPU is off\n"
    "Turn it on before any float code runs: SCB->CPACR |= 0xF << 20."
)


def forbidden_access(snapshot: Snapshot, stop: Stop) -> Ending:
    core = list(snapshot.registers.r)
    return ending_at(
        snapshot, _access(snapshot, stop.reason, stop.address, core), backtrace(snapshot, core)
    )


def unaligned_access(snapshot: Snapshot, stop: Stop, suppressions: Suppressions) -> Ending | None:
    """Renode has carried it out, where the chip would fault."""
    headline = f"{CAUSES['UNALIGNED']} at {stop.address:#010x}"
    return judge(snapshot, Finding("unaligned", headline, ALIGN), backtrace(snapshot), suppressions)


def lockup(snapshot: Snapshot) -> Ending:
    core = list(snapshot.registers.r)
    what = "lockup: the core met a fault that it could not handle"
    if core[SP] < stack_floor(snapshot):
        what = overflow_text(snapshot)
    return ending_at(snapshot, what, backtrace(snapshot, core))


def entered_handler(snapshot: Snapshot) -> Ending:
    """The chip stands at the first instruction of a fault handler, or of the default one."""
    core = list(snapshot.registers.r)
    if not is_exception_return(core[LR]) or not snapshot.exception:
        return ending_at(snapshot, "the fault handler was called", backtrace(snapshot))
    before = interrupted(snapshot, core, core[LR])
    if before is None:
        below = core[SP] < stack_floor(snapshot)
        what = overflow_text(snapshot) if below else "fault with a stack pointer outside the RAM"
        core[LR] = core[PC] = 0  # both are lost, so the callers are guessed from the stack
        return ending_at(snapshot, what, backtrace(snapshot, core)[1:])
    if snapshot.exception in FAULTS:
        return fault(snapshot, before)
    what = f"unhandled interrupt: {exception_name(snapshot.exception)} has no handler of its own"
    return ending_at(snapshot, what, backtrace(snapshot, before))


def is_pending(snapshot: Snapshot) -> bool:
    """Renode leaves a fault pending where the chip would escalate it, and retries for ever."""
    if snapshot.register(CFSR):
        return True
    instruction = snapshot.instruction(snapshot.registers.pc)
    return bool(instruction and thumb.is_breakpoint(instruction))


def fault(snapshot: Snapshot, core: CoreRegisters) -> Ending:
    """`core` holds the registers at the instruction that faulted."""
    status = snapshot.register(CFSR)
    flags = [name for bit, name in CFSR_BITS.items() if status & (1 << bit)]
    cause, *advice = _cause(snapshot, core, status, flags).splitlines()
    if flags:
        kind = _fault_kind(status)
        if snapshot.exception == HARD_FAULT:
            kind += ", escalated to HardFault"
        advice.append(f"{kind}: CFSR {status:#010x} ({', '.join(flags)}).")
    return ending_at(snapshot, "\n".join([cause, *advice]), backtrace(snapshot, core))


def _fault_kind(status: int) -> str:
    if status & MEM_MANAGE_BITS:
        return "MemManage"
    return "BusFault" if status & BUS_FAULT_BITS else "UsageFault"


def _cause(snapshot: Snapshot, core: CoreRegisters, status: int, flags: list[str]) -> str:
    instruction = snapshot.instruction(core[PC])
    if status & (MMFAR_VALID | BFAR_VALID):
        address = snapshot.register(MMFAR if status & MMFAR_VALID else BFAR)
        kind = "store" if instruction and thumb.is_store(instruction) else "load"
        return _access(snapshot, kind, address, core)
    if instruction and "INVSTATE" in flags:  # Renode blames the branch, not its target
        if (register := thumb.target_register(instruction)) is not None:
            return _access(snapshot, "fetch", core[register], core)
        if thumb.is_return(instruction):
            return "return to a damaged address\nLook for a local array that was overrun."
    has_code = bool(snapshot.read(core[PC], 2))
    if {"IACCVIOL", "IBUSERR", "INVSTATE"} & set(flags) or (flags and not has_code):
        return _access(snapshot, "fetch", core[PC], core)
    fpu_is_on = snapshot.register(CPACR) & CPACR_FPU
    if instruction and thumb.is_float(instruction) and not fpu_is_on:
        return FPU_OFF
    if instruction and thumb.is_breakpoint(instruction):
        return "breakpoint instruction, which faults on a chip with no debugger attached"
    if "UNALIGNED" in flags:
        return f"{CAUSES['UNALIGNED']}\n{ALIGN}"
    causes = (CAUSES[flag] for flag in flags if flag in CAUSES)
    return next(causes, exception_name(snapshot.exception))


def _access(snapshot: Snapshot, kind: str, address: int, core: CoreRegisters) -> str:
    """`kind` is store, load or fetch."""
    board, at = snapshot.board, f"{address:#010x}"
    if kind != "fetch" and core[SP] - LARGEST_PUSH <= address < stack_floor(snapshot):
        return overflow_text(snapshot)
    verb = "call or return" if kind == "fetch" else kind
    size, allocation = _failed_allocation(snapshot)
    if address < max(NEAR, min(size, FLASH_START)):
        return f"{verb} through a null pointer (address {at}){allocation}"
    if abs(address - UNINITIALISED) < NEAR:
        return f"{verb} through a pointer that was never set (address {at})"
    if kind == "fetch":
        if address >= FLASH_START and snapshot.read(address, 2):
            return f"jump to {at}, which is not Thumb code"
        return f"jump to {at}, where there is no code"
    symbol = snapshot.image.symbol_at(address)
    name = f" ({readable_name(symbol.name)})" if symbol else ""
    if kind == "store" and address in board.flash:
        return f"store to flash at {at}{name}\nFlash is locked: data that changes cannot be const."
    if address in heap_guard(snapshot):
        return f"{kind} at {at}, past the end of the heap"
    if snapshot.is_ram(address) or address in board.flash:
        return f"{kind} at {at}{name}, which the MPU forbids"
    if address in CORE_PERIPHERALS:
        return f"{kind} at {at}, a register of the core\nUnprivileged code may not use those."
    past = address - board.ram.stop
    distance = f", {past:,} bytes past the end of RAM" if 0 < past < NEAR else ""
    return f"{kind} outside the chip's memory (address {at}{distance})"


def _failed_allocation(snapshot: Snapshot) -> tuple[int, str]:
    """The size of the last allocation that returned NULL, and a line on it, if one has."""
    record = snapshot.image.symbols.get(symbols.FAILED_ALLOCATION)
    size, caller = snapshot.words(record.address, 2) if record else (0, 0)
    if not size:
        return 0, ""
    allocation = f"the allocation of {size:,} bytes in {call_place(snapshot, caller)}"
    return size, f"\nThe heap was exhausted: {allocation} returned NULL."
