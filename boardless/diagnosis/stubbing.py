"""Which functions to stub, so that firmware gets past hardware that is not modelled."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable

from boardless.diagnosis.places import backtrace
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware.branches import wide_branches
from boardless.image.call_graph import CallGraph
from boardless.image.image import Image, Symbol
from boardless.util.graphs import reachable

DISPLAY = (
    r"LCD|LTDC|DMA2D|DSI|TFT|OLED|ILI9\d+|ST77\d+|SSD1\d+|OTM8\d+|TS|TP|Touch|TouchGFX|STMPE\d+"
    r"|FT\d{4}|GUI|lv"
)
# The first words of a driver's functions, by the first words of what it drives.
DRIVERS = {
    "USB": r"USB[DH]?|PCD|HCD|CDC|tusb|tu[dh]",
    "display": DISPLAY,
    "external memory": DISPLAY,  # memory that holds the firmware's data cannot be stubbed
    "SD card": r"SD|SDIO|SDMMC|FATFS|f",
    "Ethernet": r"ETH|LWIP|ethernetif",
    "camera": r"DCMI|CAMERA|OV\d{4}",
}
LAYERS = r"(?:(?:MX|BSP|HAL|LL|UTIL|APP)_)?"
TASK = re.compile(r"(?i)^main$|task|thread")
SET_UP = re.compile(r"(?i)init|setup|begin|config")
LEAST_IN_A_PATTERN, MOST_STUBS, LONGEST_ACCESSOR = 4, 12, 64


def stub_flags(image: Image, subject: str, peripheral: str, places: Iterable[int]) -> str:
    """`places` are the instructions that use the hardware, if known; the main one is first."""
    places = list(places)
    names = _driver_functions(image, subject, peripheral, places) if image.symbols else []
    if not image.symbols and places:
        called = (at for segment in image.segments for at in wide_branches(*segment).called)
        entry = max((at for at in called if at <= places[0]), default=0)
        names = [f"{entry:#010x}"] if places[0] - entry < LONGEST_ACCESSOR else []
    stubs = _with_patterns(names)
    return " ".join(f"--stub {shlex.quote(n)}" for n in stubs if len(stubs) <= MOST_STUBS)


def set_up_stub(snapshot: Snapshot) -> str:
    """For firmware that has stopped in a function that `main` calls to set a device up."""
    names = [place.function for place in backtrace(snapshot) if not place.guessed]
    called = names[-2] if names[1:][-1:] == ["main"] else ""
    can_be_stubbed = SET_UP.search(called) and called in snapshot.image.symbols
    return f"--stub {shlex.quote(called)}" if can_be_stubbed else ""


def called_from_the_stack(snapshot: Snapshot, functions: list[Symbol]) -> list[str]:
    """Those that a function of the backtrace calls, and so may give one of its variables."""
    graph = CallGraph(snapshot.image)
    on_stack = filter(None, (graph.symbol_at(place.address) for place in backtrace(snapshot)))
    called = set().union(*(graph.callees[each.address] for each in on_stack))
    return [each.name for each in functions if each.address in called]


def _driver_functions(image: Image, subject: str, peripheral: str, places: list[int]) -> list[str]:
    """All of the driver that the application calls, since the rest fails without its set-up."""
    words = [pattern for start, pattern in DRIVERS.items() if subject.startswith(start)]
    words += [re.escape(peripheral.rstrip("0123456789"))] if peripheral else []
    pattern = re.compile(rf"(?i){LAYERS}({'|'.join(words)})\d*(Ex)?_")
    graph = CallGraph(image)
    names = {address: each.name for address, each in graph.symbols.items() if each.is_function}
    driver = {address for address, name in names.items() if pattern.match(name)}
    users = [held for held in map(image.symbol_at, places) if held]
    if places and driver.isdisjoint(graph.calling(each.address for each in users)):
        is_called = users and peripheral and graph.callers[users[0].address]
        return [users[0].name] if is_called and not TASK.search(users[0].name) else []
    starts = {
        address
        for address, name in names.items()
        if name == "main" or (TASK.search(name) and not graph.callers[address])
    }
    called = reachable(starts - driver, lambda each: () if each in driver else graph.callees[each])
    return sorted({names[each].partition(".")[0] for each in called if each in driver})


def _with_patterns(names: list[str]) -> list[str]:
    """Such as BSP_LCD_* for many. FatFs' f_* would match too much."""
    groups = defaultdict(list)
    for name in names:
        stem = re.match(rf"{LAYERS}[^_]+_", name)
        groups[stem[0] if stem else name].append(name)
    return [
        name
        for stem, group in groups.items()
        for name in ([f"{stem}*"] if len(group) >= LEAST_IN_A_PATTERN and stem != "f_" else group)
    ]
