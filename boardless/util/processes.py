"""Ending in order: child processes that cannot outlive us, and a Ctrl-C that is not lost."""

import contextlib
import logging
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


# The kernel signals only our own child. This shell passes that on to its process group: first
# TERM, so that make can delete a half-written file, and then KILL. It leaves no stragglers either.
_KEEPER = """\
end_all() { trap '' TERM; kill -TERM 0; }
trap 'end_all; sleep 0.3; kill -KILL 0' TERM
"$@" &
wait $!
status=$?
end_all
exit $status"""


def spawn(
    command: Sequence[str | Path], *, death_signal: str = "KILL", **options: Any
) -> "subprocess.Popen[bytes]":
    """Start a process that the kernel kills when ours ends, even by kill -9.

    It gets a session of its own, so that Ctrl-C reaches only us, and we stop it in order.
    """
    _log_command(command)
    started: Future[subprocess.Popen[bytes]] = Future()

    # The kernel ties a child to the thread that started it, so that thread must outlive it.
    def be_its_parent() -> None:
        try:
            process = subprocess.Popen(
                tied(command, death_signal), start_new_session=True, **options
            )
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(process)
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)

    threading.Thread(target=be_its_parent, daemon=True).start()
    return started.result()


def spawn_family(command: Sequence[str | Path], **options: Any) -> "subprocess.Popen[bytes]":
    """Like `spawn`, for a command that has children: they end with it, or at `terminate`."""
    return spawn(["sh", "-c", _KEEPER, "sh", *command], death_signal="TERM", **options)


def run_tool(command: Sequence[str | Path], **options: Any) -> "subprocess.CompletedProcess[Any]":
    """`subprocess.run` for a short command, which `--verbose` shows."""
    _log_command(command)
    return subprocess.run(command, **options)


def after_our_end(script: str, argument: str) -> int:
    """Has a shell run `script` once this descriptor is closed, which even kill -9 does."""
    reading, writing = os.pipe()
    run_tool(
        ["sh", "-c", f"exec 3<&0; (read -r _ <&3; {script}) &", "sh", argument],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    os.close(reading)
    return writing


def _log_command(command: Sequence[str | Path]) -> None:
    log.debug("run: %s", shlex.join(map(str, command)))


def tied(command: Sequence[str | Path], death_signal: str = "KILL") -> list[str | Path]:
    return ["setpriv", "--pdeathsig", death_signal, "--", *command]


@contextlib.contextmanager
def insistent_ctrl_c() -> Iterator[None]:
    """Repeats a Ctrl-C each second until it is obeyed. Python drops one that lands in a finalizer,
    or in a callback from C.
    """

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGALRM, interrupt)
        signal.alarm(1)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGINT, before)
