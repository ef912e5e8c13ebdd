"""Firmware on an emulator."""

import struct
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from boardless.diagnosis.ending import Ending, Symptom
from boardless.diagnosis.inspector import Inspector
from boardless.emulators.base import (
    Boot,
    Emulator,
    HasMonitor,
    HasPins,
    HooksOffers,
    Output,
    PlaysDevices,
    Receiver,
    Stop,
)
from boardless.emulators.history import History
from boardless.emulators.pool import Lease
from boardless.hardware.board import PINS, RUNTIME_UART
from boardless.hardware.pins import is_alternate
from boardless.image import symbols
from boardless.runs.targets.base import encode_answer
from boardless.runs.targets.playing import Playing
from boardless.runs.targets.precisions import Precisions, note_precision, precision_stop
from boardless.util.errors import Unsupported

if TYPE_CHECKING:
    from boardless.devices.played import Played
    from boardless.diagnosis.gaps import Excuse

FIRST_SLICE, LONGEST_SLICE = 0.02, 0.25  # virtual seconds between looks at the chip
LISTENING_SLICE = 0.001  # polling a UART is slow in Renode, and shows nothing new
OFFER_OUT, OFFER_IN, TAKEN, NO_MORE = range(4)  # as in firmware/board/values.c
MANY_OFFERS = 64  # from which Renode's faster stop repays the time that it takes to set up
EMULATED = b"lume"  # as in firmware/board/startup.c
REACHED = Ending("running", "it has reached one of the goals")


@dataclass(frozen=True)
class NthCall:
    """Ends the run at this call of a function, counted from 1, to see where that came from."""

    function: str
    number: int


def power_on(emulator: Emulator, boot: Boot) -> None:
    if boot.devices and not isinstance(emulator, PlaysDevices):
        raise Unsupported(f"Devices can be attached only in Renode, and this is {emulator.name}.")
    emulator.boot(boot)
    if flag := boot.image.symbols.get(symbols.EMULATED_FLAG):
        emulator.write(flag.address, EMULATED)


class EmulatedTarget:
    def __init__(
        self, lease: Lease, boot: Boot, bulk: bool = True, stop_at: NthCall | None = None
    ) -> None:
        """With `bulk`, arrays go straight to and from memory; without it, over the UART."""
        self.lease, self.emulator = lease, lease.emulator
        self.name, self._bulk, self._nth_call = lease.emulator.name, bulk, stop_at
        self.precisions: Precisions = {}
        self.start(boot)

    def start(self, boot: Boot) -> None:
        """Boot it, in place of whatever ran before."""
        stop_at = self._nth_call
        self._board, self._symbols = boot.board, boot.image.symbols
        self.inspector = Inspector(boot.image, boot.board, self.emulator, boot.suppressions)
        is_bulk = self._bulk and boot.uart in (None, RUNTIME_UART)
        self._offer = self._address(symbols.OFFER) if is_bulk else None
        self._stop_at = self._address(stop_at.function) if stop_at else None
        self._channel = boot.uart
        self._other_output: dict[str, bytes] = {}
        self._history: History | None = None  # once something wants it
        self._last_ending: Ending | None = None  # past which it cannot run
        self._offers = 0
        self._excuses: list[Excuse] = []
        self._calls_left = stop_at.number if stop_at else 0
        self._answers: deque[bytes | None] = deque()
        self._wanted: int | None = None  # where the firmware wants an array
        self._slice, self._last_active = FIRST_SLICE, 0.0
        self._precision_stop = precision_stop(boot.image)
        ours = set(filter(None, (self._offer, self._stop_at, self._precision_stop)))
        self.breakpoints = self.inspector.breakpoints | ours
        # For steering.py.
        self.is_steered = self.is_idle = False  # idle: the last look found that it only waits
        self.last_stop: Stop | None = None
        self.goals: Collection[int] = ()
        self.before_running: Callable[[], None] | None = None
        with self.lease.in_use():
            power_on(self.emulator, replace(boot, breakpoints=self.breakpoints))
            self.notes = self.emulator.notes
            self._playing = None
            if boot.devices and isinstance(self.emulator, PlaysDevices):
                self._playing = Playing(self.emulator, self.inspector)

    def advance(self, seconds: float, output: Receiver, is_judged: bool = True) -> Ending | None:
        if self.before_running:
            self.before_running()
        self.is_idle = False
        if self._last_ending:
            return self._last_ending
        with self.lease.in_use():
            if self._wanted is not None:
                if not self._answers:
                    return Ending("listening", "the firmware waits for an array")
                self._deliver(self._wanted, self._answers.popleft())
            printed = False

            def pass_on(sent: Output) -> None:
                nonlocal printed
                printed = True
                output(sent)

            stop = self.last_stop = self.emulator.run(min(seconds, self._slice), pass_on)
            if printed:
                self._last_active = self.elapsed()
            if self._playing:
                self._playing.refresh()
            if stop.reason == "time":
                self._slice = min(2 * self._slice, LONGEST_SLICE)
                if not is_judged:
                    return None
            if stop.reason == "breakpoint" and stop.address in self.goals:
                return REACHED
            if stop == Stop("breakpoint", self._offer or -1):
                self._take_offer(output)
                return None
            if stop == Stop("breakpoint", self._precision_stop or -1):
                note_precision(self.inspector.image, self.emulator, self.precisions)
                return None
            if stop == Stop("breakpoint", self._stop_at or -1):
                self._calls_left -= 1
                return None if self._calls_left else self.inspector.here("It is printed")
            if self._playing:
                ending = self._playing.inspect(stop, self._last_active)
            else:
                ending = self.inspector.inspect(stop)
            if ending and ending.met_the_fill and self._is_true_value(ending):
                self.inspector.let_finding_pass()
                return None
            if ending and stop.reason != "time":
                self._last_ending = ending
            elif ending and ending.kind != "fault" and self._channel == PINS:
                ending = None if self.inspector.may_move_pins() else ending
            if ending and ending.kind == "listening":
                self._slice = LISTENING_SLICE
            self.is_idle = ending is not None and stop.reason == "time"
            return ending

    def _is_true_value(self, finding: Ending) -> bool:
        """Whether the integer that looks unset may be one that the program has computed."""
        return self.inspector.holds_the_fill()

    def suspend(self) -> Callable[[Ending | None], None]:
        """Let the CPU run though it has ended or waits for an array. The result undoes that."""
        kept = self._last_ending, self._wanted, self.last_stop, self.is_idle
        self._last_ending = self._wanted = None

        def resume(fault: Ending | None) -> None:
            self._last_ending, self._wanted, self.last_stop, self.is_idle = kept
            self._last_ending = fault or self._last_ending

        return resume

    def elapsed(self) -> float:
        return self.emulator.elapsed()

    @property
    def wants_array(self) -> bool:
        """Whether it is stopped for an array that goes straight to its memory."""
        return self._wanted is not None

    def played(self) -> "list[Played]":
        return self._playing.played if self._playing else []

    def other_output(self) -> dict[str, bytes]:
        if self.lease.is_current:
            with self.lease.in_use():
                self._other_output = self.emulator.other_output()
        return self._other_output

    def history(self) -> History:
        if self.lease.is_current and isinstance(self.emulator, HasPins):
            with self.lease.in_use():
                self._history = self.emulator.history()
        return self._history or History()

    def drive_pin(self, pin: str, is_high: bool | None) -> None:
        assert isinstance(self.emulator, HasPins)
        with self.lease.in_use():
            self._slice = FIRST_SLICE
            self.emulator.drive_pin(pin, is_high)

    def is_alternate(self, pin: str) -> bool:
        """Whether a peripheral has the pin."""
        with self.lease.in_use():
            return is_alternate(pin, self._board.peripherals, self.emulator.read)

    def may_move_pins(self) -> bool:
        """For firmware from which no more output can come."""
        with self.lease.in_use():
            return self.inspector.may_move_pins()

    def has_mute_uart(self) -> bool:
        with self.lease.in_use():
            return self.inspector.has_mute_uart()

    def answer(self, data: bytes | None) -> None:
        if self._offer:
            self._answers.append(data)
        else:
            self._send(encode_answer(data))

    def write(self, data: bytes) -> None:
        self._send(data)

    def _send(self, data: bytes) -> None:
        with self.lease.in_use():
            self._slice = FIRST_SLICE
            self.emulator.send(data)

    def monitor(self, command: str) -> str:
        if not isinstance(self.emulator, HasMonitor):
            raise Unsupported(f"The Monitor is Renode's, and this is {self.name}.")
        with self.lease.in_use():
            return self.emulator.monitor(command)

    def out_of_time(self) -> Ending:
        with self.lease.in_use():
            judge = self._playing or self.inspector
            return judge.out_of_time(self.elapsed() - self._last_active)

    def explain_silence(self) -> str:
        with self.lease.in_use():
            return self.inspector.explain_silence()

    def excuse(self, symptom: Symptom, failure: str = "") -> Unsupported | None:
        self._update_excuses()
        fitting = (each for each in self._excuses if symptom in each.symptoms)
        return next((each.error(failure) for each in fitting), None)

    def gaps_used(self) -> list[str]:
        self._update_excuses()
        return [each.subject for each in self._excuses if each.subject]

    def unchecked(self) -> list[str]:
        with self.lease.in_use():
            checks = self.inspector.unchecked()
        return checks + [f"its use of {gap}" for gap in self.gaps_used()]

    def close(self) -> None:
        try:
            self._update_excuses()  # its output may yet be found wrong
            self.other_output()
            if self._history or self._playing:
                self.history()
        finally:
            self.lease.release()

    def _update_excuses(self) -> None:
        if self.lease.is_current:
            with self.lease.in_use():
                self._excuses = self.inspector.excuses()

    def _take_offer(self, output: Receiver) -> None:
        mailbox = self._symbols[symbols.MAILBOX].address
        state, address, size = struct.unpack("<III", self.emulator.read(mailbox, 12))
        if state not in (OFFER_OUT, OFFER_IN):
            return  # the firmware read the hooked register for a reason of its own
        self._offers += 1
        if self._offers == MANY_OFFERS and isinstance(self.emulator, HooksOffers):
            self.emulator.hook_offers(self._symbols[symbols.OFFER].address)
            self.breakpoints -= {self._symbols[symbols.OFFER].address}
        memories = [self._board.ram, self._board.ccm]
        if state == OFFER_OUT:
            memories.append(self._board.flash)
        if not any(memory.start <= address <= memory.stop - size for memory in memories):
            self._offer_declined(state)
        elif state == OFFER_IN:
            self._wanted = address
        else:
            digits = self.emulator.read(address, size).hex().encode()
            output(Output(RUNTIME_UART, self.elapsed(), digits))
            self.emulator.write(mailbox, bytes([TAKEN]))

    def _offer_declined(self, state: int) -> None:
        """The pointer is bad: let the firmware use it, so that the fault is found in its code."""
        if state == OFFER_IN:
            self.emulator.send(encode_answer(bytes(self._board.ram_kb * 1024)))

    def _deliver(self, address: int, data: bytes | None) -> None:
        if data is not None:
            self.emulator.write(address, data)
        state = NO_MORE if data is None else TAKEN
        self.emulator.write(self._symbols[symbols.MAILBOX].address, bytes([state]))
        self._wanted = None

    def _address(self, function: str) -> int | None:
        return self._symbols[function].address if function in self._symbols else None
