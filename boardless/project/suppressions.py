"""Findings that the user has chosen to let pass, each written KIND:PLACE."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from boardless.util.errors import InputError

KINDS = (
    *("out-of-bounds", "overlap", "use-after-free", "bad-free", "uninitialised"),
    *("signed-overflow", "shift", "float-to-int", "division", "unaligned"),
)


@dataclass(frozen=True)
class Suppression:
    kind: str
    place: str  # a function, a file or FILE:LINE, in which * stands for any text

    def __str__(self) -> str:
        return f"{self.kind}:{self.place}"

    def covers(self, kind: str, function: str, file: str, line: int) -> bool:
        if kind != self.kind:
            return False
        path = "/" + os.path.normpath(file.replace("\\", "/"))
        pattern = "*/" + os.path.normpath(self.place.replace("\\", "/")).lstrip("/")
        in_file = fnmatchcase(path, pattern) or fnmatchcase(f"{path}:{line}", pattern)
        return (in_file and line > 0) or fnmatchcase(function, self.place)


class Suppressions:
    """Those of one boot, and which of them it has needed."""

    def __init__(
        self, texts: Iterable[str] = (), is_vendors: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.is_vendors = is_vendors  # of a file's path
        self._all = [parse_suppression(text) for text in texts]
        self._used: dict[str, None] = {}

    def let_pass(self, kind: str, function: str, file: str, line: int) -> bool:
        found = next((each for each in self._all if each.covers(kind, function, file, line)), None)
        if found:
            self._used[f"Suppressed {found}: a finding in {function or 'the code'}."] = None
        return found is not None

    @property
    def are_any(self) -> bool:
        return bool(self._all)

    @property
    def notes(self) -> list[str]:
        return list(self._used)


def parse_suppression(text: str) -> Suppression:
    kind, _, place = (part.strip() for part in text.partition(":"))
    kind = kind.lower().replace("uninitialized", "uninitialised")
    if kind not in KINDS or not place:
        raise InputError(
            f"A suppression is KIND:PLACE, such as shift:vendor/*.c, and not {text!r}. The place "
            f"is a function, a file or FILE:LINE. The kinds: {', '.join(KINDS)}."
        )
    return Suppression(kind, place)
