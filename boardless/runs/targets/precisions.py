"""Learns the precisions that firmware gives to `%.*g`, which its text and its image do not show."""

import re
import struct

from boardless.emulators.base import Emulator
from boardless.hardware.cortex_m import SP
from boardless.image.image import Image
from boardless.image.symbols import BEGIN_VALUE

DTOA = "_dtoa_r"  # newlib's (reent, double, mode, digits, ...), which printf calls for each float
SIGNIFICANT_DIGITS = 2  # the mode of %g and %e
MOST_DIGITS = 999  # far past a double's own
OF_NAMED_VALUES = b".*g\0"  # the runtime's own, whose numbers are exact
_STAR_G = re.compile(rb"\.\*[lL]?[gG][\t\n\r\x1b\x20-\x7e\x80-\xff]*\0")

# By the magnitude of a number as it was printed: its precision, each time that `%g` or `%e` did.
Precisions = dict[float, list[int]]


def precision_stop(image: Image) -> int | None:
    """Where to stop for `note_precision`, if the image has such a format."""
    dtoa = image.symbols.get(DTOA)
    if dtoa is None:
        return None
    formats = {found for _, data in image.segments for found in _STAR_G.findall(data)}
    if BEGIN_VALUE in image.symbols:
        formats.discard(OF_NAMED_VALUES)
    return dtoa.address if formats else None


def note_precision(image: Image, emulator: Emulator, precisions: Precisions) -> None:
    """At that stop. A conversion that counts decimals, as `%f` does, is left out."""
    from boardless.calls.dwarf import debug_info

    registers = emulator.registers().r
    if debug_info(image).has_hard_floats:
        bits, (mode, digits) = emulator.d0(), registers[1:3]
    else:
        bits = struct.pack("<2I", *registers[2:4])
        mode, digits = struct.unpack("<2I", emulator.read(registers[SP], 8))
    if mode == SIGNIFICANT_DIGITS and 0 < digits <= MOST_DIGITS:
        (value,) = struct.unpack("<d", bits)
        precisions.setdefault(float(f"{abs(value):.{digits}g}"), []).append(digits)
