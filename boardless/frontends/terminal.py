"""`sim`: the firmware's UART in the user's terminal."""

import codecs
import contextlib
import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from dataclasses import replace

from boardless.diagnosis.ending import Ending, Symptom
from boardless.emulators.base import Output
from boardless.hardware.board import PINS
from boardless.image import symbols
from boardless.runs.chip import Chip
from boardless.runs.feeding import feed
from boardless.runs.launch import Launch
from boardless.runs.targets.checked import CheckedTarget
from boardless.runs.targets.emulated import EmulatedTarget
from boardless.util.errors import NotModelled
from boardless.util.text import counted, printable

STDIN = 0
MOST_PIN_CHANGES = 20
RAW_ARRAY = re.compile(r"([0-9a-f]{32})[0-9a-f]{200,}")


class Screen:
    """Shows UART bytes as they come, with any kind of line end, and nothing that steers."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._other_half = ""  # of the last line end, which may come in the next bytes
        self._mid_line = False

    def show(self, data: bytes) -> None:
        shown = []
        for piece in re.findall(r"[^\r\n\0]+|[\r\n]", self._decode(data)):
            if piece == self._other_half:
                self._other_half = ""
                continue
            self._other_half = {"\r": "\n", "\n": "\r"}.get(piece, "")
            self._mid_line = not self._other_half
            shown.append(RAW_ARRAY.sub(r"\1...", piece) if self._mid_line else "\n")
        print(printable("".join(shown)), end="", flush=True)

    def end_line(self) -> None:
        if self._mid_line:
            self.show(b"\n")


def simulate(launch: Launch, inputs: str = "") -> str:
    """Show one boot, keep its bytes in uart.log, and say how it ended."""
    screen = Screen()
    with launch.folder.file("uart.log").open("wb") as log:

        def on_output(sent: Output) -> None:
            log.write(sent.data)
            screen.show(sent.data)

        chip = Chip(replace(launch, on_output=on_output))
        try:
            if launch.program.lesson or inputs or symbols.READ_ARRAY in launch.image.symbols:
                feed(chip, inputs)
                if launch.program.lesson:
                    chip.finish()
                else:
                    chip.run_out()
            else:
                _converse(chip)
            gaps = _gaps_used(chip)
            played = [*map(str, chip.played)]  # before the release build runs in its place
            unchecked = _judge_fit(chip)
        finally:
            chip.close()
            screen.end_line()
    ending = chip.pause.text if chip.pause else "the firmware waits for more input"
    notes = [f"It used {gap}, which Boardless does not model." for gap in gaps]
    notes += [f"Not checked: {each}." for each in unchecked] + launch.suppressions.notes
    return "\n".join([ending, *played, *chip.notes, *notes])


def _gaps_used(chip: Chip) -> list[str]:
    """No check follows `sim`, so it refuses a run that had to do without something."""
    target = chip.console.target
    if excuse := target.excuse(Symptom.UNCHECKED_RUN if chip.is_running else Symptom.UNCHECKED_END):
        raise excuse
    return target.gaps_used()


def _judge_fit(chip: Chip) -> list[str]:
    """A check build has more memory than the chip. Returns the checks that it could not make."""
    target = chip.console.target
    if not isinstance(target, CheckedTarget):
        return chip.launch.unchecked
    unchecked = target.unchecked()
    if not chip.is_running and (fault := target.fault_of_release()):
        chip.stop_at(fault)
    return unchecked


def _converse(chip: Chip) -> None:
    """Pass typed keys on at once. Piped input waits until the firmware listens."""
    console, typing = chip.console, True
    with _keys_unbuffered():
        while not (pause := console.step()) or (pause.kind == "listening" and typing):
            early = os.isatty(STDIN) or console.target.elapsed() > 1
            if (
                typing
                and (pause or early)
                and select.select([STDIN], [], [], None if pause else 0)[0]
            ):
                typing = bool(keys := os.read(STDIN, 4096))
                if typing:
                    chip.write(keys)
                    console.allow(console.time_limit)
    chip.stop_at(pause)
    if not console.output:
        _show_pins(chip)


def _show_pins(chip: Chip) -> None:
    """Silent firmware passes if it moves a pin, or reads samples: a detector may find nothing."""
    target = chip.console.target
    has_read = any(each.reads for each in chip.played)
    if not isinstance(target, EmulatedTarget):
        raise chip.stopped()
    if has_read:
        changes = chip.changes_of()
    elif chip.launch.stated_uart:  # output was expected there, and pins are no substitute
        changes = []
    else:
        _run_while_pins_move(chip, target)
        changes = chip.changes_of()
    if target.excuse(Symptom.SILENCE) or target.has_mute_uart():
        raise chip.stopped()
    if not (changes or has_read):
        advice = " If it starts late, raise --time-limit." if chip.is_running else ""
        raise NotModelled(f"There is nothing to judge it by.{advice}\n{chip.stopped()}")
    print(f"The firmware printed nothing, and made {counted(len(changes), 'pin change')}.")
    for change in changes[:MOST_PIN_CHANGES]:
        print(f"{change.seconds:8.3f} s  {change}")
    if len(changes) > MOST_PIN_CHANGES:
        print(f"To see them all, give --uart {PINS}.")


def _run_while_pins_move(chip: Chip, target: EmulatedTarget) -> None:
    """A tick that blinks an LED brings no output, so the run has ended early."""
    if not chip.is_running and target.may_move_pins():
        chip.run_for(max(chip.launch.time_limit - target.elapsed(), 0))
        chip.pause = Ending(
            "running", f"After {target.elapsed():g} s: an interrupt still moves pins"
        )


@contextlib.contextmanager
def _keys_unbuffered() -> Iterator[None]:
    """As a serial terminal: no echo, no waiting for Enter, and Enter sends CR."""
    if not os.isatty(STDIN) or os.tcgetpgrp(STDIN) != os.getpgrp():
        yield
        return
    before = termios.tcgetattr(STDIN)
    try:
        tty.setcbreak(STDIN)
        mode = termios.tcgetattr(STDIN)
        mode[tty.IFLAG] &= ~termios.ICRNL
        termios.tcsetattr(STDIN, termios.TCSANOW, mode)
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSADRAIN, before)
