"""The steps that build programs."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from boardless import tools
from boardless.build import flags, runtime, sanitizer
from boardless.build.flags import Variant
from boardless.build.folder import BuildFolder
from boardless.build.includes import STANDARD_HEADERS, Includes
from boardless.build.languages import CPP, C, language_of
from boardless.build.programs import Program, elf_path
from boardless.build.steps import OBJECTS, Step
from boardless.hardware.board import Board
from boardless.project.project import Project
from boardless.util import paths
from boardless.util.errors import InputError

# GCC 14 made errors of what learners' compilers only warn about, such as an undeclared srand().
FIRST_STRICT_GCC = 14
SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_COPIES = {".bin": "binary", ".hex": "ihex"}


class Parts(NamedTuple):
    objects: list[Step]
    archives: list[Step]  # the linker takes only what is used
    steps: list[Step]  # all that make those


class Plan:
    """Objects are named after their command, so programs share them and new flags make new ones."""

    def __init__(self, project: Project, board: Board) -> None:
        self.project, self.board = project, board
        self.compiler = tools.compiler()
        self.runtime = project.own_or_shipped("firmware/board")
        self.library = project.own_or_shipped("firmware/nn")
        self.includes = cache(self._includes)
        self.compile_step = cache(self._compile_step)  # the lessons share the library
        self._section_options = cache(sanitizer.section_options)
        self._fitting = cache(flags.fitting)
        self._search_options = cache(self._search_options_of)

    def compile(
        self, program: Program, source: Path, variant: Variant, weak: Collection[str] = ()
    ) -> Step:
        """`weak` names the variables for which another source's definition is to be used."""
        options = [*flags.VARIANTS[variant], *sanitizer.compile_options(self.board, variant)]
        if program.lesson:
            is_shared = not source.is_relative_to(program.lesson.folder)
            folders = program.includes[1:] if is_shared else program.includes
            options += [*program.options, *flags.STRICT_WARNINGS]
            return self._on_runtime(source, options, folders)

        options += flags.USER_WARNINGS if variant == "release" else ["-w", flags.UNSET_LOCALS]
        options += self._section_options(program, variant, self._script_of(program))
        if language_of(source) != CPP:  # where it is never right
            options.append("-Wno-error=return-type")  # see returns.py
        options += (o for o in program.options if variant == "release" or not o.startswith("-O"))
        options += self.leniency(source, self.includes(program).aliases(source), weak)
        return self._on_runtime(source, options, program.includes)

    def leniency(
        self, source: Path, aliases: Mapping[str, str], weak: Collection[str]
    ) -> list[str]:
        """The options that let a source pass as it did on Windows, and with an older compiler."""
        options = []
        if self.compiler.major_version >= FIRST_STRICT_GCC and language_of(source) == C:
            options.append("-fpermissive")
        if language_of(source) == CPP:
            options += flags.ONCE_IMPLIED
        if aliases:
            options.append(f"-I{self._alias_folder(aliases)}")
        if weak:
            pragmas = "".join(f"#pragma weak {name}\n" for name in sorted(weak))
            options += ["-include", f"{self.generate({'weak.h': pragmas})}/weak.h"]
        return options

    def link(self, program: Program, variant: Variant, objects: Sequence[Step]) -> list[Step]:
        """All the steps that follow the program's own objects."""
        machine = flags.machine(program.options)
        cpp_parts = runtime.cpp_sources() if program.has_cpp else []
        parts = self.runtime_objects(machine) + [self._own_code(s, machine) for s in cpp_parts]
        archive = self._archive(parts)
        core = (*flags.CPU, *runtime.core_options(self.board), *machine)
        added = self.sanitizer_parts(program, variant, core)  # their constructor comes first
        options = [*flags.LINK, *runtime.core_options(self.board)]
        options += runtime.memory_sizes(sanitizer.memory_of(self.board, variant))
        options += sanitizer.link_options(self.board, variant, program)
        options += [
            *self._runtime_wraps,
            *runtime.wraps(cpp_parts),
            *runtime.void_main(program.sources),
        ]
        # Asked for by name, or the C library would bring its own _write and _exit.
        options.append("-Wl,-u,Reset_Handler,-u,_write,-u,_exit")
        script = self.relative(self._script_of(program))
        linked = [each.output for each in (*added.objects, *objects)]
        archives = [each.output for each in (archive, *added.archives)]
        last = self.link_steps(program, variant, options, script, linked, archives)
        return [*parts, archive, *added.steps, *last]

    def link_steps(
        self,
        program: Program,
        variant: Variant,
        options: Sequence[str],
        script: str,
        objects: Sequence[str],
        our_archives: Sequence[str] = (),
    ) -> list[Step]:
        """The link, and the release image's copies in other formats."""
        path = elf_path(self.project, self.board, program, variant)
        elf, archives = self.relative(path), [*our_archives, *map(self.relative, program.archives)]
        words = [*options, *objects, "-T", script]
        # As a group, since the C library calls the runtime's wrappers.
        words += ["-Wl,--start-group", *archives, *program.link_options]
        words += ["-lstdc++", "-lm", "-lc"] if program.has_cpp else ["-lm", "-lc"]
        depfile = f"build/{OBJECTS}/{_checksum(elf)}.ld"
        words += ["-Wl,--end-group", "-o", elf, f"-Wl,--dependency-file={depfile}"]
        command = (*self.compiler.command, *flags.fitting(words, program.has_cpp))
        folders = tuple(word.removeprefix("-L") for word in command if word.startswith("-L"))
        steps = [Step(elf, command, (*objects, script, *archives), (depfile,), folders)]
        for suffix, form in _COPIES.items() if variant == "release" else ():
            copy = self.relative(path.with_suffix(suffix))
            # Contents in RAM or in external flash would make a .bin of hundreds of megabytes.
            if suffix == ".hex" or not program.standalone:
                steps.append(Step(copy, (tools.binutil("objcopy"), "-O", form, elf, copy), (elf,)))
        return steps

    def list_symbols(self, compiled: Step) -> Step:
        """Its messages are `nm`'s lines for what this object defines."""
        command = (tools.binutil("nm"), "--portability", "--defined-only", "-g", compiled.output)
        return Step(f"{compiled.output}.symbols", command, (compiled.output,))

    def runtime_objects(self, machine: Sequence[str] = ()) -> list[Step]:
        return [self._own_code(source, machine) for source in self._runtime_sources]

    def sanitizer_parts(self, program: Program, variant: Variant, machine: Sequence[str]) -> Parts:
        if variant == "release":
            return Parts([], [], [])
        options = (*machine, *flags.COMMON, *flags.VARIANTS["release"], *flags.STRICT_WARNINGS)
        options += tuple(sanitizer.own_options(program.own_board or self.board, variant))
        always, on_demand = list[Step](), list[Step]()
        for source in sanitizer.sources(program):
            steps = on_demand if sanitizer.is_linked_on_demand(source) else always
            steps.append(self.compile_step(source, options, ()))
        archive = self._archive(on_demand)
        return Parts(always, [archive], [*always, *on_demand, archive])

    def relative(self, path: Path) -> str:
        text = "." if path == self.project.root else str(path).removeprefix(f"{self.project.root}/")
        if "\n" in text or "\r" in text:
            raise InputError(f"A path with a line break in it cannot be built: {text!r}")
        return f"./{text}" if text[0] in "-@=$" else text  # which GCC would take for more

    def _script_of(self, program: Program) -> Path:
        return program.linker_script or self.runtime / runtime.SCRIPT

    def _own_code(self, source: Path, machine: Sequence[str]) -> Step:
        options = [*machine, *flags.VARIANTS["release"], *flags.STRICT_WARNINGS]
        return self._on_runtime(source, options, ())

    def _on_runtime(self, source: Path, options: Sequence[str], includes: Sequence[Path]) -> Step:
        whole = (*flags.CPU, *flags.COMMON, *self._chip_options, *options)
        return self.compile_step(source, whole, (*includes, self.runtime))

    def _compile_step(
        self, source: Path, options: tuple[str, ...], includes: tuple[Path, ...]
    ) -> Step:
        name, language = self.relative(source), language_of(source)
        folders, search = self._search_options(includes)
        command = [*self.compiler.command, *language.standard]
        command += [*self._fitting(options, language == CPP), *search, "-pipe"]
        command.append(f"-fmacro-prefix-map={paths.SHIPPED}/=")  # the same image on any machine
        command += [f"-x{language.name}", "-c", name]
        output = f"build/{OBJECTS}/{_checksum((command, self.compiler.version))}.o"
        # The assembler's list has the files of .incbin and .include.
        depfiles = (f"{output}.d", f"{output}.as")
        command += ["-o", output, "-MD", "-MF", depfiles[0], f"-Wa,--MD,{depfiles[1]}"]
        inputs, is_shared = (name, self.compiler.command[0]), name.startswith(f"{paths.FIRMWARE}/")
        return Step(output, tuple(command), inputs, depfiles, folders, is_shared)

    def _search_options_of(self, includes: tuple[Path, ...]) -> tuple[tuple[str, ...], list[str]]:
        """Every folder that the compiler and assembler search, and the options that say so."""
        options = []
        for folder in includes:
            options.append(f"{self.search_option(folder)}{self.relative(folder)}")
        inherited = [f for name in SEARCH_VARIABLES for f in os.getenv(name, "").split(":") if f]
        return (".", *map(self.relative, includes), *inherited), options

    def search_option(self, folder: Path) -> str:
        """A folder that was only found must not have its math.h taken for <math.h>."""
        is_named = any(self.project.root / each == folder for each in self.project.includes)
        return "-I" if is_named or STANDARD_HEADERS.isdisjoint(_names_in(folder)) else "-iquote"

    @cached_property
    def _chip_options(self) -> list[str]:
        """The runtime is for an F4 unless it is told otherwise."""
        family = self.board.family
        if self.board.series == Board.series:
            return []
        if not (self.runtime / "chip.h").is_file():
            raise InputError(
                f"{self.runtime} is a runtime for the STM32F4 alone. To build for the "
                f"{self.board.name}, remove it, and Boardless uses its own."
            )
        folder = self.generate({"board_interrupts.h": runtime.interrupt_list(family)})
        return [
            *runtime.core_options(self.board),
            f"-DBOARD_{family.title.removesuffix('+')}",
            f"-iquote{folder}",
            '-DBOARD_INTERRUPTS="board_interrupts.h"',
        ]

    @cached_property
    def _runtime_sources(self) -> list[Path]:
        return sorted(self.runtime.glob("*.c"))

    @cached_property
    def _runtime_wraps(self) -> list[str]:
        return runtime.wraps(self._runtime_sources)

    def _archive(self, parts: Sequence[Step]) -> Step:
        objects = tuple(each.output for each in parts)
        archive = f"build/{OBJECTS}/runtime-{_checksum(objects)}.a"
        return Step(archive, (tools.binutil("ar"), "rcsD", archive, *objects), objects)

    def _includes(self, program: Program) -> Includes:
        own = [folder for folder in program.includes if folder != self.library]
        return Includes(own, [self.library, self.runtime])

    def _alias_folder(self, aliases: Mapping[str, str]) -> str:
        """A folder to search, in which each name is a header that includes the file it means."""
        depth = max(name.split("/").count("..") for name in aliases)  # for ../ to stay inside
        inner = "/".join(["up"] * depth + ["in"])
        headers = {f"{inner}/{name}": f"#include {meant}\n" for name, meant in aliases.items()}
        return f"{self.generate({f'{inner}/.empty': '', **headers})}/{inner}"

    def generate(self, files: Mapping[str, str]) -> str:
        """Write these into a folder that is named after them, and return its path."""
        objects, name = BuildFolder(self.project, OBJECTS), f"headers-{_checksum(files)}"
        for file, text in files.items():
            path, wanted = objects.path / name / file, os.fsencode(text)
            if not path.is_file() or path.read_bytes() != wanted:
                objects.file(os.path.normpath(f"{name}/{file}")).write_bytes(wanted)
        return self.relative(objects.path / name)


def _names_in(folder: Path) -> list[str]:
    return [entry.name for entry in folder.iterdir()] if folder.is_dir() else []


def _checksum(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
