"""Turns addresses into functions, files and lines, and a chain of calls into an ending."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path, PureWindowsPath

from boardless import tools
from boardless.diagnosis.ending import Ending, Kind
from boardless.diagnosis.snapshot import Snapshot
from boardless.diagnosis.unwind import CoreRegisters, Frame, unwind
from boardless.hardware.cortex_m import code_address
from boardless.image.image import Image, Symbol
from boardless.image.names import readable
from boardless.util.processes import run_tool
from boardless.util.text import printable

LIBRARY_FILES = re.compile(
    r"newlib|libgcc|libstdc|picolibc|HAL_Driver|/CMSIS/|/startup_|/c\+\+/\d"
    r"|firmware/(board|cpp|sanitizer)/"
)
LIBRARY_FUNCTIONS = re.compile(
    r"_|std::|operator (new|delete)|(mem|str)[a-z]+$|[a-z]*printf$|(abort|exit|malloc|puts)$"
)
SHOWN_FRAMES, OUTERMOST_SHOWN = 16, 3


@dataclass(frozen=True)
class Place:
    address: int
    function: str = ""
    file: str = ""
    line: int = 0
    guessed: bool = False

    def __str__(self) -> str:
        if self.line:
            return f"{self.function} ({_short(self.file)}:{self.line})"
        return f"{self.function or 'the code'} ({self.address:#010x})"

    @property
    def is_users(self) -> bool:
        if not self.line:
            return not LIBRARY_FUNCTIONS.match(self.function)
        return not LIBRARY_FILES.search(self.file.replace("\\", "/"))

    def on_line(self, line: int) -> "Place":
        return replace(self, line=line)

    def for_gdb(self) -> str:
        if self.line:
            name = PureWindowsPath(self.file).name
            return f"'{name}':{self.line}" if " " in name else f"{name}:{self.line}"
        return f"*{self.address:#x}"


def places(image: Image, frames: Iterable[Frame]) -> list[Place]:
    """A place for each frame, and one more for each function that was inlined there."""
    frames = list(frames)
    known = _source_lines(image, frozenset(frame.address for frame in frames))
    found = []
    for frame in frames:
        for function, file, line in known[frame.address]:
            found.append(Place(frame.address, function, file, line, frame.guessed))
    names = [place.function for place in found]
    return found[: names.index("main") + 1] if "main" in names else found


def backtrace(snapshot: Snapshot, core: CoreRegisters | None = None) -> list[Place]:
    return places(snapshot.image, unwind(snapshot, core or list(snapshot.registers.r)))


def call_place(snapshot: Snapshot, return_address: int) -> Place:
    """Where the call with this return address stands."""
    return places(snapshot.image, [Frame(code_address(return_address) - 1, sp=0)])[0]


def declaration_of(image: Image, variable: Symbol) -> str:
    """Its file and line, if the debug information has them."""
    # addr2line knows no static variable, nor one that shares its address with a label.
    command: list[str | Path] = [tools.binutil("nm"), "-l", image.path.absolute()]
    listing = run_tool(command, capture_output=True, text=True, errors="replace").stdout
    found = re.search(rf"^{variable.address:08x} [^\t\n]*\t(.*):([1-9]\d*)$", listing, re.MULTILINE)
    return f"{_short(printable(found[1]))}:{found[2]}" if found else ""


def culprit_of(snapshot: Snapshot, trace: list[Place]) -> Place | None:
    """The innermost place in the user's own code, or else in any."""
    in_code = [place for place in trace if snapshot.read(place.address, 2)]
    return next((place for place in in_code if place.is_users), next(iter(in_code), None))


def ending_at(snapshot: Snapshot, what: str, trace: list[Place], kind: Kind = "fault") -> Ending:
    """`what` may go on, after its first line, with advice."""
    culprit = culprit_of(snapshot, trace)
    if culprit is None:
        return Ending(kind, what)
    headline, *advice = what.splitlines()
    if ", " in headline:  # close the clause that the comma opened
        headline += ","
    lines = [f"{headline} in {culprit}", *advice]
    if culprit.is_users:  # of the library's frames, the one that was called is enough
        trace = trace[max(trace.index(culprit) - 1, 0) :]
    if len(trace) > 1:
        lines += ["Backtrace:", *_listing(trace)]
    return Ending(kind, "\n".join(lines), culprit.for_gdb())


def _listing(trace: list[Place]) -> list[str]:
    lines = []
    for place, repeats in groupby(trace):
        count = len(list(repeats))
        times = f" ({count} times)" if count > 1 else ""
        doubt = " (a guess from the stack)" if place.guessed else ""
        lines.append(f"  {place}{times}{doubt}")
    if len(lines) > SHOWN_FRAMES:
        hidden = slice(SHOWN_FRAMES - OUTERMOST_SHOWN - 1, -OUTERMOST_SHOWN)
        lines[hidden] = [f"  ... {len(lines[hidden])} more"]
    return lines


@lru_cache(maxsize=16)  # each look at an idle chip asks for the same place
def _source_lines(image: Image, addresses: frozenset[int]) -> dict[int, list[tuple[str, str, int]]]:
    lines: dict[int, list[tuple[str, str, int]]] = {at: [("", "", 0)] for at in addresses}
    in_image = [f"{address:#x}" for address in addresses if image.read(address, 2)]
    if not image.symbols or not in_image:
        return lines
    program = tools.binutil("addr2line")
    command: list[str | Path] = [program, "-afi", "-e", image.path.absolute(), *in_image]
    listing = run_tool(command, capture_output=True, text=True, errors="replace").stdout
    for address, answer in re.findall(r"^0x(\w+)\n((?:(?!0x).*\n)+)", listing, re.MULTILINE):
        triples = re.findall(r"(.*)\n(.*):(\d+|\?).*\n", answer)
        lines[int(address, 16)] = [
            (function.strip("?"), printable(file), int(line.replace("?", "0")))
            for function, file, line in triples
        ] or [("", "", 0)]
    names = iter(readable([function for found in lines.values() for function, _, _ in found]))
    return {at: [(next(names), *place[1:]) for place in found] for at, found in lines.items()}


def _short(file: str) -> str:
    """Relative to the working directory; a file from elsewhere goes by its name alone."""
    path = Path(os.path.normpath(file))
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return PureWindowsPath(file).name
