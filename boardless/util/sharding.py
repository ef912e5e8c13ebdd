"""One CI job's part of a list: of the suites, or of a data set's rows."""

import re
from typing import NamedTuple

from boardless.util.errors import InputError


class Shard(NamedTuple):
    number: int  # from 1
    total: int

    def __str__(self) -> str:
        return f"shard {self.number} of {self.total}"

    @property
    def folder(self) -> str:
        return f"shard-{self.number}-of-{self.total}"

    @property
    def part(self) -> slice:
        """Every nth, so that data which is sorted by class gives each shard some of each."""
        return slice(self.number - 1, None, self.total)

    @property
    def unchecked(self) -> list[str]:
        """What a pass leaves open, if the firmware may have state."""
        state = f"any state that the inputs outside {self} would have left"
        return [state] if self.total > 1 else []

    def rows_of(self, count: int) -> slice:
        if count < self.total:
            raise InputError(f"There are {self.total} shards, and only {count} inputs.")
        return self.part


def parse_shard(text: str) -> Shard:
    found = re.fullmatch(r"(\d{1,4})\s*/\s*(\d{1,4})", text.strip())
    number, total = map(int, found.groups()) if found else (0, 0)
    if not 1 <= number <= total:
        raise InputError(f"--shard takes a part and a whole, such as 2/4, not {text!r}.")
    return Shard(number, total)
