"""Runs the commands of a build: each one only if what it read last time has changed."""

import contextlib
import functools
import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from boardless.build import shared
from boardless.build.commands import Commands, Ran
from boardless.build.contents import MISSING, Contents
from boardless.build.folder import BuildFolder
from boardless.project.project import Project
from boardless.util.progress import progress

OBJECTS = "objects"  # the folder of build/ for all that users need not see


@dataclass(frozen=True)
class Step:
    """One command and the file that it makes. Relative paths start at the project's root."""

    output: str  # under build/
    command: tuple[str, ...]
    inputs: tuple[str, ...]  # for a compiler, the source is the first
    depfiles: tuple[str, ...] = ()  # in which the command lists what else it read
    folders: tuple[str, ...] = ()  # that it searches, where a new file could be found first
    is_shared: bool = False  # it compiles Boardless's own code, which is alike for every project


class Result(NamedTuple):
    worked: bool
    messages: str = ""  # that the command printed, now or when it last ran
    read: Sequence[str] = ()
    ran: bool = False  # in this build


class Steps:
    """The steps of one build. The record of each is a small file in build/objects/."""

    def __init__(self, project: Project, shows_progress: bool = False) -> None:
        self._shows_progress = shows_progress
        self.results: dict[Step, Result] = {}
        self.folder = BuildFolder(project, OBJECTS)
        self.contents = Contents(project.root, self.folder.file("digests.json"))
        self._project = project

    def run(self, steps: Iterable[Step]) -> None:
        """In parallel, and each after those that make its inputs. A failure stops only those."""
        waiting = [step for step in dict.fromkeys(steps) if step not in self.results]
        stale: list[Step] = []
        while waiting:
            unmade = {step.output for step in waiting}
            failed = {step.output for step, result in self.results.items() if not result.worked}
            seen = set(stale)
            ready = [x for x in waiting if x not in seen and unmade.isdisjoint(x.inputs)]
            for step in ready:
                if not failed.isdisjoint(step.inputs):
                    self.results[step] = Result(worked=False)
                elif result := self._recall(step):
                    self.results[step] = result
                else:
                    stale.append(step)
            if not ready:  # so all that can run side by side has been found
                self._make(stale)
                stale = []
            waiting = [step for step in waiting if step not in self.results]

    def _recall(self, step: Step) -> Result | None:
        try:
            with open(f"{self.folder.path}/{_record_name(step)}", "rb") as record:  # noqa: PTH123
                fingerprint, messages, read, asked = json.loads(record.read())
        except (OSError, ValueError):
            return None
        is_fresh = fingerprint == self._fingerprint(step, read, asked)
        return Result(True, messages, read) if is_fresh else None

    def _fingerprint(self, step: Step, read: Sequence[str], asked: Sequence[str]) -> str:
        """Of the command, all that it read and made, and what it might now find instead."""
        contents = self.contents
        facts = [*step.command, *map(contents.digest, (step.output, *step.inputs, *read))]
        if not step.is_shared:  # debug information names the folder, which may have been copied
            facts.append(str(self._project.root))
        if step.folders:
            # An #include "..." looks beside the file that it stands in, too.
            headers = [file for file in read if file not in step.inputs]
            beside = (file.rpartition("/")[0] or "." for file in (step.inputs[0], *headers))
            wanted = (*headers, *asked)
            for folder in dict.fromkeys((*step.folders, *beside)):
                facts += contents.namesakes(folder, wanted)
        return _digest("\0".join(facts))

    def _make(self, steps: Sequence[Step]) -> None:
        root = self._project.root
        self._clear([file for step in steps for file in (step.output, *step.depfiles)])
        self.folder.claim(map(_record_name, steps))
        steps = [step for step in steps if not (step.is_shared and self._borrow(step))]
        words = [(*shared.IN_NO_FOLDER, *s.command) if s.is_shared else s.command for s in steps]
        began = time.time_ns()
        counted = progress(steps, "build step") if self._shows_progress else steps
        # Robot would hold the progress back.
        with Commands(root) as commands, contextlib.redirect_stderr(sys.__stderr__):
            for step, ran in zip(counted, commands.run_all(words), strict=True):
                self.results[step] = self._record(step, ran, began)
                if step.is_shared and ran.worked and not ran.messages:
                    shared.keep(self._files_of(step))

    def _borrow(self, step: Step) -> bool:
        """Whether another project has made the same output from the same files."""
        shared.fetch(self._files_of(step))
        self.contents.forget((step.output,))
        if result := self._recall(step):
            self.results[step] = result
        return bool(result)

    def _files_of(self, step: Step) -> tuple[Path, Path]:
        return self._project.root / step.output, self.folder.path / _record_name(step)

    def _clear(self, files: Sequence[str]) -> None:
        """Make room for these, if they are ours."""
        by_folder: dict[str, list[str]] = {}
        for file in files:
            _, folder, name = file.split("/", 2)
            by_folder.setdefault(folder, []).append(name)
        for folder, names in by_folder.items():
            BuildFolder(self._project, folder).claim(names)
        for file in files:
            (self._project.root / file).unlink(missing_ok=True)

    def _record(self, step: Step, ran: Ran, began_ns: int) -> Result:
        root = self._project.root
        listed = (file for depfile in step.depfiles for file in _take_list(root / depfile))
        # The assembler lists the source by its bare name, which another folder's file may have.
        listed = (file for file in listed if file != step.inputs[0].rpartition("/")[2])
        read = list(dict.fromkeys((*step.inputs, *(_locate(root, step, file) for file in listed))))
        self.contents.forget((step.output, *read))
        if ran.worked:
            asked = self._asked_about(read) if step.folders else []
            fingerprint = self._fingerprint(step, read, asked)
            # Of a file that was saved meanwhile, the command may have read the old text.
            if not any(self.contents.changed_since(file, began_ns) for file in read):
                record = json.dumps([fingerprint, ran.messages, read, asked])
                (self.folder.path / _record_name(step)).write_text(record)
        return Result(ran.worked, ran.messages, read, ran=True)

    def _asked_about(self, files: Sequence[str]) -> list[str]:
        """The names in __has_include, which the compiler does not list."""
        texts = (file for file in files if not file.endswith((".o", ".a")))
        root, digest = self._project.root, self.contents.digest
        return sorted({name for file in texts for name in _asked_in(root, file, digest(file))})


def _record_name(step: Step) -> str:
    return f"{_digest(step.output)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def _locate(root: Path, step: Step, file: str) -> str:
    """Older linkers list a script by the name it was asked for, wherever they found it."""
    places = (file, *(f"{folder}/{file}" for folder in step.folders))
    return next((place for place in places if (root / place).exists()), file)


def _take_list(depfile: Path) -> list[str]:
    """The prerequisites of the file's first rule. The file is deleted."""
    try:
        text = os.fsdecode(depfile.read_bytes())
    except FileNotFoundError:
        return []
    depfile.unlink()
    rule = re.split(r"(?<!\\)\n", text, maxsplit=1)[0].partition(":")[2]
    if depfile.suffix == ".ld":  # the linker gives one to a line, and escapes nothing
        return [line.removeprefix("  ") for line in rule.split(" \\\n") if line]
    words = re.findall(r"(?:\\[ \t]|[^ \t])+", rule.replace("\\\n", " "))
    return [re.sub(r"\\([ \t#])|\$(\$)", r"\1\2", word) for word in words]


@functools.lru_cache(maxsize=4096)  # every source of a HAL reads the same large headers
def _asked_in(root: Path, file: str, digest: str) -> list[str]:
    text = b"" if digest == MISSING else (root / file).read_bytes()
    return list(map(os.fsdecode, re.findall(rb'__has_include\s*\(\s*["<]([^">\n\0]+)', text)))
