"""Finds the printf conversion that printed a number, from the format strings in the image.

Text alone cannot tell: `0.5` stands for 0.549 under `%.1f`, but for 0.500000 under `%g`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal

from boardless.image.image import Image
from boardless.runs.targets.precisions import precision_stop

DEFAULT_PRECISION = 6
LONGEST_FORMAT = 400  # characters before a conversion that are looked at
_ANY_G = re.compile(rb"%[-+ 0]*[0-9*]*(?:\.[0-9]*)?[lL]?[gG][\t\n\r\x1b\x20-\x7e\x80-\xff]*\0")
_STRING = re.compile(rb"(?<![\t\n\r\x1b\x20-\x7e])[\t\n\r\x1b\x20-\x7e]{2,}(?=[\0\x80-\xff])")
_CONVERSION = re.compile(
    r"%(?P<flags>[-+ 0#]*)[0-9*]*(?:\.(?P<precision>\*|[0-9]{0,3}))?[hlLzjt]*(?P<kind>[a-zA-Z%])"
)


@dataclass(frozen=True, slots=True)
class Conversion:
    before: str  # the text that its format prints just before it, on the same line
    after: str  # and just after it
    kind: str
    precision: int | None  # None where an argument gives it

    def step_of(self, text: str, precisions: Collection[int] = ()) -> float | None:
        """What the last digit is worth if this printed `text`; None if it cannot have.

        `precisions` are those that an argument may have given.
        """
        if self.kind == "g" and self.precision is None:
            steps = (replace(self, precision=each).step_of(text) for each in sorted(precisions))
            return next((step for step in steps if step is not None), None)
        mantissa, _, exponent = text.lower().partition("e")
        decimals = mantissa.partition(".")[2]
        if self.kind == "g":
            if decimals.endswith("0"):
                return None
            number, digits = Decimal(text), self.precision or 1
            if f"{float(text):.{digits}g}" != text.lower().lstrip("+"):
                return None
            return float(f"1e{number.adjusted() + 1 - digits}") if number else 0
        if self.kind in "diu":
            return None if decimals or exponent else 0
        if self.kind != ("e" if exponent else "f") or self.precision not in (None, len(decimals)):
            return None
        return float(f"1e{int(exponent or 0) - len(decimals)}") if decimals or exponent else 0


class Formats:
    def __init__(self, image: Image) -> None:
        self._conversions: set[Conversion] = set()
        has_g = any(_ANY_G.search(data) for _, data in image.segments)
        if has_g or precision_stop(image):  # the others show every digit
            strings = (found for _, data in image.segments for found in _STRING.findall(data))
            self._conversions = {each for text in strings for each in _conversions(text.decode())}

    def __bool__(self) -> bool:
        return bool(self._conversions)

    def step_of(
        self, text: str, line: str, column: int, precisions: Collection[int]
    ) -> float | None:
        """By the conversion whose own text fits the line best; None if none can have printed it."""
        end = column + len(text)
        before = line[max(0, column - LONGEST_FORMAT) : column].rstrip()
        after = line[end : end + LONGEST_FORMAT].lstrip()
        fits = [
            (len(each.before + each.after), step)
            for each in self._conversions
            if before.endswith(each.before)
            and after.startswith(each.after)
            and (step := each.step_of(text, precisions)) is not None
        ]
        return max(fits)[1] if fits else None


def _conversions(text: str) -> list[Conversion]:
    conversions = []
    for line in re.split(r"[\r\n]|\x1b\[[0-9;]*[A-Za-z]", text):
        literals = _CONVERSION.split(line)[:: _CONVERSION.groups + 1]
        for number, found in enumerate(_CONVERSION.finditer(line)):
            written, kind = found["precision"], found["kind"].lower()
            if kind == "g" and "#" in found["flags"]:  # it keeps its zeros
                continue
            precision = DEFAULT_PRECISION if written is None else None
            if written not in (None, "*"):
                precision = int(written or 0)
            before, after = (each.strip() for each in literals[number : number + 2])
            conversions.append(Conversion(before, after, kind, precision))
    return conversions
