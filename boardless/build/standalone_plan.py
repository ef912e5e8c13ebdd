"""The steps that build a program with its own start-up code, as its own options say."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from boardless.build import flags, linker_scripts, runtime, sanitizer
from boardless.build.flags import Variant
from boardless.build.languages import ASSEMBLY, language_of
from boardless.build.plan import Plan
from boardless.build.programs import Program
from boardless.build.standalone import Standalone, Unit
from boardless.build.steps import Step
from boardless.hardware.board import Board
from boardless.project.project import Project

# The kernels of FreeRTOS, ThreadX, uC/OS, RTX and RT-Thread.
_RTOS = re.compile(r"tasks\.c|tx_thread_create\.c|os_core\.c|rtx_kernel\.c|scheduler\.c")


class StandalonePlan(Plan):
    """For one program. A vendor's source is compiled once, and every variant links that object."""

    def __init__(
        self, project: Project, board: Board, program: Program, standalone: Standalone
    ) -> None:
        super().__init__(project, board)
        self._program, self._standalone = program, standalone
        self.aliases: dict[str, Mapping[str, str]] = {}  # by source; see `spelling.py`
        self._chip = program.own_board or board
        core = standalone.machine or (*flags.CPU, *runtime.core_options(self._chip))
        self._machine = (*core, *flags.machine(program.options))
        self._has_rtos = any(_RTOS.fullmatch(source.name) for source in program.sources)
        self._checks = cache(self._checks_of)

    def compile(
        self, program: Program, source: Path, variant: Variant, weak: Collection[str] = ()
    ) -> Step:
        unit = self._standalone.units.get(source, Unit(("-O2",), (), is_vendor=False))
        options = [*self._machine, "-g", *flags.NEWLIB, flags.NO_ABI_NOTES, *unit.options]
        if unit.is_vendor:  # so that a build which keeps more of the user's code shares it too
            options += [*self.project.define_options, *self.project.flag_words, "-w"]
        else:
            options += program.options
        if variant != "release" and not unit.is_vendor and language_of(source) != ASSEMBLY:
            options += self._checks(variant)
        options += self.leniency(source, self.aliases.get(str(source), {}), weak)
        return self.compile_step(source, tuple(options), unit.includes)

    def link(self, program: Program, variant: Variant, objects: Sequence[Step]) -> list[Step]:
        assert program.linker_script
        script = self.relative(program.linker_script)
        checks = self.sanitizer_parts(program, variant, self._machine)
        options = [*self._machine, f"-L{self.relative(program.linker_script.parent)}"]
        if variant != "release":
            roomy = linker_scripts.with_room(program.linker_script, self._chip)
            script = f"{self.generate({'roomy.ld': roomy})}/roomy.ld"
            options += sanitizer.link_options(self.board, variant, program)
        options.append("-Wl,-z,noexecstack,--no-warn-rwx-segments")
        linked = [each.output for each in (*checks.objects, *objects)]
        archives = [each.output for each in checks.archives]
        return [
            *checks.steps,
            *self.link_steps(program, variant, options, script, linked, archives),
        ]

    def search_option(self, folder: Path) -> str:
        return "-I" if self._standalone.settings_files else super().search_option(folder)

    def _checks_of(self, variant: Variant) -> list[str]:
        """At the project's own -O: a delay loop, or a flag that lacks `volatile`, may need -O0."""
        options = [*flags.RUN_TIME_CHECKS, flags.INLINE_CHECKS, flags.UNSET_LOCALS, "-w"]
        options += ["-fno-tree-sra", "-fno-lto", *sanitizer.compile_options(self.board, variant)]
        if flags.ZEROED_LOCALS in self._program.options:
            options.append(flags.ZEROED_LOCALS)  # again, as the last one counts
        if variant == "debug":
            options += ["-O0", "-g3", flags.KEEP_LINES]
        if self._has_rtos:
            # Red zones would overflow a task's small stack, and outlast a task that is deleted.
            options += flags.NO_STACK_CHECKS
        return options
