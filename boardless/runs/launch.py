"""One way to boot a program: which build, on which emulator, with what in its RAM."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boardless.build.flags import COMPACT, Variant, for_emulator
from boardless.build.folder import BuildFolder
from boardless.build.keeping import assumes_results, with_zeroed_locals, without_inlining
from boardless.build.programs import Program
from boardless.build.workspace import Workspace
from boardless.emulators.base import RAM_FILL, Boot, Receiver
from boardless.emulators.pool import Pool
from boardless.hardware import shadow
from boardless.hardware.board import RUNTIME_UART, SDRAM_BANKS, Board
from boardless.image import symbols
from boardless.image.image import Image, load_image
from boardless.project.project import Project
from boardless.project.settings import Settings, has_spare_memory
from boardless.project.stubs import Stub, parse_stubs
from boardless.project.suppressions import Suppressions
from boardless.runs import executed
from boardless.runs.builds import fits_compactly, with_heap_of
from boardless.runs.targets.base import Target
from boardless.runs.targets.checked import CheckedTarget
from boardless.runs.targets.emulated import EmulatedTarget, NthCall
from boardless.util.errors import Unsupported
from boardless.util.text import command_line

if TYPE_CHECKING:
    from boardless.devices.attachments import Attachment

DEFAULT_TIME_LIMIT = 10.0
# A float of these bytes is about 12, where one of RAM_FILL is -1.7e38.
SECOND_RAM_PATTERN = 0x41


@dataclass(frozen=True)
class Launch:
    """Made by `Runner.launch`. `Chip(launch)` boots it."""

    settings: Settings
    workspace: Workspace
    pool: Pool
    ports: dict[str, Target]
    program: Program
    variant: Variant
    devices: "tuple[Attachment, ...]" = ()
    fill: int = RAM_FILL
    bulk: bool = True  # False: arrays go over the UART alone, as they do to a real board
    on_output: Receiver | None = None
    suppressions: Suppressions = field(default_factory=Suppressions)  # all its boots share them
    built: Variant = "release"  # the one that is known to be up to date, beside the release build
    changes: tuple[Callable[[Image], Image], ...] = ()  # to the image as it is loaded
    has_sdram: bool = False  # True: if the image uses some, there is memory behind the FMC

    def __str__(self) -> str:
        build = f"in the {self.variant} build " if self.program.sources else ""
        return f"{build}on {self.emulator} with RAM filled with {self.fill:#04x}"

    def using(self, **settings: Any) -> "Launch":
        """The same image, with other settings."""
        return replace(self, settings=replace(self.settings, **settings))

    def of(self, program: Program) -> "Launch":
        """The same with another build of its sources, which is built if it is stale."""
        built = for_emulator(self.variant, self.emulator)
        self.workspace.build([program], list(dict.fromkeys(["release", built])))
        return replace(self, program=program, built=built)

    def quiet(self) -> "Launch":
        return replace(self, on_output=None)

    @property
    def project(self) -> Project:
        return self.workspace.project

    @cached_property
    def board(self) -> Board:
        board = self.workspace.board_for(self.program, self._release_image)
        if self.has_sdram and "FMC" in board.peripherals and self._release_image.uses_sdram:
            return replace(board, sdram=SDRAM_BANKS)
        return board

    @property
    def emulator(self) -> str:
        return self.settings.emulators[0]

    @property
    def folder(self) -> BuildFolder:
        return self.workspace.folder(self.program)

    @cached_property
    def time_limit(self) -> float:
        """Virtual seconds for each wait."""
        lesson = self.program.lesson
        needed = lesson.stated("TIME_LIMIT") if lesson else 0
        usual = self.project.time_limit or DEFAULT_TIME_LIMIT
        return self.settings.time_limit or max(needed, usual)

    @cached_property
    def image(self) -> Image:
        build = for_emulator(self.variant, self.emulator, bool(self.settings.coverage))
        if build == "release" or not self.program.has_build(build):
            return self._release_image
        if build != self.built:
            self.workspace.build([self.program], [build])
        file = self.workspace.image_path(self.program, build)
        if self.program.standalone and not file.is_file():  # the build has said why
            return self._release_image
        image = self._load(build)
        if build in COMPACT and not fits_compactly(image, self.board):
            return self._release_image
        return with_heap_of(self._release_image, image)

    @property
    def has_checks(self) -> bool:
        return self.image is not self._release_image

    @property
    def unchecked(self) -> list[str]:
        if self.variant == "release" or self.has_checks:
            return []
        if self.program.standalone and has_spare_memory(self.emulator):
            return [
                "memory and arithmetic: its linker script or its code leaves no way to add them"
            ]
        return ["memory and arithmetic: QEMU has no room for the checks, and Renode has"]

    @cached_property
    def _release_image(self) -> Image:
        return self._load("release")

    @property
    def stubs(self) -> tuple[Stub, ...]:
        """Those in boardless.toml are for the project's own firmware, and not for a lesson."""
        stated = [] if self.program.lesson or self.settings.port else self.project.stubs
        return parse_stubs([*stated, *self.settings.stub])

    @property
    def stub_notes(self) -> list[str]:
        """For a verdict or a failure, which says nothing of the code that was left out."""
        return [f"Stubbed, so not run: {', '.join(map(str, self.stubs))}."] if self.stubs else []

    def with_stubs_entered(self) -> "Launch":
        """A build in which every call of a stubbed function goes to the stub."""
        if not (self.stubs and self.program.sources):
            return self
        if assumes_results() or not self._can_be_stubbed_as_built():
            return self.of(without_inlining(self.program))
        return self

    def _can_be_stubbed_as_built(self) -> bool:
        """A caller may drop its own stores to what it knows that the function will overwrite."""
        from boardless.calls.stubs import is_always_entered, may_have_outputs

        image = load_image(self.workspace.image_path(self.program, "release"))
        are_entered = all(is_always_entered(image, each.name) for each in self.stubs)
        return are_entered and not may_have_outputs(image, self.stubs)

    def _load(self, build: Variant) -> Image:
        image = load_image(self.workspace.image_path(self.program, build))
        for change in self.changes:
            image = change(image)
        if not self.stubs:
            return image
        from boardless.calls.stubs import with_stubs

        return with_stubs(image, self.stubs)

    @property
    def _board_with_room(self) -> Board:
        if not self.has_checks:
            return self.board
        with_room = shadow.roomy if has_spare_memory(self.emulator) else shadow.compact
        return with_room(self.board)

    @property
    def prints_values(self) -> bool:
        return symbols.BEGIN_VALUE in self.image.symbols

    @property
    def stated_uart(self) -> str:
        """The one in boardless.toml is that of the project's own firmware, and not of a lesson."""
        return (self.settings.uart or ("" if self.program.lesson else self.project.uart)).lower()

    @property
    def setup(self) -> Boot:
        self.board.require_channel(self.stated_uart)
        return Boot(
            self.image,
            self._board_with_room,
            suppressions=self.suppressions,
            uart=self.stated_uart or (RUNTIME_UART if self.prints_values else None),
            fill=self.fill,
            seed=self.settings.seed,
            devices=self.devices,
            executed=self._executed_file(),
        )

    def _executed_file(self) -> Path | None:
        """Of our own builds, only the unoptimised one counts for coverage."""
        if not (folder := self.settings.coverage):
            return None
        if self.program.sources and not self.has_checks:
            if self.variant == "release":
                return None
            doubt = "has no check build here, so its release build was measured."
            executed.note_doubt(folder, f"{self.program.title} {doubt}")
        stubs = [each.name for each in self.stubs]
        return executed.file_for_boot(folder, self.image, stubs)

    def start(self) -> Target:
        """Boot it on the real board, if there is one, or else on an emulator."""
        settings = self.settings
        if not settings.port:
            return self.emulate()
        from boardless.runs.targets.port import PortTarget

        self._require_hardware()
        if earlier := self.ports.get(settings.port):
            earlier.close()
        self.ports[settings.port] = PortTarget(
            settings.port, settings.baud, self.image, settings.flash, self.project.root
        )
        return self.ports[settings.port]

    def emulate(self, stop_at: NthCall | None = None) -> EmulatedTarget:
        self._require_hardware()
        setup = self.setup
        lease = partial(self.pool.lease, self.emulator, self.board)
        if stop_at or not self.has_checks:
            return EmulatedTarget(lease(), setup, self.bulk, stop_at)
        release = replace(setup, image=self._release_image, board=self.board, executed=None)
        target, lesson = CheckedTarget(lease, setup, release, self.bulk), self.program.lesson
        target.zeroed = lambda: replace(
            setup, image=self.of(with_zeroed_locals(self.program)).image, fill=0, executed=None
        )
        if self.stubs:
            from boardless.calls.stubs import may_have_outputs

            target.stubs_with_outputs = partial(may_have_outputs, self.image, self.stubs)
        target.is_known_to_be_long = bool(lesson and lesson.stated("TIME_LIMIT"))
        if folder := self.settings.coverage:
            doubt = f"{self.program.title} may have run more than this shows"
            target.on_giving_up = lambda why: executed.note_doubt(folder, f"{doubt}: {why}.")
        return target

    def alternatives(self) -> list["Launch"]:
        """The other boots that must give the same results."""
        if self.settings.port:
            return []
        variant = "release" if self.program.sources else self.variant
        others = [self.quiet().using(emulator=name) for name in self.settings.emulators[1:]]
        return [replace(self.quiet(), variant=variant, fill=SECOND_RAM_PATTERN), *others]

    def debug_command(self, *flags: str) -> str:
        shared = replace(self.settings, emulator=self.emulator).debug_arguments()
        return command_line(self.project.root, "debug", *self.program.flags, *shared, *flags)

    def _require_hardware(self) -> None:
        if not self.board.rng and symbols.RANDOM_INIT in self.image.symbols:
            raise Unsupported(f"This firmware needs an RNG, and the {self.board.name} has none.")
