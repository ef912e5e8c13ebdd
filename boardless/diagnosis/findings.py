"""Puts what the sanitizer has found into words. The record is firmware/sanitizer/report.c's."""

import struct
from dataclasses import dataclass
from enum import IntEnum, auto

from boardless.diagnosis import objects
from boardless.diagnosis.ending import unnamed
from boardless.diagnosis.objects import Shadow, byte_count
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware.cortex_m import signed

FLOAT_TYPE = 1  # the kind in GCC's description of a type
RECORD_TYPES = 12  # bytes into its record: the types follow the file, the line and the column


class Kind(IntEnum):
    BAD_READ = 1
    BAD_WRITE = auto()
    UNWRITTEN_READ = auto()
    BAD_FREE = auto()
    UNSET_LOCAL = auto()
    OVERLAP = auto()
    BAD_ROUNDING = auto()
    BAD_INDEX = auto()
    BAD_DIVISION = auto()
    BAD_SUM = auto()
    BAD_DIFFERENCE = auto()
    BAD_PRODUCT = auto()
    BAD_NEGATION = auto()
    BAD_SHIFT = auto()
    BAD_CONVERSION = auto()


OPERATORS = {
    Kind.BAD_DIVISION: "/",
    Kind.BAD_SUM: "+",
    Kind.BAD_DIFFERENCE: "-",
    Kind.BAD_PRODUCT: "*",
}


@dataclass(frozen=True)
class Finding:
    kind: str  # as in a suppression
    headline: str
    detail: str = ""
    stray_address: int | None = None  # as in `Ending`


def describe(snapshot: Snapshot, kind: Kind, details: list[int]) -> Finding:
    if kind == Kind.UNSET_LOCAL:
        advice = "Give the variable a first value where it is declared."
        return Finding("uninitialised", "comparison with an uninitialised local variable", advice)
    if kind == Kind.BAD_FREE:
        return _bad_free(Shadow(snapshot), details[0])
    if kind == Kind.OVERLAP:
        return _overlap(Shadow(snapshot), *details)
    if kind == Kind.BAD_ROUNDING:
        (number,) = struct.unpack("<d", snapshot.read(details[0], 8))
        return _bad_conversion(number, "'long'" if details[1] == 4 else "'long long'")
    if kind in (Kind.BAD_READ, Kind.BAD_WRITE, Kind.UNWRITTEN_READ):
        return _bad_access(Shadow(snapshot), kind, *details)
    return _bad_arithmetic(snapshot, kind, *details)


def _bad_access(shadow: Shadow, kind: Kind, bad: int, start: int, size: int) -> Finding:
    access = f"{'write' if kind == Kind.BAD_WRITE else 'read'} of {byte_count(size)}"
    found, mark = shadow.object_at(bad), shadow.mark(bad)
    verb = "is at" if bad == start else "reaches"
    place = f"{bad:#010x}, {found.relation(bad)}" if found else unnamed(bad)
    detail, stray = f"It {verb} {place}.", None if found else bad
    if kind == Kind.UNWRITTEN_READ:
        advice = "malloc does not clear a block: use calloc, or write each element first."
        return Finding("uninitialised", f"uninitialised {access}", f"{detail}\n{advice}", stray)
    if mark == objects.FREED:
        return Finding("use-after-free", f"use after free: {access}", detail, stray)
    if mark == objects.OUT_OF_SCOPE:
        return Finding("use-after-free", f"use after the end of its block: {access}", detail, stray)
    return Finding("out-of-bounds", f"out-of-bounds {access}", detail, stray)


def _bad_free(shadow: Shadow, pointer: int) -> Finding:
    found = shadow.object_at(pointer)
    if found and found.start == pointer and shadow.mark(pointer - 1) == objects.BLOCK_HEADER:
        return Finding("bad-free", "double free", f"It is {found.title}.")
    detail = f"It is {pointer:#010x}, which may have been freed long ago."
    if found and not found.distance(pointer):
        detail = f"It is {pointer:#010x}, {found.relation(pointer)}."
    return Finding("bad-free", "free of a pointer that malloc did not return", detail)


def _overlap(shadow: Shadow, target: int, source: int, size: int) -> Finding:
    def where(address: int) -> str:
        found = shadow.object_at(address)
        is_inside = found and not found.distance(address)
        return f"{address:#010x}" + (f", {found.relation(address)}" if found and is_inside else "")

    detail = f"It is from {where(source)},\nto {where(target)}.\nOnly memmove allows an overlap."
    return Finding("overlap", f"overlapping copy of {byte_count(size)}", detail)


def _bad_conversion(number: float, target: str) -> Finding:
    advice = "Clamp it before the conversion, not after."
    return Finding("float-to-int", f"the float {number:g} does not fit in {target}", advice)


def _bad_arithmetic(snapshot: Snapshot, kind: Kind, record: int, left: int, right: int) -> Finding:
    first_type, second_type = snapshot.words(record + RECORD_TYPES, 2)
    name = _type_name(snapshot, first_type)
    if kind == Kind.BAD_INDEX:
        index = _number(snapshot, second_type, left)
        return Finding("out-of-bounds", f"index {index} is out of bounds for {name}")
    one = _number(snapshot, first_type, left)
    if kind == Kind.BAD_CONVERSION:
        return _bad_conversion(one, _type_name(snapshot, second_type))
    if kind == Kind.BAD_SHIFT:
        count, bits = _number(snapshot, second_type, right), _integer_bits(snapshot, first_type)
        detail = f"{name} has {bits} bits, so a shift must be by 0 to {bits - 1}."
        return Finding("shift", f"shift of {one} by {count} is out of range", detail)
    if kind == Kind.BAD_NEGATION:
        expression = f"-({one})"
    else:
        other = _number(snapshot, first_type, right)
        if kind == Kind.BAD_DIVISION and other == 0:
            return Finding("division", "integer division by zero")
        expression = f"{one} {OPERATORS[kind]} {other}"
    return Finding(
        "signed-overflow",
        f"signed overflow: {expression} does not fit in {name}",
        "Compute it in a wider type, or in an unsigned one if it is meant to wrap.",
    )


# A type is described by two halfwords, its kind and its size, and then its name.
def _type_name(snapshot: Snapshot, description: int) -> str:
    return snapshot.text(description + 4)


def _integer_bits(snapshot: Snapshot, description: int) -> int:
    """An integer's size is 2 * log2(bits) + is_signed."""
    _kind, size = struct.unpack("<HH", snapshot.read(description, 4))
    return int(2 ** (size // 2))


def _number(snapshot: Snapshot, description: int, operand: int) -> int | float:
    """An operand of more than 32 bits is passed by address."""
    kind, size = struct.unpack("<HH", snapshot.read(description, 4))
    bits = size if kind == FLOAT_TYPE else _integer_bits(snapshot, description)
    data = snapshot.read(operand, 8) if bits > 32 else struct.pack("<I", operand)
    if kind == FLOAT_TYPE:
        return float(struct.unpack("<d" if bits > 32 else "<f", data)[0])
    number = int.from_bytes(data, "little")
    return signed(number, bits) if size % 2 else number
