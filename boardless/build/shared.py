"""Copies of the compiled runtime and sanitizers in the user's cache, for the next project.

A step's record vouches for its output, so a copy that is stale, damaged or missing only costs
a compilation.
"""

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from boardless import tools

# GCC writes $PWD into the debug information, and no image may name another project's folder.
IN_NO_FOLDER = ("/usr/bin/env", "PWD=/proc/self/cwd")


def keep(files: Iterable[Path]) -> None:
    with contextlib.suppress(OSError):
        _folder().mkdir(exist_ok=True)
        for file in files:
            shutil.copyfile(file, _folder() / file.name)


def fetch(files: Iterable[Path]) -> None:
    with contextlib.suppress(OSError):
        for file in files:
            shutil.copyfile(_folder() / file.name, file)


def _folder() -> Path:
    return tools.cache() / "objects"
