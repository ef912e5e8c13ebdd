"""The parts of an ELF file that a boot needs. What it cannot use is a ValueError."""

import re
import struct
from collections import Counter
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from boardless.hardware.board import FLASH_SPACE
from boardless.hardware.family import SUPPORTED

Segments = tuple[tuple[int, bytes], ...]

V7E_M, FPV5, SINGLE_PRECISION_ONLY = 13, (7, 8), 1  # values of build attributes
UNTYPED, FUNCTION = 0, 2  # kinds of symbol; a variable is between them
LOCAL = 0  # a symbol's binding
CHIP_NAMES = [  # from the surest to the least sure
    re.compile(rb"startup_(?:stm|STM)32((?:[a-zA-Z]\d\w|w[bl]\w)\d)"),
    # Zephyr's and Mbed's. A pattern that begins with fixed text is found twenty times as fast.
    re.compile(rb"_STM32(?:(?<=CONFIG_SOC_STM32)|(?<=TARGET_STM32))((?:[A-Z]\d\w|W[BL]\w)\d)"),
    re.compile(rb"stm32((?:[a-z]\d\w|w[bl]\w)\d)[a-z]{2}\.h"),
]


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    is_function: bool
    is_untyped: bool = False  # a label in assembly, or a linker script's symbol
    is_global: bool = False


def named_chip(contents: bytes) -> str:
    """Such as l475, from its source files' names. A library may name another chip's header."""
    for pattern in CHIP_NAMES:
        if names := Counter(pattern.findall(contents)):
            return str(names.most_common(1)[0][0].decode().lower())
    return ""


def read_core(elf: ELFFile, contents: bytes) -> tuple[bool, bool]:
    """Whether it needs a Cortex-M7, and whether a double-precision FPU. Other cores are refused."""
    if elf["e_machine"] != "EM_ARM" or not elf.little_endian:
        machine = "big-endian Arm" if elf["e_machine"] == "EM_ARM" else elf.get_machine_arch()
        raise ValueError(f"it is built for {machine}, not for a Cortex-M4 or M7")
    sections: list[Any] = list(elf.iter_sections("SHT_ARM_ATTRIBUTES"))
    if any(section["sh_size"] > elf.stream_len for section in sections):
        raise ELFError("a section is larger than the file")
    tags = {
        attribute.tag: attribute.value
        for section in sections
        for vendor in section.iter_subsections("aeabi")
        for scope in vendor.iter_subsubsections()
        for attribute in scope.iter_attributes()
    }
    if core := _other_core(tags):
        named = f" (an STM32{chip.upper()})" if (chip := named_chip(contents)) else ""
        raise ValueError(
            f"it is built for {core}{named}, not for a Cortex-M4 or M7. {SUPPORTED}\n"
            "Build it for one of those"
        )
    needs_m7 = tags.get("TAG_FP_ARCH") in FPV5
    return needs_m7, needs_m7 and tags.get("TAG_ABI_HARDFP_USE") != SINGLE_PRECISION_ONLY


def read_elf(elf: ELFFile) -> tuple[Segments, dict[str, Symbol], dict[str, range]]:
    if elf["e_type"] == "ET_REL":
        raise ValueError("it is an object file that has not been linked")
    sections = list(elf.iter_sections())
    if any(s["sh_size"] > elf.stream_len for s in sections if s["sh_type"] != "SHT_NOBITS"):
        raise ELFError("a section is larger than the file")
    in_memory = [s for s in sections if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]]
    offsets = [section["sh_offset"] for section in in_memory if section["sh_type"] != "SHT_NOBITS"]
    segments = []
    for segment in elf.iter_segments("PT_LOAD"):
        start, size = segment["p_offset"], segment["p_filesz"]
        if start + size > elf.stream_len:
            raise ELFError("a segment ends past the file")
        # A segment may begin with the file's own header, which is not for the chip.
        skip = min((at - start for at in offsets if 0 <= at - start < size), default=size)
        if skip < size:
            segments.append((segment["p_paddr"] + skip, segment.data()[skip:]))
    ram = {
        section.name: range(section["sh_addr"], section["sh_addr"] + section["sh_size"])
        for section in in_memory
        if section["sh_addr"] not in FLASH_SPACE
    }
    tables: list[Any] = [section for section in sections if section["sh_type"] == "SHT_SYMTAB"]
    symbols = _symbols(tables[0].data(), tables[0].stringtable.data()) if tables else {}
    return tuple(segments), symbols, ram


def _other_core(tags: dict[str, Any]) -> str | None:
    """The core that the build attributes name, unless it is a Cortex-M4 or M7."""
    architecture = tags.get("TAG_CPU_ARCH", V7E_M)
    if architecture == V7E_M:
        return None
    if architecture == 10 and tags.get("TAG_CPU_ARCH_PROFILE") == ord("M"):
        return "a Cortex-M3"
    cores = {11: "M0", 12: "M0", 16: "M23", 17: "M33", 21: "M55"}
    if architecture in cores:
        return f"a Cortex-{cores[architecture]}"
    return f"the Arm core {tags.get('TAG_CPU_NAME', architecture)!r}"


def _symbols(table: bytes, names: bytes) -> dict[str, Symbol]:
    symbols: dict[str, Symbol] = {}
    # Unpacked by hand: pyelftools takes fifty times as long, and every boot needs them.
    for offset, value, size, info, _, section in struct.iter_unpack("<IIIBBH", table):
        name = names[offset : names.find(0, offset)].decode(errors="replace")
        binding, kind = divmod(info, 16)
        if section and name and not name.startswith("$") and kind <= FUNCTION:
            address = value & ~1 if kind == FUNCTION else value  # without the Thumb bit
            if name in symbols:  # statics of two files; the global one, if any, comes last
                symbols[f"{name}@{symbols[name].address:x}"] = symbols[name]
            symbols[name] = Symbol(
                name, address, size, kind == FUNCTION, kind == UNTYPED, binding != LOCAL
            )
    return symbols
