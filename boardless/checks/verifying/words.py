"""Text as words, marks and numbers, whatever its spacing."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from boardless.checks.verifying.formats import Formats
from boardless.data.tolerance import Precision
from boardless.runs.chip import Chip
from boardless.runs.targets.emulated import EmulatedTarget
from boardless.runs.targets.precisions import Precisions
from boardless.values import is_request, printed_type

ANY = "{*}"  # in an expected text, a field that varies
_INVISIBLE = re.compile(r"[\0\ufeff]|\x1b\[[0-9;]*[A-Za-z]")  # the last is a terminal's colour code
_WORD = re.compile(
    r"""\{\*\} | [0-9]+(?:\.[0-9]+){2,} | [-+]?[0-9]{300,}(?![0-9]|\.[0-9])  # a version or a dump
    | (?P<whole> 0[xX][0-9a-fA-F]{1,16} | [-+]?[0-9]+(?![0-9]|\.[0-9]|[eE][-+][0-9]|[eE][0-9]\b) )
    | (?P<real> [-+]?(?:[0-9]+|(?<![\w.])(?=\.[0-9])) (?:\.(?P<decimals>[0-9]+))?
                (?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?
              | [-+]?(?:nan|NAN|NaN|inf|INF)\b )
    | [^\W\d]+ | \S""",
    re.VERBOSE,
)
_RUN_TOGETHER = re.compile(r"[0-9]+(?:\.[0-9]+){2,}")
_RUNTIME_LINES = ("[firmware started]", "[firmware finished]")  # seen in a .bin or .hex of ours
_LINE = re.compile(rb"[^\r\n]+")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    number: int | float | None
    step: float  # what its last digit is worth; 0 for a whole number or an exact one
    line: str
    column: int
    start: int  # of its line: the number of the line in a file, or of the byte in the output
    dtype: Precision | None = None  # of a named value, which is exact

    @property
    def is_nan(self) -> bool:
        return isinstance(self.number, float) and math.isnan(self.number)

    @property
    def is_in_name(self) -> bool:
        """As the 1 of z1."""
        before = self.line[self.column - 1 : self.column]
        return isinstance(self.number, int) and (before.isalpha() or before == "_")

    @property
    def is_run_together(self) -> bool:
        """As 0.501.25 is, from `%.2f` with nothing between the numbers."""
        if self.number is not None or not _RUN_TOGETHER.fullmatch(self.text):
            return False
        _, *middle, last = self.text.split(".")
        return all(len(part) > len(last) for part in middle)

    def excerpt(self) -> str:
        first = max(0, self.column - 80)
        return self.line[first : self.column + 80].strip()


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text).replace("\u2212", "-")


def split(line: str, start: int) -> Iterator[Word]:
    line = visible(line)
    for found in _WORD.finditer(line):
        text, step = found[0], 0.0
        number: int | float | None = None
        if found["whole"]:
            number = int(text, 16 if "x" in text.lower() else 10)
        elif found["real"]:
            number = float(text)
            decimals, exponent = found["decimals"] or "", found["exponent"] or "0"
            if decimals or exponent[0] in "+-":  # printf gives every exponent a sign
                step = float(f"1e{int(exponent) - len(decimals)}")
        yield Word(text, number, step, line, found.start(), start)


def is_runtime_line(line: str) -> bool:
    return is_request(line) or line in _RUNTIME_LINES


def printed_words(chip: Chip) -> Iterator[Word]:
    """All that it has printed and will print. The chip runs only as far as these are taken."""
    output, done, formats = chip.console.output, 0, Formats(chip.launch.image)
    for reached in _progress(chip):
        while (found := _LINE.search(output, done)) and found.start() <= reached:
            line, done = found[0].decode(errors="replace"), found.end()
            if not is_runtime_line(line):
                yield from _with_true_steps(line, found.start(), formats, _precisions(chip))


def _precisions(chip: Chip) -> Precisions:
    target = chip.console.target
    return target.precisions if isinstance(target, EmulatedTarget) else {}


def _with_true_steps(
    line: str, start: int, formats: Formats, precisions: Precisions
) -> Iterator[Word]:
    """Named values and `%g` drop their last zeros, so they say more than their digits show."""
    dtype = printed_type(line)
    for word in split(line, start):
        if word.number is None or "x" in word.text.lower() or not abs(word.number) < math.inf:
            yield word
        elif dtype is not None:
            yield replace(word, step=0, dtype=dtype)
        elif formats:
            step = formats.step_of(word.text, word.line, word.column, precisions)
            yield word if step is None else replace(word, step=step)
        else:
            yield word


def printed_line(chip: Chip, word: Word) -> bytes:
    found = _LINE.match(chip.console.output, word.start)
    return found[0] if found else b""


def offset_of(chip: Chip, word: Word) -> int:
    """Of a printed word's first byte."""
    line, column = printed_line(chip, word).decode(errors="surrogateescape"), word.column
    for invisible in _INVISIBLE.finditer(line):
        column += len(invisible[0]) if invisible.start() <= column else 0
    return word.start + len(line[:column].encode(errors="surrogateescape"))


def _progress(chip: Chip) -> Iterator[int]:
    """Where each line starts, as it is read; at last, where the output ends."""
    yield from (line.offset for line in chip.last_lines())
    yield len(chip.console.output)
