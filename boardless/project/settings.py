"""The settings of a run. Tasks, Robot, pytest and the `debug` hint all read this declaration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

from boardless.project.stubs import stub_texts
from boardless.project.suppressions import parse_suppression
from boardless.util.cores import own_cores
from boardless.util.errors import InputError
from boardless.util.sharding import Shard

if TYPE_CHECKING:
    from boardless.data.inputs import Columns

T = TypeVar("T")

EMULATORS = ("renode", "qemu")
SEEDS = range(1 << 31)
MOST_JOBS = 64
START_SECONDS = 1.5  # about what an emulator's start costs, in CPU time


def has_spare_memory(emulator: str) -> bool:
    """Whether it can give a chip megabytes that it lacks, for the sanitizers and for calls."""
    return emulator == "renode"


def _flag(default: T, help: str, parse: Callable[[str], Any] = str, *, debug: bool = False) -> T:
    """Declares a shared flag. One whose default is () may be given more than once.

    `debug` says that the flag changes what the chip does, so a `debug` hint must repeat it.
    """
    return field(default=default, metadata={"help": help, "parse": parse, "debug": debug})


@dataclass(frozen=True)
class Settings:
    emulator: str = _flag("renode", "renode (the default), qemu, or both.", debug=True)
    board: str = _flag("", "The chip; by default the image's own, or stm32f407.", debug=True)
    uart: str = _flag(
        "",
        "The UART to read, or itm, semihosting or pins; by default the first to send.",
        debug=True,
    )
    time_limit: float | None = _flag(
        None, "Virtual seconds for each wait on the firmware; 10 by default.", float
    )
    seed: int = _flag(
        0, "For random inputs and the chip's generator; 0 by default.", int, debug=True
    )
    columns: str = _flag(
        "", "The columns of a table of inputs to use, by heading or number: a,b,c.", debug=True
    )
    drop_columns: str = _flag(
        "", "The columns of a table of inputs to leave out, such as time,label.", debug=True
    )
    device: tuple[str, ...] = _flag(
        (), "Attach a part, and play a file into it: lsm6dsl=walk.csv. Repeat for more.", debug=True
    )
    suppress: tuple[str, ...] = _flag(
        (), "Let a sanitizer's finding pass: KIND:PLACE, such as shift:vendor/*.c. Repeat for more."
    )
    stub: tuple[str, ...] = _flag(
        (), "Make a function return at once: NAME or NAME=VALUE. Repeat for more.", debug=True
    )
    jobs: int = _flag(
        0, "How many emulators work at once; by default, as many as pay for their start.", int
    )
    port: str = _flag("", "A real board's serial port or pyserial URL, in place of an emulator.")
    baud: int = _flag(115200, "The speed of --port; 115200 by default.", int)
    flash: str = _flag(
        "", "A command that flashes the board; {image}, {bin} and {hex} stand for the files."
    )
    accept: bool = False  # record budgets in place of checking them; only `test` has this flag
    shard: Shard | None = None  # of the inputs; only `model` and `verify` have this flag
    coverage: str = ""  # the folder of runs/executed.py, if coverage is measured

    def __post_init__(self) -> None:
        devices = [self.device] if isinstance(self.device, str) else self.device
        object.__setattr__(self, "device", tuple(devices))
        if self.device and self.port:
            raise InputError("A real board has its own devices: give --device or --port, not both.")
        if self.emulator.lower() not in (*EMULATORS, "both"):
            raise InputError(f"There is no emulator {self.emulator!r}: give renode, qemu or both.")
        if self.time_limit is not None and not 0 < self.time_limit < math.inf:
            raise InputError(f"The time limit must be above 0 seconds, and is {self.time_limit}.")
        if not SEEDS.start <= self.seed < SEEDS.stop:
            raise InputError(f"The seed must be from 0 to {SEEDS[-1]}, and is {self.seed}.")
        if not 0 <= self.jobs <= MOST_JOBS:
            raise InputError(
                f"The count of jobs must be from 1 to {MOST_JOBS}, and is {self.jobs}."
            )
        texts = [self.suppress] if isinstance(self.suppress, str) else self.suppress
        object.__setattr__(self, "suppress", tuple(str(parse_suppression(each)) for each in texts))
        object.__setattr__(self, "stub", stub_texts(self.stub))
        if self.stub and self.port:
            raise InputError(
                "A real board runs the image as it is: give --stub or --port, not both."
            )
        if self.coverage and self.port:
            raise InputError("Coverage needs an emulator: give --coverage or --port, not both.")
        if self.flash and not self.port:
            raise InputError("A flash command needs the board's serial port: give --port.")

    @property
    def emulators(self) -> tuple[str, ...]:
        """A test runs on the first, and is replayed on the others."""
        chosen = self.emulator.lower()
        return EMULATORS if chosen == "both" else (chosen,)

    @property
    def input_columns(self) -> "Columns":
        from boardless.data.inputs import Columns  # which brings NumPy

        return Columns(self.columns, self.drop_columns)

    @property
    def most_jobs(self) -> int:
        return 1 if self.port else self.jobs or own_cores()

    def is_worth_an_emulator(self, seconds: float) -> bool:
        """Whether to start one more, which would take over this much work."""
        return self.jobs > 1 or seconds > START_SECONDS

    def debug_arguments(self) -> list[str]:
        """The flags that give `debug` the same chip."""
        words = []
        for flag in FLAGS:
            value = getattr(self, flag.name)
            if flag.debug and value != flag.default:
                for each in value if flag.repeats else [value]:
                    words += [flag.option, str(each)]
        return words


@dataclass(frozen=True)
class Flag:
    """A field of `Settings`, as the interfaces see it."""

    name: str
    default: Any
    help: str
    parse: Callable[[str], Any]
    debug: bool

    @property
    def option(self) -> str:
        return option_name(self.name)

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    def value_of(self, typed: Any) -> Any:
        if not self.repeats:
            return parse_flag(self.name, typed, self.parse)
        texts = [typed] if isinstance(typed, str) else typed
        return tuple(parse_flag(self.name, text, self.parse) for text in texts)


FLAGS = tuple(
    Flag(each.name, each.default, **each.metadata) for each in fields(Settings) if each.metadata
)


def typed_settings(typed: Mapping[str, Any]) -> dict[str, Any]:
    """The shared flags among `typed`, each in its own type. Empty ones are left out."""
    given = (flag for flag in FLAGS if typed.get(flag.name) not in (None, "", []))
    return {flag.name: flag.value_of(typed[flag.name]) for flag in given}


def parse_flag(name: str, text: str, parse: Callable[[str], T]) -> T:
    """Invoke's own conversion would end in a traceback."""
    try:
        return parse(text)
    except ValueError:
        raise InputError(f"{option_name(name)} takes a number, not {text!r}.") from None


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")
