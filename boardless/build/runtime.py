"""What the linker must be told for the C that Boardless adds to a program."""

import re
from collections.abc import Iterable
from pathlib import Path

from boardless.hardware.board import Board
from boardless.hardware.family import Family
from boardless.util import paths
from boardless.util.c_text import code_with

SCRIPT = "stm32f4.ld"
MAIN_TYPE = re.compile(r"\b(void|int)\s+main\s*\(")


def cpp_sources() -> list[Path]:
    return sorted((paths.FIRMWARE / "cpp").glob("*.cpp"))


def define(**symbols: int) -> list[str]:
    return [f"-Wl,--defsym={name}={value}" for name, value in symbols.items()]


def memory_sizes(board: Board) -> list[str]:
    ccm = len(board.separate_ccm)
    return define(_flash_size=len(board.flash), _ram_size=len(board.ram), _ccm_size=ccm)


def core_options(board: Board) -> list[str]:
    """They follow `flags.CPU`, and override it."""
    if board.family.core == "cortex-m4":
        return []
    return [f"-mcpu={board.family.core}", f"-mfpu=fpv5-{'d16' if board.double_fpu else 'sp-d16'}"]


def interrupt_list(family: Family) -> str:
    """A header like firmware/board/stm32f4_interrupts.h."""
    names: dict[int, list[str]] = {}
    for name, number in family.interrupts.items():
        names.setdefault(number, []).append(name)
    return "".join(
        f"{'IRQ_OR' if others else 'IRQ'}({', '.join([str(number), name, *others])})\n"
        for number, (name, *others) in names.items()
    )


def wraps(sources: Iterable[Path]) -> list[str]:
    """Sends each call of X to __wrap_X, for every such function that these files define."""
    names = {name for file in sources for name in re.findall(r"__wrap_(\w{2,})", file.read_text())}
    return [f"-Wl,--wrap={name}" for name in sorted(names)]


def void_main(sources: Iterable[Path]) -> list[str]:
    """Tells the start-up code when `main` leaves no status."""
    types = {found for file in sources for found in MAIN_TYPE.findall(code_with("main", file))}
    return define(_main_is_void=1) if types == {"void"} else []
