"""Builds that keep what a test names, and that the compiler or linker would have removed."""

import re
from dataclasses import replace

from boardless import tools
from boardless.build.flags import ZEROED_LOCALS
from boardless.build.programs import Program
from boardless.util import paths
from boardless.util.c_text import code_with

FOLDER = paths.FIRMWARE / "calls"
KEEP_STATICS = (
    "-fkeep-static-functions",
    "-fno-toplevel-reorder",
    "-fno-ipa-reference-addressable",
)
# So that every call of a function goes through its first instruction, uses what it returns, and
# assumes nothing about what it writes.
KEEP_CALLS = (
    *("-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-icf", "-fno-ipa-pure-const"),
    *("-fno-ipa-vrp", "-fno-ipa-modref"),
)
FIRST_GCC_TO_ASSUME_RESULTS = 14
MAIN = re.compile(r"\bmain\b")


def with_a_main(program: Program) -> Program:
    """Sources without `main` get an empty one."""
    if not program.sources or program.lesson or program.standalone:
        return program
    if any(MAIN.search(code_with("main", file)) for file in program.sources):
        return program
    return replace(program, sources=(*program.sources, FOLDER / "main.c"))


def keeping_all(program: Program) -> Program:
    """Also its unused functions and variables."""
    link_options = (f"-T{FOLDER / 'keep.ld'}",)
    # The inline functions of a vendor's or C++'s headers are too many.
    inline = () if program.standalone or program.has_cpp else ("-fkeep-inline-functions",)
    return _with(program, "kept", (*KEEP_STATICS, *inline), link_options)


def keeping(program: Program, name: str) -> Program:
    """Only this global one, for a program whose other unused code does not link."""
    return _with(program, re.sub(r"\W", "_", name), (), (f"-Wl,-u,{name}",))


def without_inlining(program: Program) -> Program:
    return _with(program, "calls", KEEP_CALLS, ())


def assumes_results() -> bool:
    """Whether a caller may rely on the range of a function's results, though it is not inlined."""
    return tools.compiler().major_version >= FIRST_GCC_TO_ASSUME_RESULTS


def with_zeroed_locals(program: Program) -> Program:
    """Where a value is the same as in the check build, it does not come from an unset variable."""
    return _with(program, "zeroed", (ZEROED_LOCALS,), ())


def fuller_programs(program: Program, name: str, must_be_entered: bool) -> list[Program]:
    """The builds to try for a symbol that is missing, or for a function that no call enters."""
    if not (program.sources and _mentions(program, name)):
        return []
    if must_be_entered and without_inlining(program) != program:
        return [without_inlining(program)]
    if must_be_entered or program in (keeping_all(program), keeping(program, name)):
        return []
    return [keeping_all(program), keeping(program, name)]


def _mentions(program: Program, name: str) -> bool:
    """Whether its code has this name, so that another build may have the symbol."""
    words = re.findall(r"\w+", name.partition("(")[0].partition("@")[0])
    pattern = re.compile(rb"\b%s\b" % words[-1].encode()) if words else None
    headers = (file for folder in program.includes for file in folder.glob("*.h*"))
    files = (file for group in (program.sources, headers) for file in group if file.is_file())
    return bool(pattern and any(pattern.search(file.read_bytes()) for file in files))


def _with(
    program: Program, suffix: str, options: tuple[str, ...], link_options: tuple[str, ...]
) -> Program:
    if {*options, *link_options} <= {*program.options, *program.link_options}:
        return program
    return replace(
        program,
        name=f"{program.name}-{suffix}",
        options=(*program.options, *options),
        link_options=(*program.link_options, *link_options),
    )
