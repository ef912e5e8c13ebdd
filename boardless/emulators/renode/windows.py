"""What the real chip lets the CPU touch. Renode by itself lets it touch anything.

Two windows must cover the same addresses or none in common: Renode's search for an address
gives up at the first window that ends below it.
"""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from boardless.emulators.base import Boot
from boardless.emulators.renode import platform, room
from boardless.hardware import shadow
from boardless.hardware.board import FLASH_START, MEMORY_CONTROLLERS, PERIPHERALS, Board
from boardless.hardware.cortex_m import CORE_PERIPHERALS

SCB_AND_MPU = range(0xE000_EC00, 0xE000_F000)
F7_FLASH_ALIAS = 0x0020_0000
ADDRESSES = 1 << 32
RAM_BIT_BAND = 0x2200_0000  # a word for each bit


class Window(NamedTuple):
    """Addresses that the CPU may use."""

    start: int
    end: int
    rights: str
    offset: int = 0  # to the real address


def all_registers(board: Board) -> list[range]:
    """Where an access needs all the parts, unless it is to a peripheral that is there."""
    spans = [
        PERIPHERALS,
        MEMORY_CONTROLLERS,
        range(CORE_PERIPHERALS.start, SCB_AND_MPU.start),
        range(SCB_AND_MPU.stop, CORE_PERIPHERALS.stop),
    ]
    if board.has_bit_bands:
        spans.append(range(RAM_BIT_BAND, RAM_BIT_BAND + 32 * len(board.ram)))
    return spans


def memory_windows(boot: Boot, parts: Collection[str], flash_unlocked: bool) -> list[Window]:
    board = boot.board
    windows = [
        window(board.flash, "rx"),
        window(board.family.system_memory, "r"),
        window(board.ram, "rwx"),
        window(SCB_AND_MPU, "rw"),
    ]
    if not boot.image.has_runtime:  # whose MPU hides these
        windows += _windows_at_0(boot)
    if flash_unlocked:
        to_port = platform.FLASH_PORT - FLASH_START
        windows.append(Window(board.flash.start, board.flash.stop, "w", offset=to_port))
    if board.ccm:
        rights = "rwx" if board.family.ccm_runs_code else "rw"
        offset = board.ccm_alias.start - board.ccm.start if board.ccm_alias else 0
        windows.append(Window(board.ccm.start, board.ccm.stop, rights, offset))
    if isinstance(board, shadow.RoomyBoard):
        unset = shadow.shadow_of(room.UNSET_POINTERS)
        windows.append(window(shadow.WHOLE_SHADOW, "rw"))
        windows.append(
            Window(unset.start, unset.stop, "r", (shadow.OFFSET - unset.start) % ADDRESSES)
        )
    if platform.OTHERS in parts:
        registers = all_registers(board)
    else:
        registers = [
            each.span for each in platform.modelled(board, parts) if each.base in PERIPHERALS
        ]
    return windows + [window(span, "rw") for span in registers]


def _windows_at_0(boot: Boot) -> list[Window]:
    """Flash shows there too, except on an F7, which has RAM there and flash a little higher.

    Firmware that places nothing in that RAM writes to it only through a null pointer.
    """
    itcm, image = boot.board.family.itcm, boot.image
    start = F7_FLASH_ALIAS if itcm else 0
    flash = Window(start, start + len(boot.board.flash), "rx", offset=FLASH_START - start)
    if not itcm:
        return [flash]
    is_used = not image.symbols or any(each.start in itcm for each in image.ram_sections.values())
    return [flash, window(itcm, "rwx" if is_used else "r")]


def external_windows(memory: range, others: list[Window]) -> list[Window]:
    """Opens an external memory, around the `others` that lie in it and keep their loads."""
    inside = {(each.start, each.end) for each in others if each.start in memory}
    edges = sorted({memory.start, memory.stop}.union(*inside))
    return [Window(*span, "w" if span in inside else "rw") for span in pairwise(edges)]


def without(windows: list[Window], guard: range) -> list[Window]:
    """The same, with the one that holds the guard cut in two."""
    pieces = []
    for each in windows:
        if guard and each.start < guard.start < each.end:
            pieces += [each._replace(end=guard.start), each._replace(start=guard.stop)]
        else:
            pieces.append(each)
    return pieces


def window(span: range, rights: str) -> Window:
    return Window(span.start, span.stop, rights)
