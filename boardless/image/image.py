"""A firmware image: the bytes to load, and the symbols that came with them."""

import io
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.elffile import ELFFile

from boardless.hardware.board import CCM_START, FLASH_SPACE, FLASH_START, PERIPHERALS, SDRAM_BANKS
from boardless.hardware.cortex_m import find_instructions
from boardless.image.elf import Segments, named_chip, read_core, read_elf
from boardless.image.elf import Symbol as Symbol
from boardless.image.symbols import HALT
from boardless.util.errors import InputError

SUFFIXES = (".elf", ".axf", ".hex", ".bin")
MAX_ELF_MB, MAX_RAW_MB = 512, 16
# An arithmetic instruction of coprocessor 11, as halfwords: EExx, then xBxx without bit 4.
_EVEN_ROWS = bytes(byte for byte in range(256) if not byte & 0x10)
DOUBLE_ARITHMETIC = re.compile(
    rb"(?s)(?=.\xee[%s][%s])" % (re.escape(_EVEN_ROWS), re.escape(bytes(range(0x0B, 256, 16))))
)


@dataclass(frozen=True, eq=False)  # so that it can key a cache
class Image:
    path: Path
    segments: Segments  # load address and bytes
    vectors: int  # the address of the vector table
    symbols: dict[str, Symbol]
    ram_sections: dict[str, range] = field(default_factory=dict)  # only an ELF file tells
    # An ELF file's names and build attributes may tell these.
    chip: str = ""  # such as l475
    needs_m7: bool = False
    needs_double_fpu: bool = False

    @property
    def has_runtime(self) -> bool:
        """Whether it was built on our runtime."""
        return HALT in self.symbols

    @property
    def flash_bytes(self) -> int:
        return sum(len(data) for address, data in self.segments if address in FLASH_SPACE)

    @property
    def ram_bytes(self) -> int:
        """The size of the variables, without sections that only reserve a stack or a heap."""
        reserved = (".stack", ".heap", "._user_heap_stack")
        return sum(len(span) for name, span in self.ram_sections.items() if name not in reserved)

    @property
    def uses_sdram(self) -> bool:
        starts = [span.start for span in self.ram_sections.values()]
        return "HAL_SDRAM_Init" in self.symbols or any(
            start in bank for start in starts for bank in SDRAM_BANKS
        )

    def patched(self, address: int, code: bytes) -> "Image":
        """With other bytes at `address`."""
        segments = list(self.segments)
        for index, (start, data) in enumerate(segments):
            if 0 <= (at := address - start) < len(data):
                segments[index] = start, data[:at] + code + data[at + len(code) :]
        return replace(self, segments=tuple(segments))

    def read(self, address: int, size: int) -> bytes:
        """The image's bytes at `address`; fewer than `size` where it ends or has none."""
        for start, data in self.segments:
            if start <= address < start + len(data):
                return data[address - start : address - start + size]
        return b""

    def vector(self, number: int) -> int:
        """Entry 0 is the initial stack pointer; the others are handlers, with the Thumb bit."""
        return int.from_bytes(self.read(self.vectors + 4 * number, 4), "little")

    def symbol_at(self, address: int) -> Symbol | None:
        """The function or variable that holds `address`."""
        holders = (s for s in self.symbols.values() if 0 <= address - s.address < s.size)
        return min(holders, key=lambda symbol: symbol.size, default=None)


def load_image(path: Path) -> Image:
    """Read an .elf, .axf, .hex or .bin file, and refuse one that no STM32 could boot."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        with path.open("rb") as file:
            is_elf = file.read(4) == b"\x7fELF"
            limit = MAX_ELF_MB if is_elf else MAX_RAW_MB
            if path.stat().st_size > limit << 20:
                raise ValueError(f"it is larger than {limit} MB")
        if is_elf:
            return _parser_for(path)(path, path.read_bytes())
        if suffix == ".hex":
            return _image(path, _read_hex(path.read_text("utf-8-sig")), {}, {})
        if suffix == ".bin":
            return _image(path, ((FLASH_START, path.read_bytes()),), {}, {})
        raise ValueError(f"it is not an ELF file; the kinds of image are {', '.join(SUFFIXES)}")
    except (ELFError, ConstructError, struct.error, OverflowError) as error:
        raise InputError(f"Cannot use {path}: it is damaged or cut short ({error}).") from None
    except (ValueError, OSError) as error:
        raise InputError(f"Cannot use {path}: {error}.") from None


@lru_cache(maxsize=64)
def _parser_for(path: Path) -> Callable[[Path, bytes], Image]:
    """It remembers the file's last contents alone. Parsing is a fifth of a short boot."""
    return lru_cache(maxsize=1)(_elf_image)


def _elf_image(path: Path, contents: bytes) -> Image:
    elf = ELFFile(io.BytesIO(contents))
    needs_m7, needs_double_fpu = read_core(elf, contents)
    image = _image(path, *read_elf(elf))
    # The runtime's headers bear a chip's name for any board.
    chip = "" if image.has_runtime else named_chip(contents)
    # One object of a library marks the whole image, though it may hold only floats.
    needs_double_fpu = needs_double_fpu and _computes_with_doubles(image)
    return replace(image, chip=chip, needs_m7=needs_m7, needs_double_fpu=needs_double_fpu)


def _computes_with_doubles(image: Image) -> bool:
    """Data can look like such an instruction, so this errs towards yes."""
    functions = [s for s in image.symbols.values() if s.is_function]
    code = [image.read(each.address, each.size) for each in functions]
    return not code or any(find_instructions(DOUBLE_ARITHMETIC, each) for each in code)


def _image(
    path: Path, segments: Segments, symbols: dict[str, Symbol], ram: dict[str, range]
) -> Image:
    starts = sorted(address for address, data in segments if data)
    if not starts:
        raise ValueError("it holds no code")
    vectors = next((address for address in starts if address in FLASH_SPACE), None)
    if vectors is None:
        raise ValueError(
            f"it is linked for {starts[0]:#010x}, and an STM32's flash is at {FLASH_START:#010x}"
        )
    image = Image(path, segments, vectors, symbols, ram)
    stack, reset = image.vector(0), image.vector(1)
    if not (CCM_START < stack <= PERIPHERALS.start and reset & 1):
        raise ValueError(
            "it does not start with a Cortex-M vector table"
            f" (stack pointer {stack:#010x}, reset handler {reset:#010x})"
        )
    if not image.read(reset - 1, 2):
        raise ValueError(
            f"its reset handler at {reset - 1:#010x} is outside it, so it is cut short"
            f" or not linked for {vectors:#010x}"
        )
    return image


def _read_hex(text: str) -> Segments:
    import bincopy

    records = text.upper().replace("\x1a", "").split()
    if records and records[-1:] != [":00000001FF"]:
        raise ValueError("it does not end with Intel HEX's end record, so it is cut short")
    memory = bincopy.BinFile()
    try:
        memory.add_ihex("\n".join(records))
    except bincopy.Error as error:
        raise ValueError(f"it is not valid Intel HEX: {ascii(str(error))[:200]}") from None
    return tuple((segment.address, bytes(segment.data)) for segment in memory.segments)
