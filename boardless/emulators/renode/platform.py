"""A board in Renode's terms: the platform description that its family's file leads to.

Its peripherals come in parts, because most firmware needs few and each takes time to load.
"""

from collections.abc import Collection, Iterator

from boardless.emulators.renode import models, room
from boardless.hardware import shadow
from boardless.hardware.board import EXTERNAL_MEMORIES, MEMORY_CONTROLLERS, PERIPHERALS, Board
from boardless.hardware.peripheral import RESERVED, Peripheral

CORE, OTHERS = "core", ""  # the parts, as a family's file names them
FLASH_PORT = 0x3800_0000  # no chip has anything here, and an MPU allows it; see models/Flash.cs
PERIPHERAL_BIT_BAND = range(0x4200_0000, 0x4400_0000)

CPU = """
nvic: IRQControllers.NVIC @ sysbus 0xE000E000
    priorityMask: 0xF0
    systickFrequency: {hertz}
    IRQ -> cpu@0

cpu: CPU.CortexM @ sysbus
    cpuType: "{cpu_type}"
    nvic: nvic
    PerformanceInMips: 16
"""
MEMORY = """
{name}: Memory.MappedMemory @ sysbus {start:#x}
    size: {size}
    segmentSize: {size}
    sharedMemoryFileRoot: "."
"""
DOORBELL = f"""
doorbell: Boardless.Doorbell @ sysbus <{room.DOORBELL.start:#x}, +{len(room.DOORBELL):#x}>
"""
FLASH_STORES = """
flashPort: Boardless.FlashPort @ sysbus <{start:#x}, +{size:#x}>
    controller: flashController
"""
BIT_BANDS = """
peripheralBits: Miscellaneous.BitBanding @ sysbus <0x42000000, +0x2000000>
    peripheralBase: 0x40000000

sramBits: Miscellaneous.BitBanding @ sysbus <0x22000000, +0x2000000>
    peripheralBase: 0x20000000
"""


def memories(board: Board) -> dict[str, range]:
    """By their names in Renode."""
    named = {"flash": board.flash, "sram": board.ram, "itcm": board.family.itcm}
    named |= {f"sdram{number}": bank for number, bank in enumerate(board.sdram, 1)}
    if not board.ccm_alias:
        named["ccm"] = shadow.roomy(board).ccm  # only a check build has a window on all of it
    return {name: span for name, span in named.items() if span} | room.memories(board)


def renode_name(peripheral: Peripheral) -> str:
    return peripheral.kind.renode_name or peripheral.name.lower()


def modelled(board: Board, parts: Collection[str]) -> list[Peripheral]:
    """The peripherals that these parts bring."""
    return [each for each in board.peripherals.values() if each.kind.model and each.part in parts]


def description(board: Board, part: str) -> str:
    """The text of a .repl file that adds `part` to a machine."""
    entries = [_core(board), DOORBELL] if part == CORE else []
    entries += [_entry(board, each) for each in modelled(board, [part])]
    if part == OTHERS:
        entries.append(_unmodelled(board))
        entries.append(FLASH_STORES.format(start=FLASH_PORT, size=len(board.flash)))
        if board.has_bit_bands:
            entries.append(BIT_BANDS)
    return "\n".join(entries)


def _hertz(board: Board) -> int:
    return board.family.reset_mhz * 1_000_000


def _core(board: Board) -> str:
    texts = [
        MEMORY.format(name=name, start=span.start, size=len(span))
        for name, span in memories(board).items()
    ]
    return "".join([*texts, CPU.format(hertz=_hertz(board), cpu_type=board.family.core)])


def _entry(board: Board, peripheral: Peripheral) -> str:
    kind, clock = peripheral.kind, peripheral.clock
    facts = {
        "name": peripheral.name,
        "flash_kb": board.flash_kb,
        "id_code": board.id_code or board.family.id_code,
        "dma_routes": _dma_routes(board) if "{dma_routes}" in kind.settings else "",
    }
    attributes = [text.format(**facts) for text in (kind.settings, peripheral.settings) if text]
    if clock and kind.model.startswith(models.PREFIX):
        attributes += [f"ClockRegister: {clock.register:#x}", f"ClockBit: {clock.bit}"]
        if clock.bus.startswith("APB"):
            attributes.append(f"Bus: ClockBus.{clock.bus.capitalize()}")
    attributes += [
        f"{output} -> nvic@{irq}"
        for output, irq in zip(kind.outputs, peripheral.irqs, strict=False)
        if output != RESERVED
    ]
    place = f"sysbus <{peripheral.base:#x}, +{peripheral.size:#x}>"
    body = f" {{ {'; '.join(attributes)} }}" if attributes else ""
    return f"{renode_name(peripheral)}: {kind.model} @ {place}{body}\n"


def _unmodelled(board: Board) -> str:
    """One stand-in for external memory, and for every register that no model has."""
    taken = [each.span for each in board.peripherals.values() if each.kind.model]
    if board.has_bit_bands:
        taken.append(PERIPHERAL_BIT_BAND)
    spans = [
        *_without(PERIPHERALS, taken),
        *_without(MEMORY_CONTROLLERS, taken),
        *(span for memory in EXTERNAL_MEMORIES for span in _without(memory, list(board.sdram))),
    ]
    places = "; ".join(f"sysbus <{span.start:#x}, +{len(span):#x}>" for span in spans)
    return f"unmodelled: Boardless.Unmodelled @ {{ {places} }}\n"


def _without(whole: range, taken: list[range]) -> Iterator[range]:
    start = whole.start
    for span in sorted(
        (each for each in taken if each.start in whole), key=lambda each: each.start
    ):
        if start < span.start:
            yield range(start, span.start)
        start = span.stop
    if start < whole.stop:
        yield range(start, whole.stop)


def _dma_routes(board: Board) -> str:
    """As models/DmaController.cs reads them."""
    return " ".join(
        f"{request}.{route.controller}.{route.stream}.{route.selection}"
        for request in board.family.dma
        for route in board.family.dma_routes(request)
    )
