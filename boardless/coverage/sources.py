"""Which source files count, where they are on this machine, and which of their lines count."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from boardless.diagnosis.places import LIBRARY_FILES
from boardless.project.project import Project
from boardless.util import paths

# Beside LIBRARY_FILES: toolchains, vendors' folders, inference engines and test frameworks.
_OTHERS_CODE = re.compile(
    r"""(?ix) ^/usr/(lib|include)/ | /arm-none-eabi/ | /< | /boardless/build/headers/
    | /firmware/(nn/kernels|calls|cpp)/ | /(system_stm32\w+|syscalls|sysmem)\.c$
    | /(drivers/(bsp|stm32\w+)|middlewares|third[-_]?party|tensorflow|edge-impulse-sdk)/
    | /x-cube-ai/(?!app/app_x-cube-ai\.) | /tflite-model/
    | /(cmsis[-_]?(nn|dsp|\d)|freertos(-kernel)?|mbed-os|zephyr/(arch|drivers|include|kernel|lib))/
    | /(unity(_fixture|_memory)?(_internals)?|cmock|cexception)\.[ch]$ | /mocks/ | _runner\.c$"""
)
_COMPILED = (".c", ".cc", ".cpp", ".cxx")
_ONLY_BRACES = re.compile(rb"\s*[{}][{};\s]*(//.*|/\*.*\*/\s*)?")
_MARKER = re.compile(rb"(?:LCOV|GCOVR?)_EXCL_(LINE|START|STOP)")


class Sources:
    """Those of one image. A pattern is the end of a file's path, or of one of its folders'."""

    def __init__(
        self, project: Project, image: Path, include: Sequence[str], exclude: Sequence[str]
    ) -> None:
        self._project, self._include, self._exclude = project, include, exclude
        self._roots = list(dict.fromkeys([project.root, *image.parents[:3]]))
        self._names: dict[str, str | None] = {}

    def name(self, path: str) -> str | None:
        """From the project's root, for the compiler's `path`. None for a file that is left out."""
        if path not in self._names:
            self._names[path] = self._name(path)
        return self._names[path]

    def files(self) -> set[Path]:
        """Those that have been asked for, and count."""
        return {self._project.root / name for name in self._names.values() if name}

    def neighbours(self) -> set[Path]:
        """The sources in their folders that would count. The linker may have dropped some whole."""
        folders = {file.parent for file in self.files() if file.suffix in _COMPILED}
        files = (file for folder in folders for file in folder.glob("*.c*"))
        return {file for file in files if file.suffix in _COMPILED and self._name(str(file))}

    def _name(self, path: str) -> str | None:
        root, file = self._project.root, self._find(path)
        name = str(file or path).removeprefix(f"{root}/")
        if _matches(name, self._exclude):
            return None
        if self._include:
            return name if _matches(name, self._include) else None
        if file and file.is_relative_to(self._project.build):
            return None
        if file and file.is_relative_to(paths.FIRMWARE / "nn") and root != paths.SHIPPED:
            return None  # the course's library, of which this project has no copy
        # The folders above a project say nothing of whose code it is.
        home = next((each for each in self._roots if file and file.is_relative_to(each)), None)
        inner = f"/{file.relative_to(home)}" if file and home else path
        is_system = path.startswith(("/usr/lib/", "/usr/include/"))
        is_others = is_system or LIBRARY_FILES.search(inner) or _OTHERS_CODE.search(inner)
        return None if is_others else name

    def _find(self, path: str) -> Path | None:
        """An image from another machine has its sources near it, or in the project."""
        if path.startswith("/") and os.path.isfile(path):  # noqa: PTH113
            return Path(path)
        parts = path.strip("/").split("/")
        ends = ("/".join(parts[first:]) for first in range(len(parts)))
        files = (root / end for end in ends for root in self._roots)
        return next(filter(os.path.isfile, files), None)


def uncounted_lines(file: Path) -> set[int]:
    """Those with nothing but braces, and those that lcov's markers leave out."""
    lines, is_excluded = set(), False
    for number, text in enumerate(file.read_bytes().splitlines(), start=1):
        markers = _MARKER.findall(text)
        is_excluded = (is_excluded or b"START" in markers) and b"STOP" not in markers
        if is_excluded or b"LINE" in markers or _ONLY_BRACES.fullmatch(text):
            lines.add(number)
    return lines


def _matches(name: str, patterns: Sequence[str]) -> bool:
    plain = (each.replace("\\", "/").removeprefix("./").strip("/") for each in patterns)
    return any(fnmatchcase(f"/{name}/", f"*/{each}/*") for each in plain)
