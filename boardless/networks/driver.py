"""A booted chip as a runtime's adapter sees it: words in memory, and calls that take words."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from boardless.diagnosis.ending import Ending
from boardless.diagnosis.snapshot import Snapshot
from boardless.diagnosis.unwind import Frame, call_before, unwind
from boardless.hardware.cortex_m import LR, code_address
from boardless.runs.chip import Chip
from boardless.runs.launch import Launch
from boardless.runs.targets.steering import Failed
from boardless.util.errors import FirmwareError, NotModelled, Unsupported
from boardless.util.text import printable

MASK_INTERRUPTS = b"\x72\xb6\x70\x47"  # cpsid i; bx lr
# CPACR |= 0xF << 20; dsb; isb; bx lr
ENABLE_FPU = bytes.fromhex("4ef68850cef20000016841f470010160bff34f8fbff36f8f7047")
SLICE = 0.1  # virtual seconds between looks at an image without symbols
PATIENCE_WITH_GAPS = 0.1  # Renode takes longer than the chip to poll, and the wait is in vain
FRAME_BYTES = 80  # of a call with no argument on the stack


class Stuck(Exception):
    """The firmware did not get as far as a function."""

    def __init__(self, text: str, frames: list[Frame], is_fault: bool) -> None:
        self.text, self.frames, self.is_fault = text, frames, is_fault


class CallFailed(FirmwareError):
    """A function of the runtime has crashed, or has reported an error."""


@dataclass(frozen=True)
class Call:
    """One that the firmware has made."""

    function: str
    arguments: tuple[int, ...]
    result: int


class Driver:
    def __init__(self, launch: Launch, seconds_per_call: float) -> None:
        """The launch's own time limit is for the firmware, on its way to the network."""
        self.launch, self.image, self.board = launch, launch.image, launch.board
        self._patience, self._seconds_per_call = launch.time_limit, seconds_per_call
        self._chip = Chip(launch.using(time_limit=launch.time_limit + seconds_per_call))
        self._actions = self._chip.actions
        self._steering = self._actions.steering
        if self.image.symbols:  # without which there may be no way past
            self._steering.patience_with_gaps = PATIENCE_WITH_GAPS
        self.emulator = self._steering.emulator
        self._is_alone = False

    def twin(self) -> "Driver":
        """Another boot of the same image, on an emulator of its own."""
        return Driver(self.launch, self._seconds_per_call)

    def close(self) -> None:
        self._chip.close()

    @property
    def printed(self) -> str:
        return self._chip.console.text

    def run_to_main(self) -> None:
        if "main" not in self.image.symbols:
            raise Unsupported("The image has no main, by which its start-up would be over.")
        self._run_to([self.image.symbols["main"].address])
        self._execute(ENABLE_FPU)  # which some firmware does only in main

    def run_through(self, functions: Sequence[str]) -> Call:
        """Until the firmware has called one of them, and that call has returned."""
        names = {self.image.symbols[name].address: name for name in functions}
        self._run_to(list(names))
        entry = self._steering.registers()
        try:
            self._run_to([code_address(entry.r[LR])])
        except Stuck as stuck:
            problem = f"{names[entry.pc]} did not return.\n{stuck.text}"
            raise (CallFailed if stuck.is_fault else NotModelled)(problem) from None
        return Call(names[entry.pc], entry.r[:4], self._steering.registers().r[0])

    def run_until(self, is_ready: Callable[[], bool]) -> None:
        """Until that has held at two looks in a row, so that the step which brought it is over."""
        was_ready = False
        while True:
            ending = self._ending([], SLICE)
            assert ending
            stop = self._steering.target.last_stop
            if not (stop and stop.reason == "time"):
                raise self._stuck(ending)
            if was_ready and is_ready():
                return
            was_ready = is_ready()
            if not was_ready and self.emulator.elapsed() > self._patience:
                raise self._stuck(Ending("running", f"After {self._patience:g} s: still running."))

    def _run_to(self, addresses: list[int]) -> None:
        if ending := self._ending(addresses, self._patience):
            raise self._stuck(ending)

    def _ending(self, addresses: list[int], seconds: float) -> Ending | None:
        try:
            return self._steering.run_to(addresses, seconds)
        except Unsupported as gap:
            return Ending("running", str(gap))

    def _stuck(self, ending: Ending) -> Stuck:
        snapshot = Snapshot(self.image, self.board, self.emulator)
        frames = list(unwind(snapshot, list(snapshot.registers.r)))
        if not self.image.symbols:  # the diagnosis shows only its first few guesses
            sp, top = snapshot.registers.sp, self.image.vector(0)
            words = snapshot.words(sp, (top - sp) // 4) if snapshot.is_ram(sp) and sp < top else []
            calls = (call_before(snapshot, word) for word in words)
            frames += [Frame(call, sp, guessed=True) for call in calls if call]
        return Stuck(ending.text, frames, ending.kind == "fault")

    def call(self, function: str | int, *words: int) -> int:
        """With interrupts off, so that no handler or task meets the network half-way."""
        if not self._is_alone:
            self._execute(MASK_INTERRUPTS)
            self._is_alone = True
        address = function if isinstance(function, int) else self.image.symbols[function].address
        prototype = f"uint32_t f({', '.join(['uint32_t'] * len(words)) or 'void'})"
        try:
            return int(self._actions.call(address, prototype, words).value)
        except Failed as failed:
            ending = failed.ending
            problem = printable("\n".join([failed.problem, *([ending.text] if ending else [])]))
            if ending and ending.kind != "fault":
                raise Unsupported(
                    f"{problem}\nIf it only needs longer, raise --time-limit."
                ) from None
            raise CallFailed(problem) from None

    def _execute(self, instructions: bytes) -> None:
        code, frame = self.store(instructions), self.store(bytes(FRAME_BYTES))
        if not (ending := self._steering.park(self._patience)):
            self._steering.order(code, frame, stack_bytes=0, stride=0, count=1)
            ending = self._steering.make_calls(self._patience)
        if ending:
            raise Unsupported(f"No call can be made where the firmware stands: {ending.text}")

    def store(self, data: bytes) -> int:
        """In memory that is lent to the chip."""
        return int(self._actions.allocate(bytearray(data)).value)

    @property
    def rams(self) -> list[range]:
        return [each for each in (self.board.ram, self.board.ccm, *self.board.sdram) if each]

    def memory_digest(self) -> bytes:
        digest = hashlib.sha256()
        for span in (*self.rams, self._steering.room.memory):
            digest.update(self.read(span.start, len(span)))
        return digest.digest()

    def is_memory(self, address: int, size: int = 1) -> bool:
        spans = (self.board.flash, *self.rams, self._steering.room.memory)
        return any(span.start <= address <= span.stop - size for span in spans)

    def read(self, address: int, size: int) -> bytes:
        self._require_memory(address, size)
        return self._steering.read(address, size)

    def write(self, address: int, data: bytes) -> None:
        self._require_memory(address, len(data))
        self._steering.write(address, data)

    def unpack(self, layout: str, address: int) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(address, struct.calcsize(layout)))

    def words(self, address: int, count: int) -> list[int]:
        return list(self.unpack(f"<{count}I", address))

    def word(self, address: int) -> int:
        return self.words(address, 1)[0]

    def _require_memory(self, address: int, size: int) -> None:
        if size and not self.is_memory(address, size):
            raise Unsupported(
                f"The network keeps {size:,} bytes at {address:#010x}, where Boardless models no "
                f"memory on the {self.board.name}."
            )
