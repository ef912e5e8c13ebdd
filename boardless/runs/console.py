"""A target's UART as lines, which the firmware is run just far enough to print."""

import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from boardless.diagnosis.ending import Ending, Symptom
from boardless.emulators.base import Output, Receiver
from boardless.runs.targets.base import Target
from boardless.runs.targets.checked import USUAL_SLOWDOWN, CheckedTarget

MOST_OUTPUT = 16 << 20  # bytes that are kept, and that may come without a pause for input
EXTRA_TIME, MOST_EXTRA_TIME = 0.25, 40  # in time limits, for a check build: at once, and in all
HAND_OVER_SECONDS = 0.0004  # of each slice: another thread would take as much from this one
_LINE = re.compile(rb"([^\r\n]*)[\r\n]")


class Line(str):
    """A line that is not blank, without its end or any NUL byte."""

    offset: int  # of its first byte in the output
    ends: int  # the count of CR and LF bytes, up to and with its own


class Console:
    def __init__(self, target: Target, time_limit: float, on_output: Receiver) -> None:
        self.target, self.time_limit = target, time_limit
        self.output = bytearray()
        self.ending: Ending | None = None  # once it has finished or faulted
        self.on_output = on_output
        self._lines: deque[Line] = deque()
        self._unfinished = bytearray()
        self._received = self._line_ends = 0
        self.longest_wait = time_limit
        self.waits_for_checks = True  # see _allow_for_checks
        self.work = 0.0  # host seconds of its slices that a second emulator could have saved
        self.on_slice: Callable[[float, float, float], None] | None = None  # see HeadStart.keep_up
        self.allow(time_limit)

    def allow(self, seconds: float) -> None:
        """Start a new time limit."""
        self._allowed, self._deadline = seconds, self.target.elapsed() + seconds
        self.longest_wait = max(self.longest_wait, seconds)
        self._extra_seconds = 0.0
        self._flood_at = self._received + MOST_OUTPUT

    def next(self) -> Line | Ending:
        """The next line or, when there is none, the reason."""
        while not self._lines:
            if pause := self.step():
                if pause.kind != "running":
                    self._end_line(self._received)
                return self._lines.popleft() if self._lines else pause
        return self._lines.popleft()

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def unfinished(self) -> str:
        """The line that it is in the middle of."""
        return self._unfinished.replace(b"\0", b"").decode(errors="replace")

    def step(self) -> Ending | None:
        """Run for one slice of time."""
        if self.ending:
            return self.ending
        if flood := self._flood():
            return flood
        if self._allowed == self.time_limit:  # which starts again with each row of recorded data
            fed_at = (each.fresh_at for each in self.target.played())
            self._deadline = max(self._deadline, max(fed_at, default=0) + self._allowed)
        remaining = self._deadline - self.target.elapsed()
        if remaining <= 1e-6 and self._allow_for_checks():
            return None
        if remaining > 1e-6:
            if self.on_slice:
                self.on_slice(self.target.elapsed(), self._deadline, self.work)
            began = time.monotonic()
            pause = self.target.advance(remaining, self.receive)
            self.work += max(time.monotonic() - began - HAND_OVER_SECONDS, 0)
        else:
            late = self.target.out_of_time()
            is_late = late.kind in ("running", "fault")
            pause = (
                replace(late, text=f"After {self._allowed:g} s: {late.text}") if is_late else late
            )
        if pause and pause.kind in ("finished", "fault"):
            self.ending = pause
        return pause

    def run(self, seconds: float, is_judged: bool) -> Ending | None:
        """One slice with no time limit, even if it has finished: a pin or time may wake it."""
        self.wake()
        if pause := self.ending or self._flood():
            return pause
        pause = self.target.advance(seconds, self.receive, is_judged)
        if pause and pause.kind == "fault":
            self.ending = pause
        return pause

    def wake(self) -> None:
        if self.ending and self.ending.kind == "finished":
            self.ending = None

    def _flood(self) -> Ending | None:
        if self._received <= self._flood_at:
            return None
        return Ending("running", f"the firmware printed more than {MOST_OUTPUT >> 20} MB")

    def _allow_for_checks(self) -> bool:
        """Give a check build more time if the release build got further in what was allowed."""
        if not (self.waits_for_checks and isinstance(self.target, CheckedTarget)):
            return False
        true_deadline = self._deadline - self._extra_seconds
        if not self.target.is_behind(true_deadline):
            return False
        # A value that was made up may send the two builds different ways, and no wait mends that.
        is_comparable = not self.target.excuse(Symptom.WRONG_OUTPUT)
        most = MOST_EXTRA_TIME if is_comparable else USUAL_SLOWDOWN
        if self._extra_seconds < most * self._allowed:
            self._extra_seconds += EXTRA_TIME * self._allowed
        else:
            self.target.give_up("the checks are too slow")
            self._extra_seconds = 0.0
        self._deadline = true_deadline + self._extra_seconds
        return True

    def receive(self, sent: Output) -> None:
        self.on_output(sent)
        data = sent.data
        self.output += data[: MOST_OUTPUT - len(self.output)]
        complete = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        for found in _LINE.finditer(data, 0, complete):
            self._unfinished += found[1]
            self._line_ends += 1
            self._end_line(self._received + found.end(1))
        self._unfinished += data[complete:]
        self._received += len(data)

    def _end_line(self, end: int) -> None:
        line = Line(self.unfinished)
        line.offset = end - len(self._unfinished)
        line.ends = self._line_ends
        self._unfinished.clear()
        if line.strip():
            self._lines.append(line)
