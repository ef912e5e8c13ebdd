"""Renode as an `Emulator`.

Every boot is a clean chip. A reset and a refill of the one machine undo what firmware can do.
A Monitor command can do more, so the boot after one gets a new machine, or a new Renode.
"""

import base64
import logging
import struct
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from boardless.emulators.base import (
    Activity,
    Boot,
    Gap,
    Output,
    Receiver,
    Registers,
    Stop,
)
from boardless.emulators.history import History
from boardless.emulators.renode import monitor, room, windows
from boardless.emulators.renode.machine import Machine
from boardless.emulators.renode.process import RenodeProcess
from boardless.emulators.renode.reports import Reports
from boardless.emulators.renode.semihosting import Semihosting
from boardless.emulators.renode.trace import tracing
from boardless.emulators.semihosting import call_sites
from boardless.hardware import shadow
from boardless.hardware.board import RUNTIME_UART, Board, external_memory_at
from boardless.hardware.cortex_m import MPU_CTRL, SP, XPSR_EXCEPTION
from boardless.hardware.pins import port_and_number
from boardless.util.errors import InputError

if TYPE_CHECKING:
    from boardless.devices.played import Played
    from boardless.emulators.renode.devices import AttachedDevices

log = logging.getLogger(__name__)

OTHER_SP, CONTROL, XPSR, PRIMASK, D0 = 22, 18, 25, 28, 42  # Renode's register numbers
CONTROL_SPSEL, MPU_ENABLE = 1 << 1, 1 << 0
FLASH_CR_LOCK = 1 << 31
SEEDS = 1 << 31  # as many as .NET's Random takes
# ST's libraries. Beside one of these, the ITM most likely carries a debugging log.
UART_SENDERS = (
    "HAL_UART_Transmit",
    "HAL_UART_Transmit_IT",
    "HAL_UART_Transmit_DMA",
    "USART_SendData",
)


class Renode:
    name = "renode"
    notes: list[str]
    agent: RenodeProcess
    _machine: Machine
    _lists_code = False
    _semihosting: Semihosting | None = None
    _devices: "AttachedDevices | None" = None

    def __init__(self, board: Board, agent: RenodeProcess | None = None) -> None:
        """Renode builds the `board` of the first boot while the caller works."""
        self._start_renode(board, agent)
        self._elapsed = 0.0

    def boot(self, boot: Boot) -> None:
        self._prepare_machine(shadow.real(boot.board))
        self._guard = range(0)
        self._boot, self._elapsed, self._flash_unlocked = boot, 0.0, False
        self._channel, self._channel_so_far = "", b""
        self._has_input = False
        self._history = History()
        self.notes = []
        self._reports = Reports(self.agent, self.notes)
        self._external_memories: list[range] = []
        self._lent: list[range] = []

        self._machine.erase(boot.fill, with_room=isinstance(boot.board, shadow.RoomyBoard))
        self._detach_devices()
        if itcm := boot.board.family.itcm:  # zeros, so that a load through a null pointer is tame
            self.write(itcm.start, bytes(len(itcm)))
        for address, data in boot.image.segments:
            self.write(address, data)
        prefers_uart = any(name in boot.image.symbols for name in UART_SENDERS)
        vectors, channel, seed = boot.image.vectors, boot.uart or "", boot.seed % SEEDS
        self.agent.send("boot", vectors, list(boot.breakpoints), channel, int(prefers_uart), seed)
        self._semihosting = Semihosting(self.agent, self, boot) if call_sites(boot.image) else None
        self.agent.load_script("agent_alignment.py")
        self.agent.send("watch_alignment")
        if boot.executed or self._lists_code:
            self.agent.load_script("agent_coverage.py")
            self.agent.send("list_executed_code", str(boot.executed or ""))
        self._lists_code = bool(boot.executed)

        if boot.devices or not boot.image.has_runtime or boot.uart not in (None, RUNTIME_UART):
            self._machine.complete()
        self._connect()
        if boot.devices:
            from boardless.emulators.renode.devices import AttachedDevices

            self._devices = AttachedDevices(self.agent, boot.devices)

    def run(self, seconds: float, output: Receiver) -> Stop:
        if self._flash_unlocked and self._is_flash_locked():
            self._flash_unlocked = False
            self._set_windows()
        on_uart = partial(self._pass_on, output)
        microseconds = max(round(seconds * 1e6), 1)
        while True:
            words = self.agent.call("run", microseconds, on_uart=on_uart)
            reason, address, nanoseconds, *reports = words
            self._set_elapsed(nanoseconds)
            self._has_run = True
            stop = self._reports.take(reports)
            if not stop and reason == "semihosting" and self._semihosting:
                if stop := self._semihosting.serve():
                    return stop
                continue
            stop = stop or Stop(reason, int(address))  # type: ignore[arg-type]
            if not self._allow_access(stop):
                return stop

    def other_output(self) -> dict[str, bytes]:
        return self._reports.other_output()

    def drive_pin(self, pin: str, is_high: bool | None) -> None:
        self._complete_machine()
        port, number = port_and_number(pin)
        self.agent.load_script("agent_pins.py")
        self.agent.send(
            "drive_pin", port.lower(), number, [] if is_high is None else [int(is_high)]
        )

    def history(self) -> History:
        self.agent.load_script("agent_pins.py")
        self._history.extend(base64.b64decode("".join(self.agent.call("take_history"))))
        return self._history

    def elapsed(self) -> float:
        return self._elapsed

    def send(self, data: bytes) -> None:
        self.agent.send("send_to_uart", data)
        self._has_input = True

    def is_sending(self) -> bool:
        return self._has_input and self.agent.call("is_sending") == ["1"]

    def activity(self) -> dict[int, Activity]:
        pairs = (word.split("=") for word in self.agent.call("describe_activity"))
        return {int(address): Activity[name.upper()] for address, name in pairs}

    def watchdog_reset(self) -> str:
        return self._reports.watchdog_reset

    def played(self) -> "list[Played]":
        return self._devices.played() if self._devices else []

    def divert_task(self, function: int, argument: int) -> None:
        self.agent.send("divert_task", function, argument)

    def hook_offers(self, address: int) -> None:
        self.agent.load_script("agent_offers.py")
        self.agent.send("hook_offers", address)

    def read(self, address: int, size: int) -> bytes:
        if (pieces := self._machine.memory(address, size)) is not None:
            return b"".join(pieces)
        first_word, skipped = address - address % 4, address % 4
        words = self.agent.call("read_words", first_word, (skipped + size + 3) // 4)
        return struct.pack(f"<{len(words)}I", *map(int, words))[skipped : skipped + size]

    def write(self, address: int, data: bytes) -> None:
        if (pieces := self._machine.memory(address, len(data))) is None:
            raise InputError(f"{len(data)} bytes at {address:#x} are outside the chip's memory.")
        for piece in pieces:
            piece[:], data = data[: len(piece)], data[len(piece) :]

    def guard(self, span: range) -> None:
        self._guard = span
        self._set_windows()

    def registers(self) -> Registers:
        numbers = [*range(16), XPSR, OTHER_SP, CONTROL, PRIMASK]
        *core, xpsr, other_sp, control, primask = map(
            int, self.agent.call("read_registers", numbers)
        )
        on_process_stack = control & CONTROL_SPSEL and not xpsr & XPSR_EXCEPTION
        return Registers(tuple(core), xpsr, core[SP] if on_process_stack else other_sp, primask > 0)

    def d0(self) -> bytes:
        (bits,) = self.agent.call("read_registers", [D0])
        return int(bits).to_bytes(8, "little")

    def set_breakpoint(self, address: int, is_on: bool) -> None:
        self.agent.load_script("agent_calls.py")
        self.agent.send("set_breakpoint", address, int(is_on))

    def lend_memory(self, ring: int) -> tuple[range, int, memoryview | None]:
        self.agent.load_script("agent_calls.py")
        self.agent.send("connect_doorbell", room.CALLS.start + ring)
        self.write(room.CALLS_SHADOW.start, bytes(len(room.CALLS_SHADOW)))
        self._lent = [room.CALLS, room.DOORBELL]
        self._set_windows()
        pieces = self._machine.memory(room.CALLS.start, len(room.CALLS))
        return room.CALLS, room.DOORBELL.start, pieces[0] if pieces else None

    def divert(self, address: int, slot: int) -> None:
        self.agent.send("divert", address, slot)

    def monitor(self, command: str) -> str:
        self._complete_machine()  # or a command would work only after some other boots
        self._needs_new_machine = True  # even a refused command may have been partly obeyed
        if not monitor.changes_only_the_machine(self.agent, command):
            self._needs_new_renode = True
        return monitor.run_command(self.agent, command)

    def serve_gdb(self, port: int, output: Receiver) -> int:
        if self._lent:  # so the CPU waits in the trampoline
            self.agent.call("halt")
            self.agent.send("remove_breakpoints")
        self._complete_machine()
        self.agent.send("set_windows", [])  # a stop for the host would leave GDB waiting
        self.agent.load_script("agent_gdb.py")
        (bound_port,) = self.agent.call("serve_gdb", port)
        self.agent.follow_uart(partial(self._pass_on, output))
        if self._semihosting:
            self._semihosting.serve_on_a_thread(self._set_elapsed)
        return int(bound_port)

    def catch_up(self) -> None:
        self.agent.drain_uart()

    def tracing(self, take: Callable[[bytes], None]) -> AbstractContextManager[None]:
        return tracing(self.agent, take)

    def gaps(self) -> list[Gap]:
        gaps = self._reports.gaps()
        if self._semihosting:
            gaps += self._semihosting.host.gaps
        if self._reports.has_absences:
            from boardless.emulators.renode.devices import absent_devices

            gaps += absent_devices(self.agent, self._boot.devices)
        return gaps + (self._devices.gaps() if self._devices else [])

    def unchecked(self) -> list[str]:
        has_mpu = self.read(MPU_CTRL, 1)[0] & MPU_ENABLE
        return ["its own MPU regions, past the first access to each 1 KB page"] if has_mpu else []

    def kill(self) -> None:
        self.agent.kill()

    def close(self) -> None:
        if self._semihosting:
            self._semihosting.close()
        self.agent.close(has_run=self._has_run)
        self._detach_devices()

    def _set_elapsed(self, nanoseconds: str) -> None:
        self._elapsed = int(nanoseconds) / 1e9

    def _detach_devices(self) -> None:
        if self._devices:
            self._devices.close()
            self._devices = None

    def _start_renode(self, board: Board, agent: RenodeProcess | None = None) -> None:
        self._has_run = self._needs_new_machine = self._needs_new_renode = False
        self.agent = agent or RenodeProcess()
        self._machine = Machine(self.agent, board)

    def _prepare_machine(self, board: Board) -> None:
        """Get a machine for `board` that a reset will make clean."""
        # A Renode that has run one chip now and then crashes when it is given another.
        if self._needs_new_renode or (self._has_run and board != self._machine.board):
            self.close()
            self._start_renode(board)
        elif self._needs_new_machine or board != self._machine.board:
            self._machine.remove()
            self._machine, self._needs_new_machine = Machine(self.agent, board), False
        self._machine.wait_until_built()

    def _complete_machine(self) -> None:
        if not self._machine.is_complete:
            self._machine.complete()
            self._connect()

    def _connect(self) -> None:
        """Set up for this boot all that the machine now has."""
        self._machine.watch_uarts()
        self._set_windows()

    def _allow_access(self, stop: Stop) -> bool:
        """Open the way for an access that the real chip would allow, and say if there was one."""
        if stop.reason not in ("load", "store"):
            return False
        board = self._boot.board
        is_register = any(stop.address in span for span in windows.all_registers(board))
        if is_register and not self._machine.is_complete:
            self.agent.call("halt")  # peripherals cannot be added in the middle of this access
            self._complete_machine()
            return True
        if stop.reason == "store" and stop.address in board.flash and not self._is_flash_locked():
            self._flash_unlocked = True
            self._set_windows()
            return True
        if (memory := external_memory_at(stop.address)) and self._has_controller_on(memory):
            self._external_memories.append(memory)
            self._set_windows()
            return True
        return False

    def _has_controller_on(self, memory: range) -> bool:
        """Without one, an access to external memory is a bus fault on the chip too."""
        clocks = [each.clock for each in self._boot.board.controllers_of(memory) if each.clock]
        return any(self._word(clock.register) & clock.mask for clock in clocks)

    def _word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def _is_flash_locked(self) -> bool:
        address = self._boot.board.peripherals["FLASH"].address_of("CR")
        return not self._machine.is_complete or bool(self._word(address) & FLASH_CR_LOCK)

    def _set_windows(self) -> None:
        allowed = windows.memory_windows(self._boot, self._machine.parts, self._flash_unlocked)
        for memory in self._external_memories:
            allowed += windows.external_windows(memory, allowed)
        allowed += [windows.window(memory, "rwx") for memory in self._lent]
        self.agent.send("set_windows", windows.without(allowed, self._guard))

    def _pass_on(self, output: Receiver, data: bytes) -> None:
        """In each boot, the agent sends the channel's name on a line before its bytes."""
        if not self._channel:
            self._channel_so_far += data
            name, newline, data = self._channel_so_far.partition(b"\n")
            self._channel = name.decode() if newline else ""
        if data:
            log.debug("%s sent %.300r", self._channel, data)
            output(Output(self._channel, self._elapsed, data))
