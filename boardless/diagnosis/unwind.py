"""Finds the chain of calls that led to where the chip stands."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile

from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware import thumb
from boardless.hardware.cortex_m import (
    EXC_RETURN_NO_FPU_STATE,
    EXC_RETURN_PROCESS_STACK,
    LR,
    LR_AT_RESET,
    PC,
    SP,
    THUMB_BIT,
    XPSR_STACK_PADDED,
    code_address,
    is_exception_return,
)
from boardless.image.image import Image

PUSHED_WORDS, PUSHED_FPU_WORDS = 8, 18  # by the core, when it takes an exception
BELOW_RAM = range(0x1F00_0000, 0x2000_0000)  # where SP is after the stack has run off the RAM
MAX_FRAMES, MAX_GUESSES, SCANNED_WORDS = 20_000, 8, 512

CoreRegisters = list[int]  # r0 to r15


@dataclass(frozen=True)
class Frame:
    """One call in a backtrace."""

    address: int  # of the instruction that was running, or that made the call
    sp: int
    guessed: bool = False


def interrupted(
    snapshot: Snapshot, core: CoreRegisters, exception_return: int
) -> CoreRegisters | None:
    """The registers before an exception, from what the core pushed; None if that is lost."""
    sp = snapshot.registers.psp if exception_return & EXC_RETURN_PROCESS_STACK else core[SP]
    if sp is None or not snapshot.is_ram(sp):
        return None
    pushed = snapshot.words(sp, PUSHED_WORDS)
    if len(pushed) < PUSHED_WORDS:
        return None
    r0, r1, r2, r3, r12, lr, pc, xpsr = pushed
    sp += 4 * PUSHED_WORDS
    if not exception_return & EXC_RETURN_NO_FPU_STATE:
        sp += 4 * PUSHED_FPU_WORDS
    if xpsr & XPSR_STACK_PADDED:
        sp += 4
    return [r0, r1, r2, r3, *core[4:12], r12, sp, lr, code_address(pc)]


def call_before(snapshot: Snapshot, return_address: int) -> int:
    """The address of the BL or BLX that has this return address; 0 if there is none."""
    if not return_address & THUMB_BIT:
        return 0
    for size in (4, 2):
        start = code_address(return_address) - size
        code = snapshot.image.read(start, size)
        instruction = thumb.decode_one(code, start) if code else None
        if instruction and instruction.size == size and thumb.is_call(instruction):
            return start
    return 0


def unwind(snapshot: Snapshot, core: CoreRegisters) -> Iterator[Frame]:
    """Innermost first. Exact as far as DWARF call frame information goes; then a guess."""
    tables = _frame_tables(snapshot.image)
    address, lr_is_live = code_address(core[PC]), True
    for _ in range(MAX_FRAMES):
        yield Frame(address, core[SP])
        caller = _caller(snapshot, core, _row(tables, address))
        if caller is None:
            symbol = snapshot.image.symbol_at(address)
            at_entry = not snapshot.image.read(address, 2) or (symbol and symbol.address == address)
            if not (lr_is_live and (at_entry or is_exception_return(core[LR]))):
                yield from _guess(snapshot, core, lr_is_live)
                return
            caller = [*core[:PC], core[LR]]
        if is_exception_return(caller[PC]) and caller[PC] != LR_AT_RESET:
            if (resumed := interrupted(snapshot, caller, caller[PC])) is None:
                return
            core, address, lr_is_live = resumed, resumed[PC], True
        elif (call := call_before(snapshot, caller[PC])) and (lr_is_live or caller[SP] > core[SP]):
            core, address, lr_is_live = caller, call, False
        else:
            return


def _guess(snapshot: Snapshot, core: CoreRegisters, lr_is_live: bool) -> Iterator[Frame]:
    """Return addresses on the stack. Some may be left over from calls that have ended."""
    sp = snapshot.board.ram.start if core[SP] in BELOW_RAM else core[SP]
    top = snapshot.image.vector(0)
    count = min(SCANNED_WORDS, (top - sp) // 4) if sp <= top else SCANNED_WORDS
    words = snapshot.words(sp, count) if snapshot.is_ram(sp) else []
    if lr_is_live:
        words.insert(0, core[LR])
    found = dict.fromkeys(call for word in words if (call := call_before(snapshot, word)))
    for call in list(found)[:MAX_GUESSES]:
        yield Frame(call, sp, guessed=True)


def _caller(
    snapshot: Snapshot, core: CoreRegisters, row: dict[Any, Any] | None
) -> CoreRegisters | None:
    if row is None or row["cfa"].reg is None:
        return None
    frame = core[row["cfa"].reg] + row["cfa"].offset
    caller = list(core)
    for number in range(PC):
        if number in row and row[number].type == "OFFSET":
            # After an overflow, the slot may be one that the push never reached.
            slot = frame + row[number].arg
            caller[number] = snapshot.word(slot) if snapshot.is_ram(slot) else core[number]
    caller[SP], caller[PC] = frame, caller[LR]
    return caller


def _row(tables: list[Any], address: int) -> dict[Any, Any] | None:
    index = bisect_right(tables, address, key=lambda table: table["initial_location"]) - 1
    if index < 0 or address >= tables[index]["initial_location"] + tables[index]["address_range"]:
        return None
    rows = [row for row in tables[index].get_decoded().table if code_address(row["pc"]) <= address]
    return rows[-1] if rows else None


@lru_cache(maxsize=4)
def _frame_tables(image: Image) -> list[Any]:
    try:
        with image.path.open("rb") as file:
            entries = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False).CFI_entries()
    except Exception:  # none, or damaged, for which pyelftools raises errors of every kind
        return []
    tables = [entry for entry in entries if isinstance(entry, FDE)]
    return sorted(tables, key=lambda table: table["initial_location"])
