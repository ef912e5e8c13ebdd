"""A Renode process, and the pipes to the agent that runs inside it (sim/renode/agent.py)."""

import contextlib
import logging
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import serial

from boardless import tools
from boardless.util import paths
from boardless.util.errors import ToolError
from boardless.util.processes import spawn
from boardless.util.temporary import swept_prefix

log = logging.getLogger(__name__)

SCRIPTS = paths.SIM / "renode"
REPLY_TIMEOUT = 300  # host seconds without a byte before Renode is taken for stuck
EXIT_TIMEOUT = 5
READ_SIZE = 1 << 16
CRASH_START = re.compile(r"^.*(Fatal error|Unhandled exception|Exception:)", re.MULTILINE)
CRASH_LINES, CRASH_CHARACTERS = 12, 3000

# Start-up is mostly .NET compiling Renode. These make it do so once, on a second core.
DOTNET_SETTINGS = {
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_BackgroundWorkerTimeoutMs": "0",
    # Optimising hot code repays a long run of the models, but not a series of short boots. So it
    # waits for a second with nothing new to compile, and then for many calls. Both are in hex.
    "DOTNET_TC_CallCountingDelayMs": f"{1000:x}",
    "DOTNET_TC_CallCountThreshold": f"{8192:x}",
    "DOTNET_gcConcurrent": "0",
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
OPTIONS = ("--console", "--disable-gui", "--plain", "--hide-log", "-e", "include @scripts/start.py")

Argument = int | str | bytes | Sequence["Argument"]
ByteReceiver = Callable[[bytes], None]


class RenodeProcess:
    """Starting does not wait for Renode; requests queue up until it is ready."""

    def __init__(self) -> None:
        renode = tools.renode()
        # Not a TemporaryDirectory, which at exit would be gone before `close` is called.
        self.folder = Path(tempfile.mkdtemp(prefix=swept_prefix("renode")))
        (self.folder / "scripts").symlink_to(SCRIPTS)  # because the console garbles some paths
        self._saved_profile = _jit_profile_folder()
        if self._saved_profile.is_dir():
            shutil.copytree(self._saved_profile, self.folder / "jit")
        else:
            (self.folder / "jit").mkdir()

        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        their_uart, our_uart = os.openpty()
        self._uart = serial.Serial(os.ttyname(our_uart), timeout=0)
        theirs = {"REQUEST_FD": their_requests, "REPLY_FD": their_replies, "UART_FD": their_uart}
        environment = os.environ | renode.environment | DOTNET_SETTINGS
        environment |= {name: str(number) for name, number in theirs.items()}
        environment |= {"DOTNET_MultiCoreJitProfile": f"{self.folder}/jit/renode"}
        environment |= dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME"), str(self.folder))
        command = [*renode.command, *OPTIONS]
        log.debug("starting %s in %s", shlex.join(command), self.folder)
        with (self.folder / "log").open("wb") as console:
            self.process = spawn(
                command,
                cwd=self.folder,
                env=environment,
                pass_fds=tuple(theirs.values()),
                stdin=subprocess.PIPE,  # the console spins on a closed one
                stdout=console,
                stderr=console,
            )
        for descriptor in (*theirs.values(), our_uart):
            os.close(descriptor)
        self._unread_replies = b""
        self._scripts: set[str] = set()
        self._follower: threading.Thread | None = None
        self._on_uart: ByteReceiver = lambda data: None
        self._draining = threading.Lock()
        self._is_closed = False

    def load_script(self, name: str) -> None:
        """Add the requests of a script in sim/renode/."""
        if name not in self._scripts:
            self.send("require", name)
            self._scripts.add(name)

    def send(self, request: str, *arguments: Argument) -> None:
        """Send a request, and do not wait."""
        if self._is_closed:
            raise ToolError("Renode has been stopped, and this chip with it.")
        log.debug("request %s %.300r", request, list(arguments))
        line = (" ".join([request, *map(_encode, arguments)]) + "\n").encode()
        try:
            while line:
                line = line[os.write(self._requests, line) :]
        except BrokenPipeError:
            raise self._death() from None

    def call(
        self, request: str, *arguments: Argument, on_uart: ByteReceiver | None = None
    ) -> list[str]:
        """Send a request that has a reply, and wait for that."""
        self.send(request, *arguments)
        return self.receive(on_uart)

    def receive(self, on_uart: ByteReceiver | None = None) -> list[str]:
        """The words of the next reply. UART bytes that were sent before it go to `on_uart`."""
        watched = [self._replies, self._uart.fileno()] if on_uart else [self._replies]
        while b"\n" not in self._unread_replies:
            ready, _, _ = select.select(watched, [], [], REPLY_TIMEOUT)
            if not ready:
                raise self._failure(f"did not answer for {REPLY_TIMEOUT} s")
            if self._replies in ready:
                if not (data := os.read(self._replies, READ_SIZE)):
                    raise self._death()
                self._unread_replies += data
            while on_uart and (data := self._read_uart()):
                on_uart(data)
        line, self._unread_replies = self._unread_replies.split(b"\n", 1)
        log.debug("reply %.300r", line)
        return line.decode().split()

    def has_reply(self, timeout: float) -> bool:
        """Waits for one that no request has asked for."""
        return bool(self._unread_replies or select.select([self._replies], [], [], timeout)[0])

    def follow_uart(self, on_uart: ByteReceiver) -> None:
        """Pass on the UART from a thread, until Renode ends."""

        def follow() -> None:
            while select.select([self._uart], [], []) and self.drain_uart():
                pass

        self._on_uart = on_uart
        self._follower = threading.Thread(target=follow, daemon=True)
        self._follower.start()

    def drain_uart(self) -> bool:
        """From any thread, after `follow_uart`: pass on all that has come. False at its end."""
        with self._draining, contextlib.suppress(OSError):
            while data := self._uart.read(READ_SIZE):
                self._on_uart(data)
            return True
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self, *, has_run: bool) -> None:
        """Stop Renode. The first one that `has_run` firmware leaves its JIT profile behind."""
        if self._is_closed:
            return
        try:
            if has_run and not self._saved_profile.is_dir() and self.process.poll() is None:
                self._save_jit_profile()
        finally:
            self._is_closed = True
            self.process.kill()
            self.process.communicate()
            if self._follower:
                self._follower.join()
            self._uart.close()
            os.close(self._requests)
            os.close(self._replies)
            shutil.rmtree(self.folder, ignore_errors=True)

    def _read_uart(self) -> bytes:
        try:
            return self._uart.read(READ_SIZE)
        except serial.SerialException:
            raise self._death() from None

    def _save_jit_profile(self) -> None:
        """.NET writes the profile at a clean exit. It is only a hint, so a failure is no error."""
        with contextlib.suppress(OSError, ToolError, subprocess.TimeoutExpired):
            self.send("quit")
            self.process.wait(EXIT_TIMEOUT)
            with tempfile.TemporaryDirectory(dir=tools.cache()) as staging:
                copy = shutil.copytree(self.folder / "jit", Path(staging) / "jit")
                copy.rename(self._saved_profile)

    def _death(self) -> ToolError:
        """For when a pipe has closed. A crash in native code prints nothing, so name its signal."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            if (status := self.process.wait(EXIT_TIMEOUT)) < 0:
                return self._failure(f"stopped ({signal.strsignal(-status)})")
        return self._failure("stopped")

    def _failure(self, what_happened: str) -> ToolError:
        self.kill()
        printed = (self.folder / "log").read_text(errors="replace").strip()
        log.debug("Renode %s. All that it printed:\n%s", what_happened, printed)
        return ToolError(f"Renode {what_happened}. It printed:\n{_crash_summary(printed)}")


def _crash_summary(printed: str) -> str:
    """The start of the exception, which names the cause; without one, the last lines."""
    if crash := CRASH_START.search(printed):
        return "\n".join(printed[crash.start() :].splitlines()[:CRASH_LINES])[:CRASH_CHARACTERS]
    return "\n".join(printed.splitlines()[-CRASH_LINES:])[-CRASH_CHARACTERS:]


def _jit_profile_folder() -> Path:
    """Where the list of what .NET compiles for this agent and these models is kept."""
    files = sorted([*SCRIPTS.glob("*.py"), *SCRIPTS.rglob("*.cs")])
    sources = b"".join(file.read_bytes() for file in files)
    return tools.cache() / f"jit-{zlib.crc32(sources):08x}"


def _encode(argument: Argument) -> str:
    """As `parse_arguments` in agent.py reads it."""
    if isinstance(argument, int):
        return str(argument)
    if isinstance(argument, str):
        return _encode(argument.encode())
    if isinstance(argument, bytes):
        return "x" + argument.hex()
    return " ".join(["[", *map(_encode, argument), "]"])
