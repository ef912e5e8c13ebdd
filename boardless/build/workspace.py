"""A project and a board: which programs there are, and their images."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from boardless.build.flags import Variant
from boardless.build.folder import BuildFolder, output_folder
from boardless.build.programs import (
    Program,
    configured_program,
    elf_path,
    firmware_program,
    lesson_program,
)
from boardless.hardware.board import DEFAULT, Board
from boardless.project.project import SETTINGS_FILE, Lesson, Project
from boardless.util.errors import InputError, Unsupported
from boardless.util.text import note_once

if TYPE_CHECKING:
    from boardless.image.image import Image

TESTED: tuple[Variant, ...] = ("release", "check")

_listeners: list[list["Use"]] = []


@dataclass(frozen=True)
class Use:
    """A program that was asked for, whether its build was needless, worked or failed."""

    workspace: "Workspace"
    program: Program
    files: set[str]  # that it is made from; relative ones start at the root

    def paths(self) -> set[Path]:
        if self.program.image:
            return {self.program.image}
        return {self.workspace.project.root / file for file in self.files}


@contextlib.contextmanager
def programs_used() -> Iterator[list[Use]]:
    """By the block, in any workspace. `files_opened` misses the sources of a cached build."""
    uses: list[Use] = []
    _listeners.append(uses)
    try:
        yield uses
    finally:
        _listeners.pop()


class Workspace:
    def __init__(self, project: Project, board: Board, is_board_stated: bool = True) -> None:
        """Unless the user has stated the board, each prebuilt image gets the one that it is for."""
        self.project, self.board, self.is_board_stated = project, board, is_board_stated
        self.files_read: set[str] = set()  # by its builds; relative ones start at the root
        self.made_from: dict[Program, set[str]] = {}  # of those, by each one's last good build
        self._fresh: set[tuple[Program, Variant]] = set()
        self._boards: dict[Program, tuple[Image, Board]] = {}  # for the last image of each

    def misfit(self, lesson: Lesson) -> str | None:
        """Why the lesson cannot run on this board."""
        board = self.board
        for memory, size_kb in (("flash", board.flash_kb), ("RAM", board.ram_kb)):
            if (needed := lesson.stated(f"{memory.upper()}_KB")) > size_kb:
                return f"needs {needed:g} KB of {memory}, and the {board.name} has {size_kb} KB"
        if board.series != Board.series:
            sources = (file.read_bytes() for file in lesson.folder.glob("*.[ch]"))
            if any(b"stm32f4xx.h" in source for source in sources):
                return f"uses the STM32F4's registers, and the {board.name} has others"
        return None

    def programs(self, lesson: str | int = "", firmware: Path | str = "") -> list[Program]:
        """The given firmware or lesson; with neither, all that the project has."""
        if firmware:
            return [self._on_board(firmware_program(self.project, firmware))]
        if lesson != "":
            if reason := self.misfit(found := self.project.lesson(lesson)):
                raise Unsupported(f"{found.name} {reason}.")
            return [lesson_program(self.project, found)]
        lessons = [each for each in self.project.lessons() if not self.misfit(each)]
        programs = [lesson_program(self.project, each) for each in lessons]
        if configured := configured_program(self.project):
            programs.append(self._on_board(configured))
        if not programs:
            raise InputError(
                f"{self.project.root} has no firmware/lessons/, and no sources or image in "
                f"{SETTINGS_FILE}. Give --firmware, or start a project with `boardless init .`."
            )
        return programs

    def _on_board(self, program: Program) -> Program:
        """A board that the user has stated wins over the one that an IDE's project names."""
        named = program.own_board
        if not (self.is_board_stated and named and program.standalone):
            return program
        if named.family is not self.board.family:
            raise InputError(
                f"{program.title} is a project for an {named.family.title}, and the "
                f"{self.board.name} is an {self.board.family.title}. Leave the board unstated."
            )
        return replace(program, standalone=replace(program.standalone, board=self.board))

    def program(self, lesson: str | int = "", firmware: Path | str = "") -> Program:
        """Like `programs`, where only one will do."""
        *others, last = self.programs(lesson, firmware)
        if others and last.lesson:
            names = "".join(f"\n  {program.name}" for program in (*others, last))
            raise InputError(f"Give --firmware, or --lesson with one of:{names}")
        return last

    def build(self, programs: Sequence[Program], variants: Sequence[Variant] = TESTED) -> None:
        from boardless.build.builder import build  # slow to import, so after the emulator's start

        stale = [each for each in programs if {(each, v) for v in variants} - self._fresh]
        read: set[str] = set()
        made_from: dict[Program, set[str]] = {}  # a failed build tells only what all have read
        try:
            self.made_from |= build(self.project, self.board, stale, variants, read)
            made_from = self.made_from
        finally:
            self.files_read |= read
            for uses in _listeners:
                uses += (Use(self, each, made_from.get(each, read)) for each in programs)

    @contextlib.contextmanager
    def built(
        self, programs: Sequence[Program], variants: Sequence[Variant] = TESTED
    ) -> Iterator[None]:
        """Build these together, so that a boot inside the block need not look for changes."""
        self.build(programs, variants)
        self._fresh = {(program, variant) for program in programs for variant in variants}
        try:
            yield
        finally:
            self._fresh = set()

    def board_for(self, program: Program, image: "Image") -> Board:
        """Refuses an image that cannot run there."""
        known = self._boards.get(program)
        if not known or known[0] is not image:
            known = self._boards[program] = image, self._choose_board(program, image)
        return known[1]

    def _choose_board(self, program: Program, image: "Image") -> Board:
        from boardless.image.fit import check_fits
        from boardless.image.recognition import check_family, recognise

        board = self.board
        if program.own_board:
            board = program.own_board
        elif (program.image or program.standalone) and self.is_board_stated:
            check_family(image, board)
        elif program.image:
            board, reason = recognise(image, self.project.root)
            if board.name != DEFAULT or not image.has_runtime:
                note_once(f"The chip for {image.path.name} is the {board.name}: {reason}.")
        check_fits(image, board)
        return board

    def folder(self, program: Program) -> BuildFolder:
        return output_folder(self.project, self.board, program.name)

    def image_path(self, program: Program, variant: Variant) -> Path:
        return elf_path(self.project, self.board, program, variant)
