"""Makes functions return at once, by changing their first instructions in the loaded image."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from boardless.calls import types
from boardless.calls.compounds import Struct
from boardless.calls.convention import WORD, Convention, Slot
from boardless.calls.dwarf import debug_info
from boardless.calls.names import find_entries, functions_named
from boardless.calls.types import Misfit, Type
from boardless.hardware.board import FLASH_SPACE
from boardless.hardware.branches import encode_branch
from boardless.image.image import Image, Symbol
from boardless.project.stubs import Stub
from boardless.util.arithmetic import round_up
from boardless.util.errors import InputError

BX_LR, VMOV_S0_R0, VMOV_D0_R0_R1 = b"\x70\x47", b"\x00\xee\x10\x0a", b"\x41\xec\x10\x0b"
MOVS, MOVW, MOVT = 0x2000, 0xF240, 0xF2C0
BRANCH_BYTES = 4


def with_stubs(image: Image, stubs: Iterable[Stub]) -> Image:
    for stub in stubs:
        for function in find_entries(image, stub.name):
            try:
                image = _patched(image, function, _code(image, function, stub.value))
            except Misfit as misfit:
                raise InputError(f"Cannot stub {function.name}: {misfit}.") from None
    return image


def is_always_entered(image: Image, name: str) -> bool:
    """Whether the image has this function, and has inlined it nowhere."""
    entries = functions_named(image, name, with_clones=True)
    return bool(entries) and not any(map(debug_info(image).is_inlined, entries))


def may_have_outputs(image: Image, stubs: Iterable[Stub]) -> list[Symbol]:
    """Those functions that take a pointer through which they could write. A stub never does."""
    found = []
    for function in (each for stub in stubs for each in find_entries(image, stub.name)):
        prototype = debug_info(image).prototype(function)
        if prototype and any(map(types.is_output, prototype.parameters.values())):
            found.append(function)
    return found


def _code(image: Image, function: Symbol, value: Any) -> bytes:
    """It changes no register but the result's, since an optimised caller may count on that."""
    info = debug_info(image)
    prototype = info.prototype(function)
    kind = prototype.result if prototype else _guessed_type(value)
    if not value and (kind is types.VOID or (not prototype and function.size == len(BX_LR))):
        return BX_LR
    if kind is types.VOID:
        raise Misfit("it returns nothing, so it takes no value")
    if isinstance(kind, Struct) and (value or kind.size > WORD):
        raise Misfit(f"it returns a {kind.name}, and a stub returns only a number")
    plain = types.Integer(kind.name, WORD, False) if kind.has_pointers else kind
    data = plain.pack(value, "its value", None) if value else bytes(kind.size)  # type: ignore[arg-type]
    words = struct.iter_unpack("<I", Slot(kind, ()).widened(data))
    code = b"".join(_load(register, word) for register, (word,) in enumerate(words))
    if Convention(kind, (), info.has_hard_floats).result_at:
        code += VMOV_S0_R0 if kind.size == WORD else VMOV_D0_R0_R1
    return code + BX_LR


def _guessed_type(value: Any) -> Type:
    if isinstance(value, float):
        return types.Float("float", WORD)
    return types.Integer("int", WORD, is_signed=isinstance(value, int) and value < 0)


def _load(register: int, word: int) -> bytes:
    if word <= 0xFF:
        return struct.pack("<H", MOVS | register << 8 | word)
    return _move(MOVW, register, word & 0xFFFF) + _move(MOVT, register, word >> 16)


def _move(operation: int, register: int, half: int) -> bytes:
    first = operation | (half >> 11 & 1) << 10 | half >> 12
    return struct.pack("<HH", first, (half >> 8 & 7) << 12 | register << 8 | half & 0xFF)


def _patched(image: Image, function: Symbol, code: bytes) -> Image:
    """Code that is longer than the function goes after the end of the image."""
    room = function.size or len(code)
    if not image.read(function.address, len(BX_LR)):
        raise Misfit("it is not in flash")
    if len(code) <= room:
        return image.patched(function.address, code)
    if room < BRANCH_BYTES:
        raise Misfit("it is too short to hold a return value")
    ends = (start + len(data) for start, data in image.segments if start in FLASH_SPACE)
    place = round_up(max(ends), WORD)
    longer = replace(image, segments=(*image.segments, (place, code)))
    return longer.patched(function.address, encode_branch(function.address, place))
