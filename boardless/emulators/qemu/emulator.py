"""QEMU as an `Emulator`: a new process for each boot, driven through its GDB server.

QEMU cannot be told to stop at a virtual time. So we interrupt it now and then and read a clock; a
stop point that it meets after the slice's end waits for the next slice. At each one its clock leaps
to the next timer event, so which are set must never depend on when we interrupted.
"""

import re
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from boardless.emulators.base import Boot, Gap, Output, Receiver, Registers, Reliance, Stop
from boardless.emulators.qemu import gaps
from boardless.emulators.qemu.core import CLOCK_HZ, Core, after_lockup
from boardless.emulators.qemu.process import UARTS, QemuProcess
from boardless.emulators.qemu.remote import (
    ACCESS,
    BREAKPOINT,
    READ,
    WRITE,
    Remote,
    StopPoint,
    breakpoint_at,
)
from boardless.emulators.qemu.uart import UartWatch
from boardless.emulators.semihosting import CALL, Semihost, call_sites
from boardless.hardware import thumb
from boardless.hardware.board import CCM_START, RAM_START, SEMIHOSTING
from boardless.hardware.cortex_m import (
    EXC_RETURN_PROCESS_STACK,
    LR,
    LR_AT_RESET,
    PC,
    is_exception_return,
)
from boardless.util.errors import InputError, ToolError

SPEED = 30  # about how many virtual seconds pass in one of wall time
INTERRUPTED = "T02"


class Qemu:
    name = "qemu"
    notes: list[str]

    def __init__(self) -> None:
        self._qemu: QemuProcess | None = None
        self._reader: threading.Thread | None = None

    def boot(self, boot: Boot) -> None:
        self.close()
        gaps.refuse_other_families(boot.board)
        self._boot = boot
        self._step_first = False
        self._breakpoints, self._lent = set(boot.breakpoints), range(0)
        self._gaps: list[Gap] = []
        self.notes, self._semihost = [], Semihost(self, boot)
        self._calls = set(call_sites(boot.image))
        self._lost_outputs = {} if boot.uart else gaps.lost_outputs(boot.board)
        self._lost: list[Gap] = []
        self._held: str | None = None  # a stop that came after the end of its slice
        self._recheck: set[StopPoint] = set()
        self._guard: set[StopPoint] = set()
        self._remains: Registers | None = None  # of a chip that QEMU could not keep
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._qemu = QemuProcess(boot, theirs)
        # Not straight to the caller, whom we would keep alive between runs.
        self._sent: deque[Output] = deque()
        self._qemu.output = self._stamping(self._sent.append)
        self._remote = remote = Remote(self._channel, self._qemu.chores)
        self._core = Core(remote)
        self._uart = UartWatch(self._qemu, remote, boot)
        with self._reporting_death():
            remote.ask("qXfer:features:read:target.xml:0,1")  # or it shows no single register
            # Version 8 moved 64 KB from the end of the RAM to the CCM, where the chip has them.
            has_ccm = self._has_ccm = remote.ask(f"m{CCM_START:x},1") != "E14"
            ram_end = RAM_START + (128 if has_ccm else 192) * 1024
            self._ram = range(RAM_START, min(ram_end, boot.board.ram.stop))
            self._missing = gaps.missing(boot.board, ram_end, has_ccm)
            gaps.refuse_at_sight(boot, self._missing)
            self._core.read_clock()
            for span in (self._ram, boot.board.ccm if has_ccm else range(0)):
                remote.write(span.start, bytes([boot.fill]) * len(span))
            for address, data in boot.image.segments:
                if address >= CCM_START:
                    remote.write(address, data)
        self._stop_points: set[StopPoint] = {breakpoint_at(at) for at in boot.breakpoints}
        self._stop_points |= {StopPoint(WRITE, span) for span in gaps.forbidden(boot.board)}
        self._stop_points |= {
            StopPoint(READ if span == gaps.SYSTEM_MEMORY else ACCESS, span)
            for span in self._missing
        }
        self._stop_points |= {
            StopPoint(READ, span) for span in (*gaps.CLOCK_FLAGS, gaps.past_ram(boot.board))
        }
        self._stop_points |= {breakpoint_at(at) for at in self._calls}
        self._stop_points |= {StopPoint(ACCESS, span) for span in self._lost_outputs}

    def run(self, seconds: float, output: Receiver) -> Stop:
        assert self._qemu, "boot comes first"
        due = self._core.ticks + max(round(seconds * CLOCK_HZ), 1)
        with self._reporting_death():
            try:
                stop = None
                while stop is None:
                    stop = self._advance(due)
                if stop.reason == "time":
                    self._uart.refuse_stall()
            except EOFError:
                if not (remains := after_lockup(self._qemu.last_words())):
                    raise
                self._remains, stop = remains, Stop("lockup", remains.pc)
        if self._qemu.executed:
            self._qemu.executed.update()
        self._uart.drain()
        while self._sent:
            output(self._sent.popleft())
        return stop

    def other_output(self) -> dict[str, bytes]:
        return self._qemu.other_output if self._qemu else {}

    def elapsed(self) -> float:
        return self._core.ticks / CLOCK_HZ

    def send(self, data: bytes) -> None:
        self._uart.unsent += data

    def is_sending(self) -> bool:
        return bool(self._uart.unsent)

    def read(self, address: int, size: int) -> bytes:
        if self._remains:
            return self._boot.image.read(address, size).ljust(size, b"\0")
        with self._reporting_death():
            return self._remote.read(address, size) or bytes(size)

    def write(self, address: int, data: bytes) -> None:
        end = address + len(data)
        memories = self._ram, self._boot.board.ccm, self._lent
        if not any(each.start <= address and end <= each.stop for each in memories):
            raise InputError(f"{len(data)} bytes at {address:#x} are outside the chip's RAM.")
        with self._reporting_death():
            self._remote.write(address, data)

    def guard(self, span: range) -> None:
        self._stop_points -= self._guard
        self._guard = {StopPoint(WRITE, span)}
        self._stop_points |= self._guard

    def registers(self) -> Registers:
        if self._remains:
            return self._remains
        with self._reporting_death():
            registers = self._core.registers()
            lr = registers.r[LR]
            in_handler = is_exception_return(lr) and lr != LR_AT_RESET
            if self._step_first and in_handler and lr & EXC_RETURN_PROCESS_STACK:
                return Registers(
                    registers.r, registers.xpsr, self._core.psp(scratch=self._ram.stop - 4), None
                )
            return registers

    def d0(self) -> bytes:
        with self._reporting_death():
            return self._core.d0()

    def set_breakpoint(self, address: int, is_on: bool) -> None:
        change = set.add if is_on else set.discard
        change(self._breakpoints, address)
        change(self._stop_points, breakpoint_at(address))

    def lend_memory(self, ring: int) -> tuple[range, int, memoryview | None]:
        """The 64 KB that QEMU has beside the RAM. The doorbell is a plain word of it."""
        self._lent = lent = gaps.spare_memory(self._boot, self._has_ccm)
        for kind, span in [each for each in self._stop_points if lent.start in each.span]:
            rest = range(span.start, lent.start), range(lent.stop, span.stop)
            self._stop_points.remove(StopPoint(kind, span))
            self._stop_points |= {StopPoint(kind, each) for each in rest if each}
        self.set_breakpoint(lent.start + ring, is_on=True)
        return lent[: -gaps.SPARE_GAP], lent[-gaps.SPARE_GAP], None

    def divert(self, address: int, slot: int) -> None:
        with self._reporting_death():
            if self._boot.image.has_runtime:  # whose MPU forbids all beyond the RAM
                bank = self._lent.stop - gaps.SPARE_BYTES
                self._core.open_to_the_mpu(bank, gaps.LOG2_SPARE, scratch=self._ram.stop - 4)
            self.write(slot, self._core.registers().pc.to_bytes(4, "little"))
            self._core.set_register(PC, address)
        self._held, self._step_first = None, False

    def serve_gdb(self, port: int, output: Receiver) -> int:
        """QEMU has one GDB server, so a new process takes over the RAM and the unsent input."""
        if (
            self._boot.uart == SEMIHOSTING
            or "initialise_monitor_handles" in self._boot.image.symbols
        ):
            raise gaps.unsupported("under GDB, it has no semihosting")
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError):
            raise InputError(f"Port {port} is in use; choose another with --gdb-port.") from None
        with listener:
            ram = self.read(RAM_START, len(self._ram))
            self.close()
            self._qemu = QemuProcess(self._boot, listener, ram)
            self._qemu.output = self._stamping(output)
            self._reader = threading.Thread(
                target=self._qemu.attend, args=[self._uart.unsent], daemon=True
            )
            self._reader.start()
            return int(listener.getsockname()[1])

    def catch_up(self) -> None:
        assert self._qemu, "serve_gdb comes first"
        for name in UARTS:
            self._qemu.drain(name)

    def gaps(self) -> list[Gap]:
        return self._gaps + self._lost + self._semihost.gaps

    def unchecked(self) -> list[str]:
        return ["the clock set-up and the UART's pin (QEMU has no RCC or GPIO)"]

    def kill(self) -> None:
        if qemu := self._qemu:
            qemu.process.kill()

    def close(self) -> None:
        if self._qemu:
            self._qemu.process.kill()
            if self._reader:
                self._reader.join()
            self._qemu.close()
            self._channel.close()
        self._qemu = self._reader = None

    def _stamping(self, output: Receiver) -> Callable[[str, bytes], None]:
        return lambda uart, data: output(Output(uart, self.elapsed(), data))

    def _advance(self, due: int) -> Stop | None:
        """Run to the next stop point, or for a moment."""
        if self._held is None:
            self._held = self._resume(due)
        if self._core.ticks >= due:
            return Stop("time")
        reply, self._held = self._held, None
        if not reply:
            return None
        pc = self._core.registers().pc
        if watched := re.search(r"(r|a|)watch:(\w+)", reply):
            kind, start = {"": WRITE, "r": READ, "a": ACCESS}[watched[1]], int(watched[2], 16)
            point = next(
                each
                for each in self._remote.stop_points
                if (each.kind, each.span.start) == (kind, start)
            )
            return self._on_watch(point, pc)
        if pc in self._calls:
            return self._serve_semihosting()
        self._uart.on_breakpoint(pc)
        self._step_first = pc in self._breakpoints
        return Stop("breakpoint", pc) if self._step_first else None

    def _serve_semihosting(self) -> Stop | None:
        """Not QEMU's own, which would give the firmware the host's files and shell."""
        assert self._qemu
        registers = self._core.registers()
        answer = self._semihost.answer(*registers.r[:2])
        if answer.printed:
            self._qemu.take(SEMIHOSTING, answer.printed)
        if not answer.stop:
            self._core.return_from_call(registers.pc + len(CALL), answer.result)
        return answer.stop

    def _resume(self, due: int) -> str:
        """The stop reply, or nothing if we interrupted it."""
        remote = self._remote
        if not self._recheck:
            self._uart.feed()
        remote.set_stop_points(self._stop_points | self._uart.stop_points() | self._recheck)
        wall_seconds = min(max((due - self._core.ticks) / CLOCK_HZ / SPEED, 0.001), 0.01)
        reply = remote.resume("s", 5) if self._step_first else remote.resume("c", wall_seconds)
        passed = self._core.read_clock()
        self._step_first, self._recheck = False, set()
        if not reply.startswith(INTERRUPTED):
            return reply
        if not passed and b"halted" in bytes.fromhex(remote.ask("qThreadExtraInfo,1")):
            self._core.ticks = due  # asleep with no timer on, when QEMU's clock stands still
        # Interrupted just as it met a watchpoint, QEMU owes us that report, and aborts if it meets
        # one again. A breakpoint on the same instruction collects the debt.
        registers = self._core.registers()
        touched = thumb.touched(self.read(registers.pc, 4), registers.r)
        watches = (span for kind, span in remote.stop_points if kind != BREAKPOINT)
        if any(span.start < touched.stop and touched.start < span.stop for span in watches):
            self._recheck = {breakpoint_at(registers.pc)}
        return ""

    def _on_watch(self, point: StopPoint, pc: int) -> Stop | None:
        kind, span = point
        if point in self._uart.stop_points():
            self._uart.on_access(point)
        elif span in self._lost_outputs:
            self._lost.append(self._lost_outputs[span])
            self._stop_points -= {point}
            self._remote.step_over(point)
        elif span in gaps.CLOCK_FLAGS:
            if gaps.tests_flags(self.read(pc, 48)):
                flags = self._boot.board.family.register_name(span.start)
                error = gaps.unsupported(f"it has no RCC, so no flag in {flags} is ever set")
                self._gaps = [Gap(Reliance.ESSENTIAL, str(error))]
                self._stop_points -= {point}  # some firmware gives up waiting, and still works
            self._remote.step_over(point)
        elif kind != WRITE and span in self._missing:
            raise gaps.unsupported(f"it has no {self._missing[span]}")
        else:
            return Stop("store" if kind == WRITE else "load", self._core.address_of(point))
        return None

    @contextmanager
    def _reporting_death(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            stderr = self._qemu.last_words() if self._qemu else ""
            raise ToolError(f"QEMU died. It said:\n{stderr or '(nothing)'}") from None
