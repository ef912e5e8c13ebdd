"""Looks at the chip each time that it stops.

Most runs end at `board_halt`, so all that only a failure or a loop needs is imported late.
"""

import re
from dataclasses import replace
from itertools import dropwhile
from typing import TYPE_CHECKING

from boardless.diagnosis.calls import failure_points, unwritten_exercise
from boardless.diagnosis.ending import DataFlow, Ending, Symptom
from boardless.diagnosis.snapshot import Snapshot
from boardless.emulators.base import Emulator, Reliance, Stop
from boardless.hardware.board import Board
from boardless.hardware.cortex_m import BRANCH_TO_SELF, CFSR, FAULTS, code_address, signed
from boardless.image import symbols
from boardless.image.image import Image, Symbol
from boardless.project.suppressions import Suppressions
from boardless.util.errors import NotModelled

if TYPE_CHECKING:
    from boardless.diagnosis.gaps import Excuse

GIVING_UP = re.compile(r"^abort$|assert|fatal_error")  # among the failure points
LATE_FAULTS = 1 << 16 | 1 << 17 | 1 << 25  # UNDEFINSTR, INVSTATE and DIVBYZERO, of CFSR
# Work changes the registers that calls keep; r7 is left out as it may be the frame pointer.
KEPT_REGISTERS = (4, 5, 6, 8, 9, 10, 11)


class Inspector:
    """Follows one boot of one image."""

    def __init__(
        self, image: Image, board: Board, emulator: Emulator, suppressions: Suppressions
    ) -> None:
        self._suppressions = suppressions
        self.image, self.board, self.emulator = image, board, emulator
        self._failures = failure_points(image)
        self._handlers = {code_address(image.vector(number)) for number in FAULTS}
        if default := image.symbols.get("Default_Handler"):
            self._handlers.add(default.address)
        leave = image.symbols.get(symbols.HALT) or image.symbols.get("_exit")
        self._exits = {leave.address} if leave else set()
        actions = {
            symbols.GUARD_HEAP: self._move_guard,
            symbols.STOP_FINDING: self._at_finding,
            symbols.STOP_OUT_OF_ROOM: self._at_full_heap,
        }
        known = image.symbols
        self._calls = {known[name].address: act for name, act in actions.items() if name in known}
        self.breakpoints = frozenset({*self._failures, *self._handlers, *self._exits, *self._calls})
        self._last_pc = 0
        self._last_kept: tuple[int, ...] | None = None

    def inspect(self, stop: Stop, data: DataFlow = DataFlow.NONE) -> Ending | None:
        """The ending that this stop means, or None if the firmware should run on."""
        ending = self._judge(self._snapshot(), stop, data)
        if ending and symbols.FINDING in self.image.symbols:
            ending = self._with_doubts(ending, stop)
        if ending:
            self._refuse_if_excused(ending, self._symptom(stop) if ending.kind == "fault" else None)
        return ending

    def excuses(self) -> "list[Excuse]":
        """For what the firmware has used that is not modelled."""
        if not (used := self.emulator.gaps()):
            return []
        from boardless.diagnosis.gaps import find_excuses

        return find_excuses(self._snapshot(), used)

    def _refuse_if_excused(self, ending: Ending, symptom: Symptom | None) -> None:
        if symptom is None and all(
            gap.reliance < Reliance.ESSENTIAL for gap in self.emulator.gaps()
        ):
            return
        for excuse in self.excuses():
            if symptom is None or symptom in excuse.symptoms:
                from boardless.diagnosis.stubbing import set_up_stub

                raise excuse.error(ending.text, set_up_stub(self._snapshot()))

    def _symptom(self, stop: Stop) -> Symptom:
        """A call through a null pointer, a trap or a division by 0 may follow a failed set-up."""
        if stop.reason == "breakpoint" and stop.address not in self._handlers:
            function = self.image.symbol_at(stop.address)
            gives_up = stop.address in self._exits or bool(
                function and GIVING_UP.search(function.name)
            )
        elif stop.reason in ("breakpoint", "time"):
            gives_up = not self._snapshot().register(CFSR) & ~LATE_FAULTS
        else:
            gives_up = stop.reason == "fetch"
        return Symptom.STALL if gives_up else Symptom.CRASH

    def _judge(self, snapshot: Snapshot, stop: Stop, data: DataFlow) -> Ending | None:
        if stop.reason == "time":
            return self._after_slice(snapshot, data)
        if stop.reason == "breakpoint":
            return self._at_breakpoint(snapshot, stop.address)
        if stop.reason == "exit":
            return Ending("finished", "it called exit")
        if stop.reason == "misuse":
            return self.here(stop.text)
        if stop.reason == "unmodelled":
            raise NotModelled(self.here(stop.text).text)
        from boardless.diagnosis import faults

        if stop.reason == "unaligned":
            return faults.unaligned_access(snapshot, stop, self._suppressions)
        return (
            faults.lockup(snapshot)
            if stop.reason == "lockup"
            else faults.forbidden_access(snapshot, stop)
        )

    def here(self, text: str) -> Ending:
        """`text`, with the place and the backtrace of the stopped chip."""
        from boardless.diagnosis.places import backtrace, ending_at

        snapshot = self._snapshot()
        trace = backtrace(snapshot)
        from_users_code = list(dropwhile(lambda place: not place.is_users, trace))
        return ending_at(snapshot, text, from_users_code or trace)

    def out_of_time(self, quiet_seconds: float = 0.0) -> Ending:
        """Where the firmware is at the time limit, when it has printed nothing for so long."""
        from boardless.diagnosis import overdue

        has_gone_quiet = quiet_seconds >= self.emulator.elapsed() / 2
        ending = overdue.judge(self._snapshot(), quiet_seconds if has_gone_quiet else 0.0)
        if ending.kind == "fault":
            self._refuse_if_excused(ending, Symptom.STALL)
        else:
            symptom = Symptom.STILL_ASKING if has_gone_quiet else Symptom.UNANSWERED
            self._refuse_if_excused(ending, symptom)
        return ending

    def holds_the_fill(self) -> bool:
        from boardless.diagnosis.reporting import holds_the_fill

        return holds_the_fill(self._snapshot())

    def let_finding_pass(self) -> None:
        from boardless.diagnosis.reporting import let_always_pass

        let_always_pass(self._snapshot())

    def called_from_the_stack(self, functions: list[Symbol]) -> list[str]:
        from boardless.diagnosis.stubbing import called_from_the_stack

        return called_from_the_stack(self._snapshot(), functions)

    def is_waiting(self) -> bool:
        """Whether the CPU sleeps or goes round a loop that does no work."""
        from boardless.diagnosis.loops import find_loop

        snapshot = self._snapshot()
        return snapshot.is_asleep or find_loop(snapshot) is not None

    def may_move_pins(self) -> bool:
        """Whether an interrupt that brings no output, such as a tick, writes to a GPIO port."""
        from boardless.diagnosis.wakers import find_wakers

        owners = map(self.board.family.peripheral_at, find_wakers(self._snapshot()).stores)
        return any(owner and owner.name.startswith("GPIO") for owner in owners)

    def has_mute_uart(self) -> bool:
        from boardless.diagnosis import silence

        return any(silence.unmet_needs(self._snapshot()).values())

    def explain_silence(self) -> str:
        """Why nothing came out of the UART."""
        from boardless.diagnosis import silence

        return silence.explain(self._snapshot())

    def unchecked(self) -> list[str]:
        """The checks that could not be made on this image and emulator."""
        if flash_shadow := self.image.symbols.get(symbols.FLASH_SHADOW):
            is_covered = self._snapshot().word(flash_shadow.address)
            return [] if is_covered else ["reads past the end of a constant (QEMU has no room)"]
        if self.image.has_runtime:
            return []
        from boardless.diagnosis.stack import data_end, switches_tasks

        seen = "that leaves no trace among the variables"
        sanitized = [
            "array bounds",
            "the use of heap blocks and of uninitialised variables",
            "signed overflow, shifts, conversions of floats, and division by zero",
        ]
        if symbols.FINDING in self.image.symbols:
            sanitized = ["memory and arithmetic inside the vendor's code"]
            if switches_tasks(self._snapshot()):
                sanitized.append("pointers into local arrays (a task's stack has no room)")
        checks = [
            *sanitized,
            "loads through a null pointer",
            "an exhausted heap",
            f"a stack overflow {seen if data_end(self.image) else 'within the RAM'}",
        ]
        if not self.image.symbols:
            checks.append("assert, Error_Handler and %f support (the image has no symbols)")
        return checks + self.emulator.unchecked()

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.image, self.board, self.emulator)

    def _at_breakpoint(self, snapshot: Snapshot, address: int) -> Ending | None:
        if address in self._exits:
            return self._at_exit(snapshot)
        if address in self._calls:
            return self._calls[address](snapshot)
        if address in self._failures:
            text = self._failures[address](snapshot)
            return unwritten_exercise(snapshot) if symbols.UNWRITTEN in text else self.here(text)
        if address not in self._handlers:
            return None
        # Some systems send every exception through one function.
        is_default = self.image.has_runtime or snapshot.read(address, 2) == BRANCH_TO_SELF
        if snapshot.exception not in FAULTS and not is_default:
            return None
        from boardless.diagnosis import faults

        return faults.entered_handler(snapshot)

    def _move_guard(self, snapshot: Snapshot) -> None:
        start = snapshot.registers.r[0]
        self.emulator.guard(range(start, start + symbols.GUARD_BYTES))

    def _at_finding(self, snapshot: Snapshot) -> Ending | None:
        from boardless.diagnosis.reporting import sanitizer_finding

        return sanitizer_finding(snapshot, self._suppressions)

    def _at_full_heap(self, snapshot: Snapshot) -> Ending:
        return Ending("fault", "the red zones have filled the heap", is_out_of_room=True)

    def _with_doubts(self, ending: Ending, stop: Stop) -> Ending:
        """Marks the endings of a check build that the release build may not share."""
        snapshot = self._snapshot()
        if ending.kind == "fault":
            from boardless.diagnosis.stack import has_overflowed, switches_tasks

            # The checks take more of a task's stack, and its overflow may show as any fault.
            is_finding = self._calls.get(stop.address) == self._at_finding
            in_doubt = stop.reason != "time" and not is_finding and switches_tasks(snapshot)
            if has_overflowed(snapshot) or in_doubt:
                return replace(ending, is_out_of_room=True)
        if stop.reason != "time" or ending.kind == "listening" or snapshot.is_asleep:
            return ending
        is_empty_loop = snapshot.read(snapshot.registers.pc, 2) == BRANCH_TO_SELF
        return replace(ending, is_read_from_code=not is_empty_loop)

    def _at_exit(self, snapshot: Snapshot) -> Ending | None:
        status = signed(snapshot.registers.r[0])
        if status == 0:  # in a prebuilt image, interrupts may yet print
            return Ending("finished", "main returned") if self.image.has_runtime else None
        from boardless.diagnosis.places import backtrace, ending_at

        trace = backtrace(snapshot)
        if any(place.function == "main" and not place.guessed for place in trace):
            return ending_at(snapshot, f"exit({status}) was called", trace)
        # A prebuilt `void main` leaves anything in r0, and a board would not mind.
        return (
            Ending("fault", f"main returned {status}", "main") if self.image.has_runtime else None
        )

    def _after_slice(self, snapshot: Snapshot, data: DataFlow) -> Ending | None:
        pc, last_pc, self._last_pc = snapshot.registers.pc, self._last_pc, snapshot.registers.pc
        if pc in self.breakpoints - self._exits - self._calls.keys():
            # The next run stops there, unless Renode has gone to sleep on an empty loop.
            return self._at_breakpoint(snapshot, pc) if pc == last_pc else None
        kept = tuple(snapshot.registers.r[number] for number in KEPT_REGISTERS)
        busy, self._last_kept = kept != self._last_kept, kept
        if busy and self.image.has_runtime:
            return None
        from boardless.diagnosis import faults, idle, stack

        if faults.is_pending(snapshot):
            return faults.fault(snapshot, list(snapshot.registers.r))
        ending = stack.collision_in_progress(snapshot) or idle.judge(snapshot, data)
        if ending is None:
            return None
        return stack.collision_earlier(snapshot) or ending
