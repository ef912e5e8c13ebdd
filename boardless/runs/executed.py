"""The folder in which boots list the code that they run, for coverage.

Each image has a subfolder, with a copy of it and a file for each boot. So any number of threads
and processes can share the folder, and an image may be built anew before the report is made.
"""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from boardless.image.image import Image
from boardless.util.errors import InputError
from boardless.util.temporary import swept_prefix

_IMAGE, _ORIGIN = "image.elf", "origin"
_BOOT, _STUBS, _DOUBT = ".executed", ".stubs", ".doubt"


@dataclass(frozen=True)
class Executed:
    """What all the boots of one image have run."""

    image: Path  # a copy
    origin: Path
    code: set[range]


def new_folder() -> str:
    """One that lasts as long as this process."""
    return tempfile.mkdtemp(prefix=swept_prefix("coverage"))


def file_for_boot(folder: str, image: Image, stubs: Sequence[str] = ()) -> Path:
    """For `Boot.executed`. What runs in place of a function in `stubs` does not count."""
    contents = image.path.read_bytes()
    if b".debug_line" not in contents:
        raise InputError(
            f"Coverage needs debug information, and {image.path.name} has none. "
            "Give an .elf file that was compiled with -g, and is not stripped."
        )
    home = Path(folder, hashlib.sha256(contents).hexdigest())
    try:
        home.mkdir()
    except FileExistsError:
        pass
    else:
        (home / _IMAGE).write_bytes(contents)
        (home / _ORIGIN).write_bytes(os.fsencode(image.path.absolute()))
    file = home / f"{uuid.uuid4().hex}{_BOOT}"
    if stubs:
        from boardless.calls.names import find_entries

        entries = (each for name in stubs for each in find_entries(image, name))
        file.with_suffix(_STUBS).write_text("".join(f"{e.address:x} {e.size:x}\n" for e in entries))
    return file


def note_doubt(folder: str, text: str) -> None:
    """Say that some code may have run that is not listed."""
    Path(folder, f"{uuid.uuid4().hex}{_DOUBT}").write_bytes(os.fsencode(text))


def doubts(folder: str) -> list[str]:
    return sorted({os.fsdecode(file.read_bytes()) for file in Path(folder).glob(f"*{_DOUBT}")})


def read_executed(folder: str) -> Iterator[Executed]:
    for origin in sorted(Path(folder).glob(f"*/{_ORIGIN}")):
        code: set[range] = set()
        for boot in origin.parent.glob(f"*{_BOOT}"):
            stubs = _spans(boot.with_suffix(_STUBS))
            code |= {each for each in _spans(boot) if not any(each.start in s for s in stubs)}
        yield Executed(origin.with_name(_IMAGE), Path(os.fsdecode(origin.read_bytes())), code)


def _spans(file: Path) -> set[range]:
    lines = file.read_text().splitlines() if file.is_file() else []
    pairs = ([int(word, 16) for word in line.split()] for line in lines)
    return {range(address, address + size) for address, size in pairs}
