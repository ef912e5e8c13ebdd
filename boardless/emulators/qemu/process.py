"""One QEMU process, held at reset, with a terminal on each UART."""

import os
import re
import select
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import serial

from boardless import tools
from boardless.emulators.base import MOST_KEPT, Boot
from boardless.emulators.qemu import executed
from boardless.hardware.board import FLASH_START, RAM_START
from boardless.hardware.family import load_family
from boardless.hardware.uart import Uart
from boardless.util.processes import spawn
from boardless.util.temporary import swept_prefix

FLASH_BYTES = 1 << 20
POLL_SECONDS = 0.02
FAMILY = load_family("stm32f4")
UARTS = {  # in the order of QEMU's serial ports
    name: Uart.of(FAMILY.peripherals[name.upper()])
    for name in ("usart1", "usart2", "usart3", "uart4", "uart5", "usart6")
}
OPTIONS = (
    *("-machine", "netduinoplus2", "-nodefaults", "-display", "none", "-S"),
    *("-icount", "shift=6,sleep=off"),  # 64 ns an instruction, and sleep takes no wall time
    *("-kernel", "flash.bin", "-gdb", "chardev:gdb"),
)


class QemuProcess:
    """`channel` is a connected socket for its GDB server, or a listening one."""

    def __init__(self, boot: Boot, channel: socket.socket, ram: bytes = b"") -> None:
        program = tools.qemu().command
        self.uart = boot.uart  # until one is chosen, the first to send a byte
        self.heard = 0  # bytes
        self.other_output: dict[str, bytes] = {}
        self.mute: set[str] = set()
        self.output: Callable[[str, bytes], None] = lambda uart, data: None
        self.ports: dict[str, serial.Serial] = {}
        self._masters: list[int] = []
        self._draining = threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix=swept_prefix("qemu"))
        folder = Path(self._folder.name)

        flash = bytearray(b"\xff" * FLASH_BYTES)
        for address, data in boot.image.segments:
            if 0 <= (offset := address - FLASH_START) < FLASH_BYTES:
                flash[offset : offset + len(data)] = data
        # An image that is linked to follow a boot loader must start without one.
        table = boot.image.read(boot.image.vectors, min(boot.image.vectors - FLASH_START, 0x200))
        flash[: len(table)] = table
        (folder / "flash.bin").write_bytes(flash)

        listens = channel.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
        server = ",server=on,wait=off,nodelay=on" if listens else ""
        options = [*OPTIONS, "-chardev", f"socket,id=gdb,fd={channel.fileno()}{server}"]
        self.executed = None
        if boot.executed:
            self.executed = executed.ExecutedCode(folder / executed.LOG, boot.executed)
            options += executed.OPTIONS
        if ram:
            (folder / "ram.bin").write_bytes(ram)
            options += ["-device", f"loader,file=ram.bin,addr={RAM_START},force-raw=on"]
        self._monitor, theirs = socket.socketpair()
        options += ["-chardev", f"socket,id=monitor,fd={theirs.fileno()}", "-mon", "monitor"]
        # The terminals are ours: QEMU's own drop bytes until it notices a reader.
        for number, name in enumerate(UARTS):
            master, slave = os.openpty()
            self._masters.append(master)
            self.ports[name] = serial.Serial(os.ttyname(slave), timeout=0)
            os.close(slave)
            options += ["-add-fd", f"fd={master},set={number}", "-serial", f"chardev:{name}"]
            options += ["-chardev", f"serial,id={name},path=/dev/fdset/{number}"]
        self.chores = {port.fileno(): partial(self.drain, n) for n, port in self.ports.items()}
        with theirs, (folder / "stderr").open("wb") as log:
            self.process = spawn(
                [*program, *options],
                cwd=folder,
                pass_fds=[channel.fileno(), theirs.fileno(), *self._masters],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def drain(self, name: str) -> None:
        """From any thread: take all that a UART has sent."""
        with self._draining:
            while data := self.ports[name].read(65536):
                if name not in self.mute:
                    self.take(name, data)

    def take(self, channel: str, data: bytes) -> None:
        """Pass it on if that is the channel to read, and otherwise keep its beginning."""
        if self.uart in (channel, None):
            self.uart, self.heard = channel, self.heard + len(data)
            self.output(channel, data)
        else:
            self.other_output[channel] = (self.other_output.get(channel, b"") + data)[:MOST_KEPT]

    def attend(self, unsent: bytearray) -> None:
        """While GDB is in control: pass on the output, and the input once a receiver is on."""
        alive = True
        while alive:
            alive = self.process.poll() is None
            for descriptor in select.select(
                list(self.chores), [], [], POLL_SECONDS if alive else 0
            )[0]:
                self.chores[descriptor]()
            names = [self.uart] if self.uart in UARTS else list(UARTS)
            with suppress(OSError):  # QEMU has ended, or the terminal is full for now
                if unsent and (name := next(filter(self._is_receiving, names), None)):
                    del unsent[: os.write(self.ports[name].fileno(), unsent)]

    def _is_receiving(self, uart: str) -> bool:
        self._monitor.sendall(b"xp /1wx %d\n" % UARTS[uart].control)
        answer = b""
        while not (control := re.search(rb": (0x\w{8})", answer)):
            if self._monitor in select.select([self._monitor], [], [], POLL_SECONDS)[0]:
                if not (more := self._monitor.recv(4096)):
                    return False
                answer += more
            for drain in self.chores.values():
                drain()
        return int(control[1], 16) & UARTS[uart].receiver_on == UARTS[uart].receiver_on

    def last_words(self) -> str:
        self.process.kill()
        self.process.wait()
        return (Path(self._folder.name) / "stderr").read_text(errors="replace").strip()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for port in self.ports.values():
            port.close()
        for master in self._masters:
            os.close(master)
        self._monitor.close()
        self._folder.cleanup()
