"""What a build needs for the run-time checks of firmware/sanitizer/.

That code stands apart from the board's runtime. Any program can have it: compile with
`compile_options`, link the `sources` with `link_options`, and give the linker `memory_of`.
"""

import filecmp
from dataclasses import replace
from functools import cache
from pathlib import Path

from boardless.build import runtime
from boardless.build.flags import COMPACT, Variant
from boardless.build.programs import Program
from boardless.hardware import shadow
from boardless.hardware.board import Board
from boardless.util import paths
from boardless.util.c_text import code_with


def sources(program: Program) -> list[Path]:
    folder = paths.FIRMWARE / "sanitizer"
    extras = {"cpp.c": program.has_cpp, "hal.c": program.standalone is not None}
    return [source for source in _c_files(folder) if extras.get(source.name, True)]


def is_linked_on_demand(source: Path) -> bool:
    """maths.c calls so much of libm that it would slow every link."""
    return source.name == "maths.c"


def memory_of(board: Board, variant: Variant) -> Board:
    """The board that this build is linked for."""
    if variant == "release":
        return board
    larger = shadow.roomy(board)
    if variant in COMPACT:  # too large an image is no error: the release build runs in its place
        return replace(shadow.compact(board), flash_kb=larger.flash_kb)
    return larger


def compile_options(board: Board, variant: Variant) -> list[str]:
    """For the program's own code, beside the variant's flags."""
    return [] if variant == "release" else [f"-fasan-shadow-offset={_offset(board, variant):#x}"]


def section_options(program: Program, variant: Variant, script: Path) -> list[str]:
    """Red zones for variables with a `section` attribute, which GCC gives only when told.

    They would break a table that is made of a section's variables, and code that fills a section.
    The runtime's script marks the ends of no such section but CCM's, and the linker only those of
    one whose name has no dot.
    """
    shipped = paths.FIRMWARE / "board" / runtime.SCRIPT
    if variant == "release" or not (script.is_file() and filecmp.cmp(script, shipped)):
        return []
    # Each name with a dot, but for .ccm*, .init_array and .vectors.
    patterns = [".[!civ]*", ".c[!c]*", ".i[!n]*", ".in[!i]*", ".v[!e]*"]
    if variant not in COMPACT and not any(code_with("_sccmram", each) for each in program.sources):
        patterns.append(".ccm*")
    return [f"-fsanitize-sections={','.join(patterns)}"]


def own_options(board: Board, variant: Variant) -> list[str]:
    """For the `sources`."""
    ram = memory_of(board, variant).ram
    facts = {
        "SHADOW_OFFSET": _offset(board, variant),
        "RAM_START": ram.start,
        "RAM_BYTES": len(ram),
    }
    options = ["-fno-builtin", *(f"-D{name}={value:#x}u" for name, value in facts.items())]
    return [*options, "-DCOMPACT"] if variant in COMPACT else options


def link_options(board: Board, variant: Variant, program: Program) -> list[str]:
    if variant == "release":
        return []
    options = [*_wraps(tuple(sources(program)))]
    if not program.standalone:  # whose own script may rely on the order of its sections
        options.append("-Wl,--sort-section=alignment")  # see firmware/sanitizer/shadow.c
    if variant in COMPACT:
        options += runtime.define(_ram_reserved=len(shadow.compact(board).ram) // shadow.GRANULE)
    return options


@cache
def _c_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.c"))


_wraps = cache(runtime.wraps)


def _offset(board: Board, variant: Variant) -> int:
    return shadow.compact_offset(board) if variant in COMPACT else shadow.OFFSET
