"""Which suites a save affects, under `watch`."""

import functools
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from boardless.bench import Bench
from boardless.build.programs import Program, lesson_program
from boardless.build.workspace import TESTED, Use, Workspace, programs_used
from boardless.frontends.shards import reports_folder
from boardless.frontends.suite_files import find_suites
from boardless.frontends.suites import run_suites
from boardless.image.image import load_image
from boardless.project.project import SETTINGS_FILE, Lesson, Project
from boardless.util.reads import Opened, files_opened


class SuiteReads:
    """A Robot listener that notes what each suite builds, and what it or its reference reads."""

    def __init__(self) -> None:
        self.files: dict[Path, Opened] = {}
        self.uses: dict[Path, list[Use]] = {}
        self._reading = ExitStack()

    def start_suite(self, suite: Any, result: object) -> None:
        if suite.tests:
            self.files[suite.source] = self._reading.enter_context(files_opened())
            self.uses[suite.source] = self._reading.enter_context(programs_used())

    def end_suite(self, suite: Any, result: object) -> None:
        self._reading.close()
        if opened := self.files.get(suite.source):
            opened.read |= {file.resolve() for file in opened.read}


class OtherFirmware:
    """What a lesson's suite boots or builds, besides the images of that lesson."""

    def __init__(self, uses: list[Use]) -> None:
        paths = {path for use in uses for path in use.paths()}
        self.files = paths | {path.resolve() for path in paths}
        self.has_own_command = any(use.program.command for use in uses)  # which may read anything


class AffectedSuites:
    """Reruns the suites whose image has changed, or any file that they read or built from."""

    def __init__(self, lesson: str) -> None:
        self.lesson = lesson
        self._tested: dict[Lesson, int] = {}  # the images that each lesson last ran with
        self._sources: dict[Lesson, set[Path]] = {}  # all that those were built from
        self._others: dict[Lesson, OtherFirmware] = {}  # of the suites that use any
        self._pending: set[Path] = set()  # saves that a failed build kept from being tested
        self._reads = SuiteReads()
        self._everything = True

    def __call__(self, bench: Bench, changed: set[Path]) -> None:
        workspace, project = bench.workspace, bench.workspace.project
        self._pending |= changed
        suites = find_suites(project, self.lesson)
        lessons = {each.suite: each for each in project.lessons() if each.suite in suites}
        stale = self._maybe_stale(list(lessons.values()))
        programs = {x: lesson_program(project, x) for x in stale if not workspace.misfit(x)}
        with workspace.built(list(programs.values())):
            images = {each: _fingerprint(workspace, program) for each, program in programs.items()}
            unexplained = {path for path in self._pending if self._is_unexplained(project, path)}
            if unexplained:
                unexplained -= {(project.root / file).resolve() for file in workspace.files_read}
            chosen = [
                suite
                for suite in suites
                if self._everything
                or unexplained
                or self._affects(suite, lessons.get(suite), images)
            ]
            self._tested |= images
            self._pending, self._everything = set(), False
            try:
                if chosen:
                    run_suites(bench, chosen, reports_folder(project), listeners=[self._reads])
                else:
                    print("No image, reference or suite has changed.", flush=True)
            finally:  # after the verdict, which need not wait for this
                self._note_sources(workspace, programs)
                self._note_other_firmware(workspace, list(lessons.values()))

    def _maybe_stale(self, lessons: list[Lesson]) -> list[Lesson]:
        """An edit of a source affects what was built from it. Any other change may affect all."""
        stale = set()
        for path in self._pending:
            users = {each for each in lessons if path in self._sources.get(each, ())}
            if not users or not path.is_file() or path.is_symlink():
                return lessons
            stale |= users
        return [each for each in lessons if each in stale or each not in self._sources]

    def _note_sources(self, workspace: Workspace, programs: dict[Lesson, Program]) -> None:
        resolved = functools.cache(lambda file: (workspace.project.root / file).resolve())
        for lesson, program in programs.items():
            self._sources[lesson] = set(map(resolved, workspace.made_from.get(program, ())))

    def _note_other_firmware(self, workspace: Workspace, lessons: list[Lesson]) -> None:
        for lesson in lessons:
            if (uses := self._reads.uses.pop(lesson.suite, None)) is None:
                continue
            own = (lesson_program(workspace.project, lesson), workspace.board.name)
            self._others.pop(lesson, None)
            if others := [use for use in uses if (use.program, use.workspace.board.name) != own]:
                self._others[lesson] = OtherFirmware(others)

    def _is_known(self, path: Path) -> bool:
        """Whether it is a suite, or the last run of one has used it."""
        return (
            path in self._reads.files
            or any(path in opened.read for opened in self._reads.files.values())
            or any(path in sources for sources in self._sources.values())
            or any(path in other.files for other in self._others.values())
        )

    def _affects_other_firmware(self, lesson: Lesson, path: Path) -> bool:
        """A file or a folder that nothing has used so far may be a new part of it."""
        if not (other := self._others.get(lesson)):
            return False
        return other.has_own_command or path in other.files or not self._is_known(path)

    def _is_unexplained(self, project: Project, path: Path) -> bool:
        """Whether we cannot tell which suites it affects, as for a resource file or a setting."""
        if path in self._reads.files or any(_owns(each, path) for each in project.lessons()):
            return False
        if path.name == SETTINGS_FILE or path.is_relative_to(project.root / "robot_tests"):
            return True
        is_read = any(path in opened.read for opened in self._reads.files.values())
        return not is_read and path.suffix not in (".c", ".h")

    def _affects(self, suite: Path, lesson: Lesson | None, images: dict[Lesson, int]) -> bool:
        if not lesson:  # what such a suite boots is known only when it runs
            return bool(self._pending)
        read = self._reads.files.get(suite, Opened()).read
        is_rebuilt = lesson in images and images[lesson] != self._tested.get(lesson)
        return is_rebuilt or any(
            _owns(lesson, path) or path in read or self._affects_other_firmware(lesson, path)
            for path in self._pending
        )


def _fingerprint(workspace: Workspace, program: Program) -> int:
    files = (workspace.image_path(program, variant) for variant in TESTED)
    return hash(tuple(load_image(file).segments for file in files))


def _owns(lesson: Lesson, path: Path) -> bool:
    return path in (lesson.reference, lesson.suite) or path.is_relative_to(lesson.folder)
