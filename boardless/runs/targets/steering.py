"""Stops an emulated chip at a place, has it call functions there, and lets it carry on."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property

from boardless.calls import trampoline
from boardless.calls.trampoline import Room
from boardless.diagnosis.ending import Ending, Symptom
from boardless.emulators.base import HasModels, Receiver, Registers, Stop
from boardless.hardware.cortex_m import CPACR, CPACR_FPU, THUMB_BIT, XPSR_EXCEPTION, XPSR_IT_STATE
from boardless.runs.targets.emulated import FIRST_SLICE, REACHED, EmulatedTarget

LOOKS_AT_A_WAIT = 3  # which span three quarters of the time so far
NUDGE, MOST_NUDGES = 7e-6, 2000  # virtual seconds at a time, to get out of a handler


class Failed(Exception):
    """The firmware did not do it. `row` counts the calls of a batch that came before."""

    def __init__(self, problem: str, ending: Ending | None = None, row: int = 0) -> None:
        self.problem, self.ending, self.row = problem, ending, row


class Steering:
    """For calls, the CPU is parked in the trampoline. Each run gives None for success."""

    def __init__(self, target: EmulatedTarget, output: Receiver) -> None:
        self.target, self.emulator, self._output = target, target.emulator, output
        self.parked_from: Registers | None = None
        # False once it was taken from wherever a slice of time had ended, which depends on speed.
        self.is_exact = True
        self._held_at: Stop | None = None
        self.slowdown = 1  # by which the time limits allow for run-time checks
        self.patience_with_gaps = math.inf  # seconds, after which to poll one ends a run
        self._mapped: memoryview | None = None
        target.is_steered = True

    @cached_property
    def room(self) -> Room:
        with self.target.lease.in_use():
            memory, doorbell, self._mapped = self.emulator.lend_memory(trampoline.RING)
            self.emulator.write(memory.start, trampoline.CODE)
        return Room(memory, doorbell)

    @property
    def is_holding(self) -> bool:
        """Whether the firmware stands where it was stopped."""
        return bool(self.parked_from) or self.target.last_stop is self._held_at

    def registers(self) -> Registers:
        with self.target.lease.in_use():
            return self.parked_from or self.emulator.registers()

    def read(self, address: int, size: int) -> bytes:
        if view := self._view(address, size):
            return bytes(view)
        with self.target.lease.in_use():
            return self.emulator.read(address, size)

    def write(self, address: int, data: bytes | bytearray) -> None:
        if view := self._view(address, len(data)):
            view[:] = data
            return
        with self.target.lease.in_use():
            self.emulator.write(address, bytes(data))

    def note_place(self) -> None:
        """Before the test looks at the chip's state, or changes it."""
        stop = self.target.last_stop
        if stop and stop.reason == "time" and not self.target.is_idle:
            self.is_exact = False

    def run_to(self, addresses: Collection[int], seconds: float) -> Ending | None:
        self.carry_on()
        ending = self.run_to_breakpoint(addresses, seconds)
        self._held_at = self.target.last_stop
        return ending

    def run_to_breakpoint(self, addresses: Collection[int], seconds: float) -> Ending | None:
        ours = set(addresses) - self.target.breakpoints
        self._set_breakpoints(ours, is_on=True)
        try:
            return self._run(addresses, seconds)
        finally:
            if self.target.lease.is_current:
                self._set_breakpoints(ours, is_on=False)

    def park(self, seconds: float) -> Ending | None:
        if self.parked_from:
            return None
        if fault := self._leave_handler():
            return fault
        room, registers = self.room, self.registers()
        has_fpu = int.from_bytes(self.read(CPACR, 4), "little") & CPACR_FPU == CPACR_FPU
        set_up = trampoline.SET_UP.pack(room.memory.stop, has_fpu, room.doorbell)
        self.write(room.mailbox + trampoline.SET_UP_AT, set_up)
        self.order(0, 0, 0, 0, 0)
        with self.target.lease.in_use():
            self.emulator.divert(room.memory.start, room.mailbox + trampoline.RESUME_AT)
        self._resume = self.target.suspend()
        ending = self._run((room.ring,), seconds)
        self.parked_from, self.target.before_running = registers, self.carry_on
        return ending

    def order(self, function: int, frame: int, stack_bytes: int, stride: int, count: int) -> None:
        """`count` calls, whose frames are `stride` bytes apart."""
        order = trampoline.ORDER.pack(stack_bytes, function | THUMB_BIT, stride, frame, count)
        self.write(self.room.mailbox + trampoline.ORDER_AT, order)

    def make_calls(self, seconds: float) -> Ending | None:
        """Those that are ordered. Each may take so long."""
        ending = self._run((self.room.ring,), seconds, self.calls_left)
        if ending and isinstance(self.emulator, HasModels):
            return replace(ending, watchdog_reset=self.emulator.watchdog_reset())
        return ending

    def calls_left(self) -> int:
        return int.from_bytes(self.read(self.room.mailbox + trampoline.LEFT_AT, 4), "little")

    def carry_on(self) -> None:
        """Take the CPU back to where it was parked from."""
        if not self.parked_from:
            return
        self.parked_from = self.target.before_running = None
        self.order(0, 0, 0, 0, trampoline.LEAVE)
        resume_at = self.read(self.room.mailbox + trampoline.RESUME_AT, 4)
        ending = self.run_to_breakpoint([int.from_bytes(resume_at, "little")], seconds=1)
        self._resume(ending)

    def _view(self, address: int, size: int) -> memoryview | None:
        """A short cut to the lent memory, which each call uses three times."""
        if self._mapped and address in self.room.memory and self.target.lease.is_current:
            return self._mapped[address - self.room.memory.start :][:size]
        return None

    def _leave_handler(self) -> Ending | None:
        """A slice may end in a handler, which blocks other interrupts, or in an IT block."""
        stop = self.target.last_stop
        for nudge in range(2 * MOST_NUDGES if stop and stop.reason == "time" else 0):
            unwanted = XPSR_IT_STATE | (XPSR_EXCEPTION if nudge < MOST_NUDGES else 0)
            if not self.registers().xpsr & unwanted:
                break
            if ending := self.target.advance(NUDGE, self._output, is_judged=False):
                return ending if ending.kind == "fault" else None
        return None

    def _is_waiting(self) -> bool:
        with self.target.lease.in_use():
            return self.target.inspector.is_waiting()

    def _set_breakpoints(self, addresses: Collection[int], is_on: bool) -> None:
        with self.target.lease.in_use():
            for address in addresses:
                self.emulator.set_breakpoint(address, is_on)

    def _run(
        self, goals: Collection[int], seconds: float, progress: Callable[[], int] = int
    ) -> Ending | None:
        """Firmware from which no more output can come may yet reach the goal, so it runs on."""
        target = self.target
        hook, target.before_running, target.goals = target.before_running, None, goals
        start, look_after, done = target.elapsed(), FIRST_SLICE, None
        doubt: Ending | None = None
        waits = 0  # looks in a row that found it in a loop that does no work
        was_asking = False
        try:
            while (spent := target.elapsed() - start) < seconds - NUDGE:
                is_judged = spent >= look_after
                ending = target.advance(seconds - spent, self._output, is_judged)
                if ending is REACHED:
                    return None
                if ending and (ending.kind == "fault" or not target.is_idle):
                    return ending
                if is_judged:
                    look_after, doubt = 2 * spent, ending
                    if spent >= self.patience_with_gaps:
                        excuse = target.excuse(Symptom.STILL_ASKING)
                        if excuse and was_asking:
                            raise excuse
                        was_asking = excuse is not None
                    waits = waits + 1 if self.slowdown > 1 and self._is_waiting() else 0
                    if waits >= LOOKS_AT_A_WAIT and spent >= seconds / self.slowdown:
                        seconds /= self.slowdown  # the checks do not slow a wait down
                        break
                if (done_now := progress()) != done:
                    done = done_now
                    start, look_after = target.elapsed(), FIRST_SLICE
            late = doubt or target.out_of_time()
            return replace(late, text=f"After {seconds:g} s: {late.text}")
        finally:
            target.before_running, target.goals = hook, ()
