"""`watch`: on each save, rebuild and rerun what it affects."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import watchfiles

from boardless.bench import Bench
from boardless.build.programs import IMAGE_SUFFIXES
from boardless.build.workspace import programs_used
from boardless.frontends.shards import CODE
from boardless.project.project import Project
from boardless.util.errors import BoardlessError
from boardless.util.reads import files_opened
from boardless.util.text import printable

# A file of these kinds may matter before anything has read it, or be read where we cannot see.
MODELS = (".keras", ".h5", ".hdf5", ".onnx")
DATA = (".txt", ".csv", ".tsv", ".npy", ".npz", ".wav", ".png", ".jpg", ".jpeg", ".bmp")
WATCHED = (*CODE, *MODELS, *DATA, *IMAGE_SUFFIXES, ".a", "makefile")
QUIET_MS = 10  # an editor's save is several events; this long without one ends it


class Saves:
    """The changes in a project, in some other places, and of any file that a run has read."""

    def __init__(self, project: Project, also: Sequence[Path]) -> None:
        self._project = project
        self._trees = {project.root, *(path for path in also if path.is_dir())}
        self._folders: set[Path] = set()  # outside the trees, of which only some files matter
        self._followed: set[Path] = set()
        self._outputs: set[Path] = set()
        self._ordinary = watchfiles.DefaultFilter()
        self._filled: set[Path] = set()  # folders that have held a watched file, at any depth
        for tree in self._trees:
            self._look_into(tree)
        self._watchers: list[Iterator[set[tuple[watchfiles.Change, str]]]] = []
        self._start(self._trees, watch_filter=self._matters, step=QUIET_MS, rust_timeout=100)
        self.follow({path for path in also if not path.is_dir()}, set())

    def follow(self, read: set[Path], written: set[Path]) -> None:
        """What a run writes itself must not start another."""
        self._outputs = {file.resolve() for file in written}
        # A link under its own name too, as it may be turned to another file.
        new = {name for file in read - self._followed for name in (file, file.resolve())}
        self._followed |= new
        folders = {file.parent.resolve() for file in new if file.is_file()} - self._folders
        if outside := {f for f in folders if not any(map(f.is_relative_to, self._trees))}:
            self._folders |= outside
            self._start(
                outside, watch_filter=self._is_followed, recursive=False, step=1, rust_timeout=1
            )

    def __iter__(self) -> Iterator[set[Path]]:
        """An empty set at once, and then the files of each save."""
        yield set()
        while True:
            if changed := {Path(path) for watcher in self._watchers for _, path in next(watcher)}:
                yield changed

    def _start(self, folders: set[Path], **options: Any) -> None:
        watcher = watchfiles.watch(
            *folders, yield_on_timeout=True, ignore_permission_denied=True, **options
        )
        next(watcher)  # it has begun only now
        self._watchers.append(watcher)

    def _is_followed(self, change: watchfiles.Change, name: str) -> bool:
        return Path(name) in self._followed and Path(name) not in self._outputs

    def _matters(self, change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        if path.is_relative_to(self._project.build) or path in self._outputs:
            return False
        if path in self._followed:
            return True
        if not self._ordinary(change, name):
            return False
        if name.lower().endswith(WATCHED):
            self._filled.update(path.parents)
            return True
        if change == watchfiles.Change.modified:
            return False
        # A folder that is moved has one event, and its files have none.
        if change == watchfiles.Change.added:
            self._look_into(path)
        return path in self._filled or any(file.is_relative_to(path) for file in self._followed)

    def _look_into(self, top: Path) -> None:
        """Note its filled folders now: once one has gone, nothing tells what it held."""
        for parent, folders, names in os.walk(top):
            here = Path(parent)
            folders[:] = [name for name in folders if not self._is_skipped(here / name)]
            watched = (here / name for name in names if name.lower().endswith(WATCHED))
            if any(file not in self._outputs for file in watched):
                self._filled.update((here, *here.parents))

    def _is_skipped(self, folder: Path) -> bool:
        return folder == self._project.build or folder.name in self._ordinary.ignore_dirs


def watch(
    bench: Bench, rerun: Callable[[Bench, set[Path]], object], also: Sequence[Path] = ()
) -> None:
    """Call `rerun` now and after each save, whatever goes wrong in it."""
    project = bench.workspace.project
    saves = Saves(project, [path.resolve() for path in also])
    waiting: set[Path] = set()  # saves are kept until the settings can be read
    for changed in saves:
        began = time.monotonic()
        names = ", ".join(sorted(path.name for path in changed))
        print(printable(f"\n--- {names or 'Starting'}"), flush=True)
        waiting |= changed
        with files_opened() as opened, programs_used() as uses:
            try:
                if any(path.suffix == ".toml" for path in waiting):  # the settings, or a board
                    bench = bench.using()
                saved, waiting = waiting, set()
                rerun(bench, saved)
            except (BoardlessError, OSError) as error:
                print(printable(str(error)), file=sys.stderr, flush=True)
        workspaces = {use.workspace for use in uses}
        compiled = {each.project.root / file for each in workspaces for file in each.files_read}
        compiled |= {use.program.image for use in uses if use.program.image}
        saves.follow(opened.read | compiled, opened.written)
        print(f"--- {time.monotonic() - began:.2f} s; watching (Ctrl-C ends)", flush=True)
