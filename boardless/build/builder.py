"""Brings images up to date."""

import contextlib
import fcntl
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from boardless import tools
from boardless.build import flags
from boardless.build.commands import Commands
from boardless.build.flags import Variant
from boardless.build.folder import COMMANDS, BuildFolder, output_folder
from boardless.build.models import with_models
from boardless.build.plan import Plan
from boardless.build.programs import Program
from boardless.build.spelling import compile_as_on_windows
from boardless.build.standalone_plan import StandalonePlan
from boardless.build.steps import OBJECTS, Step, Steps
from boardless.build.units import choose_units
from boardless.hardware.board import Board
from boardless.project.project import Project
from boardless.util.errors import FirmwareError, InputError
from boardless.util.text import note_once


def build(
    project: Project,
    board: Board,
    programs: Sequence[Program],
    variants: Sequence[Variant],
    files_read: set[str],
) -> dict[Program, set[str]]:
    """Build what is stale, and return the files that each program is made from.

    `files_read` gets those even if the build fails. Warnings go to stderr; errors are raised.
    """
    for program in programs:
        if program.command:
            _run_own_command(project, board, program)
    if not (compiled := [program for program in programs if program.sources]):
        return {}
    if any(program.has_cpp for program in compiled):
        tools.cpp_library()
    plan = Plan(project, board)
    with _locked(BuildFolder(project, OBJECTS).file("lock")):
        # With TFLite Micro, such a project takes minutes.
        steps = Steps(project, shows_progress=any(each.standalone for each in compiled))
        try:
            builds = [
                _Build(plan, steps, with_models(project, board, each, steps.contents), variants)
                for each in compiled
            ]
            steps.run(step for each in builds for step in each.own_steps)
        finally:
            owns = (each.standalone for each in compiled if each.standalone)
            files_read.update(str(file) for own in owns for file in own.settings_files)
            files_read.update(*(result.read for result in steps.results.values()))
        steps.contents.save()
        _record_commands(project, [step for each in builds for step in each.listed])
        for each in builds:
            each.report()
    return {program: each.files_read() for program, each in zip(compiled, builds, strict=True)}


class _Build:
    """One program's part of a build."""

    def __init__(
        self, plan: Plan, steps: Steps, program: Program, variants: Sequence[Variant]
    ) -> None:
        variants = [variant for variant in variants if program.has_build(variant)] or ["release"]
        if program.standalone:
            plan = StandalonePlan(plan.project, plan.board, program, program.standalone)
            compile_as_on_windows(plan, steps, program, program.standalone, variants)
        self._plan, self._steps, self._program = plan, steps, program
        units = choose_units(plan, steps, program, variants)
        self._sources, self._notes = units.sources, units.notes
        objects = {
            variant: [
                plan.compile(program, s, variant, units.weak.get(s, ())) for s in units.sources
            ]
            for variant in variants
        }
        self.listed = [*objects.get("release", [])]  # for editors
        if not program.standalone:
            self.listed += plan.runtime_objects(flags.machine(program.options))
        self._objects = [step.output for step in objects[variants[0]]]
        linked = replace(
            program, sources=tuple(s for s in program.sources if s not in units.others)
        )
        self._by_variant = {v: [*o, *plan.link(linked, v, o)] for v, o in objects.items()}
        self.own_steps = [step for each in self._by_variant.values() for step in each]

    def files_read(self) -> set[str]:
        return {file for step in self.own_steps for file in self._steps.results[step].read}

    def report(self) -> None:
        for note in self._notes:
            note_once(note)
        # A project that builds with its own options is not wrong for failing to with ours.
        needed = self._by_variant.get("release", []) if self._program.standalone else self.own_steps
        results = [self._steps.results[step] for step in needed]
        others = [self._steps.results[step] for step in set(self.own_steps) - set(needed)]
        failed = [result for result in others if not result.worked]
        if failed or any(result.messages or not result.worked for result in results):
            from boardless.build import problems  # which a build with nothing to say need not load

            problems.report(self._plan, self._program, self._sources, self._objects, results)
            if failed:
                note_once(problems.why_unchecked(self._program, failed))


@contextlib.contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Not with filelock, whose import is a tenth of a build that has nothing to do."""
    with file.open("a") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def _run_own_command(project: Project, board: Board, program: Program) -> None:
    # Not in build/, which the command may remove.
    lock = _locked(tools.cache() / f"{zlib.crc32(os.fsencode(project.root)):08x}.lock")
    with lock, Commands(project.root) as commands:
        worked, said = commands.run(["sh", "-c", program.command])
    if not worked:
        from boardless.build import problems

        said = problems.shortened(said, output_folder(project, board, program.name))
        raise FirmwareError(f"The build command `{program.command}` failed:\n{said}")
    if program.image and not program.image.is_file():
        raise InputError(f"`{program.command}` worked, but did not make {program.image}.")


def _record_commands(project: Project, compiles: Sequence[Step]) -> None:
    """Add to compile_commands.json, so that building one lesson does not drop the others."""
    file = BuildFolder(project, OBJECTS).file(COMMANDS)
    try:
        before = json.loads(file.read_text())
    except (OSError, ValueError):
        before = []
    entries = {entry["file"]: entry for entry in before}
    for step in compiles:
        arguments = list(step.command[: step.command.index("-MD")])
        source = step.inputs[0]
        entries[source] = {"directory": str(project.root), "file": source, "arguments": arguments}
    if (after := list(entries.values())) != before:
        file.write_text(json.dumps(after, indent=1))
    # Editors look in build/. A file that CMake put there stays.
    with contextlib.suppress(OSError):
        (project.build / COMMANDS).symlink_to(Path(OBJECTS, COMMANDS))
