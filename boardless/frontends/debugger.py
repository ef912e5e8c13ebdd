"""`debug`: GDB on an emulated chip."""

import contextlib
import select
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from boardless import tools
from boardless.emulators import pool
from boardless.emulators.base import Emulator
from boardless.frontends.replayed_call import ReplayedCall
from boardless.frontends.terminal import Screen
from boardless.image import symbols
from boardless.runs.chip import Chip
from boardless.runs.feeding import feed
from boardless.runs.launch import Launch
from boardless.runs.recording import Answered
from boardless.runs.targets.base import encode_answer
from boardless.runs.targets.emulated import power_on
from boardless.util import paths
from boardless.util.errors import BoardlessError, FirmwareError, InputError, ToolError
from boardless.util.processes import run_tool, tied
from boardless.util.temporary import swept_prefix

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class FirstStop:
    at: str = ""
    value: int = 0
    byte: int = 0
    call: ReplayedCall | None = None

    def commands(self, launch: Launch) -> list[str]:
        if self.call:
            return self.call.commands(self.at)
        if self.value or self.byte:
            function = symbols.BEGIN_VALUE if self.value else symbols.UART_PUT
            if function not in launch.image.symbols:
                raise InputError(
                    f"This firmware has no {function}, so --value and --byte cannot work."
                )
            skipped = max(self.value, self.byte) - 1
            # After `restart`, one of the user's breakpoints may come first and leave this pending.
            return [
                *("init-if-undefined $pending = 0", "if $pending", "delete $pending", "end"),
                *(f"tbreak {function}", "set $pending = $bpnum", f"ignore $bpnum {skipped}"),
                *("commands", "set $pending = 0", "up 2" if self.value else "backtrace", "end"),
                "continue",
            ]
        if not self.at.isprintable():
            raise InputError(f"--at takes one GDB location, not {self.at!r}.")
        place = self.at or ("main" if "main" in launch.image.symbols else "")
        return [f"tbreak {place}", "continue"] if place else []


def open_gdb(launch: Launch, inputs: str, stop: FirstStop) -> None:
    gdb, first_stop = tools.gdb(), stop.commands(launch)
    stops = (symbols.FAULT_HANDLER, symbols.HALT, symbols.STOP_FINDING)
    endings = [name for name in stops if name in launch.image.symbols]
    with (
        _server(launch, inputs, 0, stop.call) as port,
        tempfile.NamedTemporaryFile("w", prefix=swept_prefix("gdb")) as script,
    ):
        lines = ["define first-stop", *first_stop, "end", "set architecture armv7e-m", "connect"]
        lines += [f"break {name}" for name in endings]
        if symbols.STOP_FINDING in endings:
            lines += ["commands", "silent", "show-finding", "end"]
        lines.append("first-stop")
        script.write("\n".join(lines) + "\n")
        script.flush()
        command = [*gdb.command, "-quiet", "-ex", f"set $port = {port}"]
        command += ["-x", str(paths.SIM / "gdb/boardless.gdb"), "-x", script.name]
        if launch.image.symbols:
            command += ["--se", str(launch.image.path)]
        # Ctrl-C is for GDB, which stops the chip with it.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            status = run_tool(tied(command)).returncode
        finally:
            signal.signal(signal.SIGINT, before)
    if status:
        raise ToolError(f"GDB ended with status {status}.")


def serve(launch: Launch, inputs: str, port: int, call: ReplayedCall | None = None) -> None:
    with _server(launch, inputs, port, call) as bound:
        print(f"Waiting for GDB on {LOOPBACK}:{bound}, with {launch.image.path}", flush=True)
        print("Each connection gets a clean chip. Ctrl-C ends this.", flush=True)
        if call:
            print(f"To make the call: {'; '.join(call.commands())}", flush=True)
        signal.pause()


@contextlib.contextmanager
def _server(launch: Launch, inputs: str, port: int, call: ReplayedCall | None) -> Iterator[int]:
    if launch.settings.port or len(launch.settings.emulators) > 1:
        raise InputError("`debug` works on one emulator: give --emulator renode or qemu.")
    boot = call.boot if call else partial(_boot, launch, _answers(launch, inputs))
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} cannot be used ({error}); give another --gdb-port."
        ) from None
    stop, stopped = socket.socketpair()
    ready, failures = threading.Event(), list[BoardlessError]()

    def serve_clean_chips() -> None:
        try:
            while _serve_one(boot, listener, stopped, ready):
                pass
        except BoardlessError as error:
            failures.append(error)
        finally:
            listener.close()
            ready.set()

    thread = threading.Thread(target=serve_clean_chips)
    with stop, stopped:
        bound = listener.getsockname()[1]
        thread.start()
        try:
            ready.wait()
            if not failures:
                yield bound
        finally:
            stop.close()
            thread.join()
    if failures:
        raise failures[0]


def _serve_one(
    boot: Callable[[], AbstractContextManager[Emulator]],
    listener: socket.socket,
    stopped: socket.socket,
    ready: threading.Event,
) -> bool:
    """Boot a chip, and pass one GDB's packets back and forth. False: the server is to stop."""
    if ready.is_set() and stopped in select.select([listener, stopped], [], [])[0]:
        return False
    with boot() as emulator:
        screen = Screen()
        inner_port = emulator.serve_gdb(0, lambda sent: screen.show(sent.data))
        ready.set()
        if stopped in select.select([listener, stopped], [], [])[0]:
            return False
        with listener.accept()[0] as gdb, socket.create_connection((LOOPBACK, inner_port)) as chip:
            other = {gdb: chip, chip: gdb}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.suppress(ConnectionError):
                while (end := select.select([stopped, *other], [], [])[0][0]) in other:
                    if not (data := end.recv(1 << 16)):
                        break
                    if end is chip:  # or GDB would report a stop in the middle of earlier output
                        emulator.catch_up()
                    other[end].sendall(data)
    return True


@contextlib.contextmanager
def _boot(launch: Launch, answers: bytes) -> Iterator[Emulator]:
    with contextlib.closing(pool.start(launch.emulator, launch.board)) as emulator:
        power_on(emulator, launch.setup)
        if answers:
            emulator.send(answers)
        yield emulator


def _answers(launch: Launch, inputs: str) -> bytes:
    """What to send on the UART. A run without GDB finds out which types the firmware asks for."""
    if symbols.READ_ARRAY not in launch.image.symbols:
        return b""
    given = []
    if inputs:
        chip = Chip(launch)
        with contextlib.suppress(FirmwareError):
            feed(chip, inputs)
        given = [event.data for event in chip.recording if isinstance(event, Answered)]
        launch.pool.close()
    return b"".join(map(encode_answer, [*given, None]))
