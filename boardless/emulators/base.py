"""What an emulator must do: boot an image, run it for a while, and show the stopped chip."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

from boardless.emulators.history import History
from boardless.hardware.board import Board
from boardless.hardware.cortex_m import PC, SP, code_address
from boardless.image.image import Image
from boardless.project.suppressions import Suppressions

if TYPE_CHECKING:
    from boardless.devices.attachments import Attachment
    from boardless.devices.played import Played

RAM_FILL = 0xFE
MOST_KEPT = 1 << 14  # bytes of each channel that is not read


class Output(NamedTuple):
    """Bytes that the firmware has sent."""

    channel: str  # such as usart2
    seconds: float  # of virtual time since the boot, as last read when they arrived
    data: bytes


Receiver = Callable[[Output], None]


@dataclass(frozen=True)
class Boot:
    """Everything that decides what a clean chip does."""

    image: Image
    board: Board
    breakpoints: frozenset[int] = frozenset()
    uart: str | None = None  # the channel to read. None: the first to send a byte
    fill: int = RAM_FILL
    seed: int = 0
    suppressions: Suppressions = field(default_factory=Suppressions, compare=False)
    devices: "tuple[Attachment, ...]" = ()
    # The file that gets a line for each piece of code that runs: its address and size, in hex.
    executed: Path | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Stop:
    """Why `Emulator.run` came back.

    time: the slice is over. breakpoint: the CPU is about to run `address`.
    store, load, fetch: the instruction at PC touched `address`, which the real chip would not
    allow. lockup: the CPU cannot go on. misuse: a peripheral has proof that the firmware is wrong.
    unmodelled: it lacks what the firmware needs. ran_out: it reads past the end of a device's data.
    exit: the firmware has asked the debugger to end the run, with success.
    unaligned: the instruction at PC has made an access at `address` that would fault on the chip.
    Only after that, the first two, and `divert_task` may it be run further.
    """

    reason: Literal[
        "time",
        "breakpoint",
        "store",
        "load",
        "fetch",
        "unaligned",
        "lockup",
        "misuse",
        "unmodelled",
        "ran_out",
        "exit",
    ]
    address: int = 0
    text: str = ""  # of misuse and unmodelled: what happened, then any advice on further lines


class Activity(IntEnum):
    """What a peripheral may yet do if the CPU leaves it alone, from least to most."""

    NONE = 0
    PIN = 1  # nothing, until a pin is driven
    UART = 2  # nothing, until UART input comes
    REGISTERS = 3  # change its registers, raise its interrupt, or ask for DMA
    ANYTHING = 4  # write memory, send output, or reset the chip


class Reliance(IntEnum):
    """How far the firmware depended on something that is not modelled."""

    TOUCHED = 0  # it learned nothing that we made up
    READ = 1  # it was given a value that the chip might not have given
    REFUSED = 2  # it waited in vain, or asked a device that is not there
    ESSENTIAL = 3  # nothing that it did afterwards can be judged


@dataclass(frozen=True)
class Gap:
    """One use of something that is not modelled. diagnosis/gaps.py judges what follows from it."""

    reliance: Reliance
    text: str = ""  # what is missing, and what to do. Without it, `address` tells
    address: int = 0
    pc: int = 0
    instructions_ago: int | None = None  # of the last read
    is_display: bool = False  # a device that is absent, and that stubs can stand for
    may_carry_output: bool = False  # so that it explains silence


@dataclass(frozen=True)
class Registers:
    """The core's registers."""

    r: tuple[int, ...]  # r0 to r15
    xpsr: int
    psp: int | None  # None where the emulator does not show it
    primask: bool | None

    @property
    def sp(self) -> int:
        return self.r[SP]

    @property
    def pc(self) -> int:
        return code_address(self.r[PC])


class Emulator(Protocol):
    """One emulator process, which serves any number of boots. The chip runs only inside `run`."""

    name: str
    notes: list[str]  # sentences for the user that change no verdict; a new list at each boot

    def boot(self, boot: Boot) -> None:
        """Drop the last chip, and hold a clean one at reset with its UART attached."""

    def run(self, seconds: float, output: Receiver) -> Stop:
        """Run for about `seconds` of virtual time; `output` gets every UART byte before return."""

    def other_output(self) -> dict[str, bytes]:
        """The beginning of what each channel has sent, apart from the one that is read."""

    def elapsed(self) -> float:
        """Virtual seconds since the boot."""

    def send(self, data: bytes) -> None:
        """Queue bytes for the UART; they are held back until its receiver is on."""

    def is_sending(self) -> bool:
        """Whether some of those bytes are still on their way."""

    def read(self, address: int, size: int) -> bytes:
        """Read memory, or a system or peripheral register (by aligned words)."""

    def write(self, address: int, data: bytes) -> None:
        """Write RAM."""

    def guard(self, span: range) -> None:
        """Forbid this part of the RAM from now on, in place of the last."""

    def registers(self) -> Registers: ...

    def d0(self) -> bytes:
        """The FPU's register for a first `double` argument."""

    def set_breakpoint(self, address: int, is_on: bool) -> None:
        """Add one to those of the boot, or remove one that was added."""

    def lend_memory(self, ring: int) -> tuple[range, int, memoryview | None]:
        """RAM that the chip lacks, for calls; a doorbell's address; and that RAM, if it is mapped.

        The instruction `ring` bytes into that RAM is to write to it, which stops as a breakpoint.
        """

    def divert(self, address: int, slot: int) -> None:
        """Have the CPU go on at `address`. The word at `slot` gets where it would have gone on."""

    def serve_gdb(self, port: int, output: Receiver) -> int:
        """Hand the booted chip to a GDB server on loopback, and return its port (0 picks one).

        From then on `output` is called from a thread, and only `catch_up` and `close` may follow.
        """

    def catch_up(self) -> None:
        """Under GDB: return once `output` has had all that the chip has sent so far."""

    def gaps(self) -> list[Gap]:
        """What the firmware has used so far that this emulator lacks."""

    def unchecked(self) -> list[str]:
        """What this emulator could not check in a prebuilt image, as the chip stands now."""

    def kill(self) -> None:
        """From any thread: end the process, so that a call that waits for it fails."""

    def close(self) -> None: ...


@runtime_checkable
class HasModels(Protocol):
    def activity(self) -> dict[int, Activity]:
        """By base address, for each peripheral that can tell."""

    def watchdog_reset(self) -> str:
        """The note on the last one of this boot, if there was one."""


@runtime_checkable
class PlaysDevices(Protocol):
    def played(self) -> "list[Played]":
        """How far each of this boot's devices has come."""

    def divert_task(self, function: int, argument: int) -> None:
        """At a `ran_out` stop in a task of an RTOS: have that task call a function instead."""


@runtime_checkable
class HasPins(Protocol):
    def drive_pin(self, pin: str, is_high: bool | None) -> None:
        """From outside, until the next boot. None lets it go."""

    def history(self) -> History:
        """The same object throughout a boot, brought up to date."""


@runtime_checkable
class HasMonitor(Protocol):
    def monitor(self, command: str) -> str:
        """Run a Monitor command, and return what it printed."""


@runtime_checkable
class HooksOffers(Protocol):
    def hook_offers(self, address: int) -> None:
        """While stopped at `address`, the runtime's board_offer: make later stops there cheap."""


@runtime_checkable
class Traces(Protocol):
    def tracing(self, take: Callable[[bytes], None]) -> AbstractContextManager[None]:
        """Trace the chip from here on. `take` gets the records, on another thread."""
