"""Runs the boot that a replay will need on a second emulator, while the test is still running.

The replay itself does not change, and judges nothing in another thread. A thread only makes the
calls that the replay is likely to make of its target, and keeps their results. An emulator is
deterministic, so for the same calls those are the results that the replay would get. At any other
call the head start is `Useless`, and the replay begins again on a new boot.
"""

import logging
import threading
import time
from collections import deque
from typing import Any, NamedTuple, cast

from boardless.diagnosis.ending import Ending
from boardless.emulators.base import Boot, Output, Receiver
from boardless.emulators.pool import Lease
from boardless.runs.launch import Launch
from boardless.runs.recording import Answered, Event, Printed, RanOut, Waited
from boardless.runs.targets.base import Target
from boardless.runs.targets.emulated import LONGEST_SLICE, EmulatedTarget
from boardless.runs.targets.precisions import precision_stop

log = logging.getLogger(__name__)

MOST_KEPT, SLICE_BYTES = 128 << 20, 500  # bytes of results; what a slice takes beside its output


class Useless(Exception):
    """The replay has made a call that the head start did not."""


class Slice(NamedTuple):
    """What one call of `advance` gave."""

    outputs: list[Output]
    ending: Ending | None
    elapsed: float


class HeadStart:
    """It follows the test's chip through `note` and `keep_up`, and ends at `take` or `drop`."""

    def __init__(self, launch: Launch) -> None:
        """`launch` is the boot of the replay."""
        self.launch = launch
        self.seconds = 0.0  # of the host, that its emulator has worked
        self.work_ahead = 1.0  # for each second so far. With no count of inputs, as much again.
        self._thread: threading.Thread | None = None
        self._calls: deque[Slice | Answered] = deque()  # the thread's, until it has ended
        self._changed = threading.Condition()  # guards the rest
        self._answers: deque[Answered] = deque()
        self._answer_bytes = 0
        self._run_to = 0.0
        self._target: EmulatedTarget | None = None  # once it has booted
        self._is_worth_waiting = False  # for its boot: its emulator has got over its start
        self._is_over = self._is_taken = False

    def begin(self) -> None:
        """Before the test's chip boots: boot beside it, if there is an emulator for each."""
        launch = self.launch
        self._start(launch.pool.spare(launch.emulator, launch.board, leaving=1))

    def note(self, event: Event) -> None:
        """The test's chip has recorded this."""
        if isinstance(event, Printed | Waited | RanOut):
            return
        with self._changed:
            if not isinstance(event, Answered) or self._answer_bytes > MOST_KEPT:
                self.drop()  # what the other events do depends on when they come
            elif not self._is_over:
                self._answers.append(event)
                self._answer_bytes += len(event.data or b"") + SLICE_BYTES
                self._changed.notify()

    def keep_up(self, elapsed: float, deadline: float, work: float) -> None:
        """The test's chip is about to run a slice from `elapsed`, and so may this one.

        `work` is that chip's `Console.work` so far.
        """
        if self._is_over:
            return
        with self._changed:
            self._run_to = min(elapsed, deadline - LONGEST_SLICE)
            self._changed.notify()
        if not self._thread:
            self._start(self._spare_emulator(work * self.work_ahead))

    def take(self) -> Target | None:
        """The target for the replay, which must close it. None if a new boot would be quicker."""
        with self._changed:
            self._is_taken = self._is_worth_waiting and not self._is_over
            self.drop()
        if not (self._is_taken and self._thread):
            return None
        self._thread.join()
        return cast(Target, _Playback(self._target, self._calls)) if self._target else None

    def drop(self) -> None:
        """It does not wait: the thread gives its emulator back."""
        with self._changed:
            self._is_over = True
            self._changed.notify()

    def _spare_emulator(self, work: float) -> Lease | None:
        launch, pool = self.launch, self.launch.pool
        may_start = launch.settings.is_worth_an_emulator(pool.replay_seconds + work)
        most = launch.settings.most_jobs if may_start else 0
        return pool.spare(launch.emulator, launch.board, most)

    def _start(self, lease: Lease | None) -> None:
        if lease:
            self._is_worth_waiting = self.launch.pool.has_started(lease.emulator)
            arguments = lease, self.launch.setup
            self._thread = threading.Thread(target=self._run, args=arguments, daemon=True)
            self._thread.start()

    def _run(self, lease: Lease, setup: Boot) -> None:
        try:
            began = time.monotonic()
            target = EmulatedTarget(lease, setup)
            with self._changed:
                if self._is_worth_waiting:
                    self.seconds += time.monotonic() - began
                self._target, self._is_worth_waiting = target, True
            self._run_ahead(target)
            with self._changed:
                self._changed.wait_for(lambda: self._is_over)
        except Exception as error:  # the replay will meet it again, in the right order
            log.debug("the head start failed: %s", error)
            with self._changed:
                self._target = None
        if not (self._is_taken and self._target):
            lease.release()

    def _run_ahead(self, target: EmulatedTarget) -> None:
        def can_go_on() -> bool:
            return bool(self._answers) if target.wants_array else target.elapsed() <= self._run_to

        kept, ending = 0, None
        while kept < MOST_KEPT and not ending:
            with self._changed:
                self._changed.wait_for(lambda: self._is_over or can_go_on())
                if self._is_over:
                    return
                answer = self._answers.popleft() if target.wants_array else None
            if answer:
                target.answer(answer.data)
                self._calls.append(answer)
            outputs: list[Output] = []
            began = time.monotonic()
            ending = target.advance(LONGEST_SLICE, outputs.append)
            self.seconds += time.monotonic() - began
            self._calls.append(Slice(outputs, ending, target.elapsed()))
            kept += SLICE_BYTES + sum(len(each.data) for each in outputs)


class _Playback:
    """A `Target` that gives the results that were kept, and then runs on by itself."""

    def __init__(self, target: EmulatedTarget, calls: deque[Slice | Answered]) -> None:
        self._target, self._calls, self._elapsed = target, calls, 0.0

    def advance(self, seconds: float, output: Receiver, is_judged: bool = True) -> Ending | None:
        if not self._calls:
            return self._target.advance(seconds, output, is_judged)
        kept = self._calls[0]
        if not (isinstance(kept, Slice) and seconds >= LONGEST_SLICE and is_judged):
            raise Useless
        self._calls.popleft()
        self._elapsed = kept.elapsed
        for sent in kept.outputs:
            output(sent)
        return kept.ending

    def answer(self, data: bytes | None) -> None:
        if not self._calls:
            self._target.answer(data)
        elif self._calls[0] == Answered(data):
            self._calls.popleft()
        else:
            raise Useless

    def elapsed(self) -> float:
        return self._elapsed if self._calls else self._target.elapsed()

    def played(self) -> list[Any]:
        return []  # a boot with devices has no head start

    def close(self) -> None:
        self._target.close()

    def __getattr__(self, name: str) -> Any:
        """Anything else may look at the chip, which must not have run further than the replay."""
        if self._calls:
            raise Useless
        return getattr(self._target, name)


def head_start_for(launch: Launch) -> HeadStart | None:
    """For the first of the other boots, unless the test's chip decides what that one is given."""
    others = launch.alternatives()
    is_plain = launch.bulk and not (launch.devices or launch.suppressions.are_any)
    is_plain &= not launch.settings.coverage  # code that it alone had run would count
    is_plain &= precision_stop(launch.image) is None  # and so would its later precisions
    return HeadStart(others[0]) if others and is_plain and launch.settings.most_jobs > 1 else None
