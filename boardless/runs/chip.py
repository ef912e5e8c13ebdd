"""A booted chip, from reset to the verdict on its run."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Self

from boardless.runs.calling import Calling
from boardless.runs.head_start import HeadStart, head_start_for
from boardless.runs.launch import Launch
from boardless.runs.replay import confirm, repeated
from boardless.util.progress import Item, progress, seconds_to_come

LAST_LOOK = 1.0  # virtual seconds that firmware runs on after a test, in case it faults
OF_THE_TEST = ("recording", "text_checks", "varying_lines", "was_checked", "were_pins_checked")


class Chip(Calling):
    """Made by `Bench.boot`. As a context manager it calls `conclude` at the end."""

    is_concluded = False
    _head_start: HeadStart | None = None

    @classmethod
    def under_test(cls, launch: Launch) -> Self:
        """One that will be concluded, so that its replay is worth a head start."""
        if not (head_start := head_start_for(launch)):
            return cls(launch)
        try:
            head_start.begin()
            chip = cls(launch)
        except BaseException:
            head_start.drop()
            raise
        chip._head_start = head_start
        chip.console.on_slice, chip.recording.on_event = head_start.keep_up, head_start.note
        weakref.finalize(chip, head_start.drop)
        return chip

    def counted(self, inputs: Sequence[Item]) -> Iterator[Item]:
        """Those that it is about to be sent. That shows progress, and how much work is to come."""
        before = self.console.work
        for done, item in enumerate(progress(inputs, "input")):
            left = seconds_to_come(self.console.work - before, done, len(inputs) - done)
            if self._head_start and left:
                self._head_start.work_ahead = left / self.console.work
            yield item

    def conclude(self) -> None:
        """Look for a late fault, then require the same results of the other boots."""
        if self.is_concluded:
            return
        self.is_concluded = True
        try:
            if not (self.is_running or self.is_held):
                self.console.waits_for_checks = False  # it would take a second emulator
                self.run_out(min(LAST_LOOK, self.console.time_limit))
            confirm(self, self._head_start)
        finally:
            self.close()

    def close(self) -> None:
        if self._head_start:
            self._head_start.drop()
        super().close()

    def boot_again(self, launch: Launch) -> None:
        fresh = repeated(self, launch.quiet())
        vars(self).update({k: v for k, v in vars(fresh).items() if k not in OF_THE_TEST})
        self._actions, self._acted_at, self._is_damaged = fresh._actions, fresh._acted_at, False
        self.launch = replace(fresh.launch, on_output=launch.on_output)
        self.console.on_output = launch.on_output or self.console.on_output

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if error is None:
            self.conclude()
        else:
            self.close()
