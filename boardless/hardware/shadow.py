"""The memory of a check build: more than the chip has, and a shadow byte for each eight bytes.

On Renode the flash and the RAM grow in place, and every address has a shadow. QEMU's board cannot
grow, so there a compact shadow of the RAM takes the RAM's last eighth.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

from boardless.hardware.board import Board

GRANULE = 8
# No STM32 has anything from here to 0xC000_0000, and one Thumb instruction can add it.
OFFSET = 0xA100_0000
WHOLE_SHADOW = range(OFFSET, 0xC000_0000)  # it reads 0 where there is no memory to describe
# Lent for the arguments of calls. No chip has anything here, and an MPU allows it by default.
CALL_MEMORY = range(0x3C00_0000, 0x3C40_0000)
SPARE_STACK = CALL_MEMORY[-(1 << 16) :]  # for a call that is made in an RTOS task
RAM_GROWTH, FLASH_GROWTH = 8, 3  # for red zones and freed blocks, and for the checks' code
CCM_GROWTH = 4  # unless it is a part of the RAM
MOST_COMPACT_RAM_KB = 128  # that every version of QEMU has


@dataclass(frozen=True)
class RoomyBoard(Board):
    """A board with the memories of a check build on Renode."""


def roomy(board: Board) -> Board:
    larger = replace(
        board, flash_kb=board.flash_kb * FLASH_GROWTH, ram_kb=board.ram_kb * RAM_GROWTH
    )
    if board.separate_ccm:
        larger = replace(larger, ccm_kb=board.ccm_kb * CCM_GROWTH)
    return RoomyBoard(**_fields_of(larger))


def real(board: Board) -> Board:
    """The chip itself."""
    if not isinstance(board, RoomyBoard):
        return board
    chip = replace(
        board, flash_kb=board.flash_kb // FLASH_GROWTH, ram_kb=board.ram_kb // RAM_GROWTH
    )
    if board.separate_ccm:
        chip = replace(chip, ccm_kb=board.ccm_kb // CCM_GROWTH)
    return Board(**_fields_of(chip))


def compact(board: Board) -> Board:
    return replace(board, ram_kb=min(board.ram_kb, MOST_COMPACT_RAM_KB))


def compact_offset(board: Board) -> int:
    ram = compact(board).ram
    return ram.stop - len(ram) // GRANULE - ram.start // GRANULE


def shadow_of(memory: range) -> range:
    return range(OFFSET + memory.start // GRANULE, OFFSET + memory.stop // GRANULE)


def _fields_of(board: Board) -> dict[str, Any]:
    return {each.name: getattr(board, each.name) for each in fields(board)}
