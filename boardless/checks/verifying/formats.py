"""Finds the printf conversion that printed a number, from the format strings in the image.

Text alone cannot tell: `0.5` stands for 0.549 under `%.1f`, but for 0.500000 under `%g`.
"""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from boardless.image.image import Image
from boardless.runs.targets.precisions import Precisions, precision_stop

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

    def step_of(self, text: str, given: int | None) -> float | None:
        """What the last digit is worth if this printed `text`; None if it cannot have.

        `given` is the precision that printf was seen to use for it.
        """
        mantissa, _, exponent = text.lower().partition("e")
        decimals = mantissa.partition(".")[2]
        if self.kind == "g":
            precision = given if self.precision is None else self.precision
            if precision is None or decimals.endswith("0"):
                return None
            number, digits = Decimal(text), precision or 1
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
        self._times_read: Counter[float] = Counter()  # of each number that `%g` or `%e` printed
        has_g = any(_ANY_G.search(data) for _, data in image.segments)
        if has_g or precision_stop(image):  # the others show every digit
            strings = (found for _, data in image.segments for found in _STRING.findall(data))
            self._conversions = {each for text in strings for each in _conversions(text.decode())}

    def __bool__(self) -> bool:
        return bool(self._conversions)

    def step_of(self, text: str, line: str, column: int, precisions: Precisions) -> float | None:
        """By the conversion whose own text fits the line best; None if none can have printed it.

        Ask for each number once, in the order of the output: equal ones may differ in precision.
        """
        magnitude = abs(float(text))
        used = precisions.get(magnitude)
        given = used[min(self._times_read[magnitude], len(used) - 1)] if used else None
        end = column + len(text)
        before = line[max(0, column - LONGEST_FORMAT) : column].rstrip()
        after = line[end : end + LONGEST_FORMAT].lstrip()
        fits = [
            (len(each.before + each.after), step, each.kind)
            for each in self._conversions
            if before.endswith(each.before)
            and after.startswith(each.after)
            and (step := each.step_of(text, given)) is not None
        ]
        if not fits:
            return None
        _, step, kind = max(fits)
        if used and kind in "eg":
            self._times_read[magnitude] += 1
        return step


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
