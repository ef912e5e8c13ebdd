"""C numbers and pointers, and how a Python value of each becomes bytes and back."""

import operator
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

POINTER_BYTES = 4


class Misfit(ValueError):
    """A value is not one of its C type. The message begins with the value's label."""


class Memory(Protocol):
    def address_for(self, pointer: "Pointer", value: Any, label: str) -> int:
        """Where a pointer with this value points. An array is given a place first."""


class Type:
    """By itself, one that has no values: void, a function, or a struct that is only declared."""

    size, alignment = 0, 1
    has_pointers = False
    dtype: np.dtype[Any] | None = None  # of a NumPy array of such values

    def __init__(self, name: str) -> None:
        self.name = name

    def pack(self, value: Any, label: str, memory: Memory) -> bytes:
        raise Misfit(f"{label} has the type {self.name}, which cannot be given a value")

    def unpack(self, data: bytes) -> Any:
        return None

    def leaves(self, data: bytes, label: str) -> "Iterator[tuple[str, Type, Any]]":
        """Each number and pointer in it, with its label. Padding is none."""
        yield label, self, self.unpack(data)


VOID, FUNCTION = Type("void"), Type("function")


class Integer(Type):
    dtype: np.dtype[Any]

    def __init__(self, name: str, size: int, is_signed: bool) -> None:
        self.name, self.size, self.alignment, self.is_signed = name, size, size, is_signed
        self.dtype = np.dtype(f"<{'i' if is_signed else 'u'}{size}")
        self.values = bit_range(8 * size, is_signed)

    def number(self, value: Any, label: str) -> int:
        if self.size == 1 and isinstance(value, str | bytes) and len(value) == 1:
            value = ord(value)
        try:
            number = int(value) if isinstance(value, np.bool_) else operator.index(value)
        except TypeError:
            raise Misfit(f"{label} must be an integer, and is {shown(value)}") from None
        require_range(number, self.values, label)
        return number

    def pack(self, value: Any, label: str, memory: Memory) -> bytes:
        return self.number(value, label).to_bytes(self.size, "little", signed=self.is_signed)

    def unpack(self, data: bytes) -> Any:
        return self.value_of(int.from_bytes(data, "little", signed=self.is_signed))

    def value_of(self, number: int) -> Any:
        return number


class Boolean(Integer):
    def __init__(self) -> None:
        super().__init__("bool", 1, is_signed=False)
        self.dtype, self.values = np.dtype(bool), range(2)

    def value_of(self, number: int) -> bool:
        return bool(number)


class Enumerator(int):
    """A value of a C enum: an int that has a name."""

    name = ""

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


class Enum(Integer):
    def __init__(self, name: str, size: int, members: Mapping[str, int]) -> None:
        super().__init__(name, size, is_signed=min(members.values(), default=0) < 0)
        self.members = members
        self._names = {number: member for member, number in reversed(list(members.items()))}

    def number(self, value: Any, label: str) -> int:
        if not isinstance(value, str):
            return super().number(value, label)
        if value not in self.members:
            raise Misfit(f"{label} must be one of {', '.join(self.members)}, and is {value!r}")
        return self.members[value]

    def value_of(self, number: int) -> int:
        if number not in self._names:
            return number
        member = Enumerator(number)
        member.name = self._names[number]
        return member


class Float(Type):
    dtype: np.dtype[Any]

    def __init__(self, name: str, size: int) -> None:
        self.name, self.size, self.alignment = name, size, size
        self.dtype = np.dtype(f"<f{size}")
        self._format = struct.Struct(f"<{self.dtype.char}")

    def pack(self, value: Any, label: str, memory: Memory) -> bytes:
        if not isinstance(value, float | int | np.floating | np.integer):
            raise Misfit(f"{label} must be a number, and is {shown(value)}")
        try:
            return self._format.pack(value)
        except (OverflowError, struct.error):
            raise Misfit(f"{label} is {value}, which is too large for a {self.name}") from None

    def unpack(self, data: bytes) -> Any:
        return self.dtype.type(self._format.unpack(data)[0])


class Pointer(Type):
    size = alignment = POINTER_BYTES
    has_pointers = True
    dtype = np.dtype("<u4")

    def __init__(self, find_target: Callable[[], Type], is_to_const: bool = False) -> None:
        """The target is found at its first use, since a struct may point to itself."""
        self.name, self._find_target, self.is_to_const = "pointer", find_target, is_to_const

    @cached_property
    def target(self) -> Type:
        return self._find_target()

    @property
    def is_string(self) -> bool:
        return self.target.name == "char"

    def pack(self, value: Any, label: str, memory: Memory) -> bytes:
        return memory.address_for(self, value, label).to_bytes(POINTER_BYTES, "little")

    def unpack(self, data: bytes) -> int:
        return int.from_bytes(data, "little")


@dataclass(frozen=True, eq=False)
class Prototype:
    text: str
    result: Type
    parameters: dict[str, Type] = field(default_factory=dict)
    is_variadic: bool = False


def bit_range(bits: int, is_signed: bool) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1) if is_signed else range(1 << bits)


def require_range(number: int, values: range, label: str) -> None:
    if not values.start <= number < values.stop:
        raise Misfit(f"{label} must be from {values.start} to {values.stop - 1}, and is {number}")


def shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}"
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"


BYTE = Integer("uint8_t", 1, is_signed=False)


def is_output(kind: Type) -> bool:
    return isinstance(kind, Pointer) and not kind.is_to_const
