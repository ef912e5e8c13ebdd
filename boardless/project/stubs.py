"""Stubs as the user states them: NAME, or NAME=VALUE."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from boardless.util.errors import InputError

Stubs = Mapping[Any, Any] | Iterable[str] | str


class Stub(NamedTuple):
    name: str
    value: int | float | str | None = None  # a str names a value of an enum

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


def parse_stub(text: str) -> Stub:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not name or not name.isprintable():
        raise InputError(f"A stub is NAME or NAME=VALUE, such as HAL_Delay, and not {text!r}.")
    if not has_value:
        return Stub(name)
    value = {"true": "1", "false": "0", "null": "0"}.get(value.lower(), value)
    with contextlib.suppress(ValueError):
        return Stub(name, int(value, 0))
    with contextlib.suppress(ValueError):
        return Stub(name, float(value))
    if not value.isidentifier():
        raise InputError(f"The stub {name} must return a number or an enum's name, not {value!r}.")
    return Stub(name, value)


def parse_stubs(given: Stubs) -> tuple[Stub, ...]:
    """From a text, a list of them, or values by name or address. The last for a name counts."""
    if isinstance(given, Mapping):
        given = [str(Stub(k if isinstance(k, str) else hex(k), v)) for k, v in given.items()]
    stubs = map(parse_stub, [given] if isinstance(given, str) else given)
    return tuple({stub.name: stub for stub in stubs}.values())


def stub_texts(given: Stubs) -> tuple[str, ...]:
    return tuple(map(str, parse_stubs(given)))
