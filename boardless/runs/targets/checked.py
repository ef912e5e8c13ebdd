"""A check build on an emulator. It is larger and slower than the release build, so it must not be
the one to say that the program does not fit, is late, or hangs. For that the release build is given
the same input.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from boardless.diagnosis.ending import Ending
from boardless.emulators.base import Boot, Output, Receiver
from boardless.emulators.pool import Lease
from boardless.image.image import Symbol
from boardless.runs.targets.emulated import LONGEST_SLICE, EmulatedTarget
from boardless.util.errors import NotModelled

SHORTEST_SLICE = 1e-6  # virtual seconds
USUAL_SLOWDOWN = 4


@dataclass(frozen=True)
class Given:
    """Something that the host did to the chip."""

    seconds: float
    repeat: Callable[[EmulatedTarget], object]
    is_timed: bool = False  # it must not come early, even to firmware that only waits


class CheckedTarget(EmulatedTarget):
    def __init__(
        self, lease: Callable[[], Lease], boot: Boot, release: Boot, bulk: bool = True
    ) -> None:
        """`lease` gives an emulator each time that it is called."""
        super().__init__(lease(), boot, bulk)
        self._new_lease, self._release = lease, release
        self._is_release = boot is release
        self.is_known_to_be_long = False
        self.on_giving_up: Callable[[str], None] = lambda reason: None
        self.zeroed: Callable[[], Boot] | None = None  # the same, with unset variables at 0
        self.stubs_with_outputs: Callable[[], list[Symbol]] = list
        self._witness: _Witness | None = None
        self._given: list[Given] = []
        self._repeated = 0  # how much of that this boot has been given
        self._printed = self._passed_on = 0  # bytes: in this boot, and in any
        self._pacer: CheckedTarget | None = None
        self._ending: Ending | None = None
        self._overflow: Ending | None = None
        self._unchecked: list[str] = []

    def advance(self, seconds: float, output: Receiver, is_judged: bool = True) -> Ending | None:
        is_listening = self._ending is not None and self._ending.kind == "listening"
        is_held = self._wanted is not None  # so no time passes until it is given its array
        for given in self._given[self._repeated :]:
            if given.seconds > self.elapsed() + SHORTEST_SLICE and (
                (given.is_timed and not is_held) or not is_listening
            ):
                seconds = min(seconds, given.seconds - self.elapsed())
                break
            given.repeat(self)
            self._repeated += 1
        ending = self._ending = super().advance(seconds, partial(self._pass_on, output), is_judged)
        if ending is None or (ending.kind != "fault" and self._awaits_more(ending)):
            return None
        if self._is_release:
            return self._overflow if self._overflow and ending.text.startswith("hang") else ending
        if self.is_steered:  # the release build could not be given the same
            return None if ending.is_read_from_code and ending.kind == "fault" else ending
        if ending.is_out_of_room:
            self._overflow = ending if ending.location else None
            self.give_up(f"the checks need more RAM than {self.name} has")
        elif ending.is_read_from_code:
            self.become_release()
        else:
            self._refuse_if_left_unset_by_a_stub(ending)
            return ending
        return None

    def give_up(self, reason: str) -> None:
        self._unchecked.append(
            f"memory and arithmetic, some time after its first {self._passed_on:,} bytes of "
            f"output: {reason}, so the release build took over"
        )
        self.on_giving_up(reason)
        self.become_release()

    def become_release(self) -> None:
        """Boot the release build, which is given all the same. Its first output is not repeated."""
        self._is_release, self._ending = True, None
        self._repeated = self._printed = 0
        self.start(self._release)

    def is_behind(self, deadline: float) -> bool:
        """Whether the release build, by this time, has printed more than this one has so far."""
        if self._is_release:
            return False
        if self.is_steered:
            return self.elapsed() < USUAL_SLOWDOWN * deadline
        if self.is_known_to_be_long and self.elapsed() < USUAL_SLOWDOWN * deadline:
            return True  # which saves a second emulator; a test's replay still times that build
        if self._pacer is None:
            self._pacer = CheckedTarget(self._new_lease, self._release, self._release, self._bulk)
            self._pacer._given = self._given
        pacer = self._pacer
        pacer._run_quietly(deadline, most_bytes=self._printed)
        return pacer._printed > self._printed

    def fault_of_release(self) -> Ending | None:
        """Run the release build as far as this one has come. Nothing but `close` may follow."""
        if self._is_release or self.is_steered:
            return None
        deadline = 2 * self.elapsed() + LONGEST_SLICE  # with time to spare
        self.become_release()
        ending = self._run_quietly(deadline, most_bytes=math.inf)
        return ending if ending and ending.kind == "fault" else None

    def out_of_time(self) -> Ending:
        pacer = self._pacer
        if pacer and pacer._ending and pacer._printed <= self._printed and not self._is_release:
            return pacer._ending
        late = super().out_of_time()
        return self._overflow if self._overflow and late.kind == "fault" else late

    def answer(self, data: bytes | None) -> None:
        self._give(lambda target: EmulatedTarget.answer(target, data))

    def write(self, data: bytes) -> None:
        self._give(lambda target: EmulatedTarget.write(target, data))

    def monitor(self, command: str) -> str:
        return str(self._give(lambda target: EmulatedTarget.monitor(target, command)))

    def drive_pin(self, pin: str, is_high: bool | None) -> None:
        self._give(lambda target: EmulatedTarget.drive_pin(target, pin, is_high), is_timed=True)

    def unchecked(self) -> list[str]:
        return self._unchecked + super().unchecked()

    def close(self) -> None:
        try:
            super().close()
        finally:
            for other in filter(None, (self._pacer, self._witness)):
                other.close()

    def _is_true_value(self, finding: Ending) -> bool:
        """It is, if a build that has no such fill meets it in the same place."""
        if self.is_steered or not self.zeroed:
            return super()._is_true_value(finding)
        return finding.location in self._witness_so_far().places

    def _refuse_if_left_unset_by_a_stub(self, ending: Ending) -> None:
        """A fault that needs an unset variable is no proof, if a stubbed function would set one."""
        if ending.kind != "fault" or not (stubs := self.stubs_with_outputs()):
            return
        with self.lease.in_use():
            names = self.inspector.called_from_the_stack(stubs)
        if names and not self._witness_so_far().has_stopped_at(ending.location):
            raise NotModelled(
                f"A stub writes nothing through a pointer, so {' or '.join(names)} may have left a "
                f"variable unset. Initialise it, or stub the function that uses it.\n"
                f"That may be the cause of what followed: {ending.text}"
            )

    def _witness_so_far(self) -> "_Witness":
        assert self.zeroed
        if self._witness is None:
            self._witness = _Witness(self._new_lease, self.zeroed(), self._bulk, self._given)
        self._witness._run_quietly(self.elapsed() + LONGEST_SLICE, most_bytes=math.inf)
        return self._witness

    def _awaits_more(self, ending: Ending) -> bool:
        """Whether something that this boot has yet to be given may set it going again."""
        coming = self._given[self._repeated :]
        if ending.kind == "listening":
            return bool(coming)
        return not self._last_ending and any(given.is_timed for given in coming)

    def _run_quietly(self, deadline: float, most_bytes: float) -> Ending | None:
        if self._ending and self._ending.kind != "listening":
            return self._ending
        while self._printed <= most_bytes and deadline - self.elapsed() > SHORTEST_SLICE:
            if ending := self.advance(deadline - self.elapsed(), lambda _: None):
                return ending
        return None

    def _give(self, action: Callable[[EmulatedTarget], object], is_timed: bool = False) -> object:
        for earlier in self._given[self._repeated :]:
            earlier.repeat(self)
        result = action(self)
        self._given.append(Given(self.elapsed(), action, is_timed))
        self._repeated = len(self._given)
        return result

    def _pass_on(self, output: Receiver, sent: Output) -> None:
        new = sent.data[max(self._passed_on - self._printed, 0) :]
        self._printed += len(sent.data)
        self._passed_on += len(new)
        if new:
            output(sent._replace(data=new))


class _Witness(CheckedTarget):
    """Is given the same input, and notes where it meets the fill."""

    def __init__(
        self, lease: Callable[[], Lease], boot: Boot, bulk: bool, given: list[Given]
    ) -> None:
        super().__init__(lease, boot, boot, bulk)
        self._given = given
        self.places: set[str | None] = set()

    def has_stopped_at(self, location: str | None) -> bool:
        return bool(self._ending and self._ending.location == location)

    def _is_true_value(self, finding: Ending) -> bool:
        self.places.add(finding.location)
        return True
