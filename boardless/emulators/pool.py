"""Hands out emulators, and keeps them for the next boot, since a start takes most of a second."""

import contextlib
import gc
import threading
import time
import weakref
from collections.abc import Iterator, MutableMapping
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from boardless.hardware.board import Board
from boardless.util.errors import InputError, Unsupported

if TYPE_CHECKING:  # that would load the ELF reader before the emulator has been started
    from boardless.emulators.base import Emulator

# For each thread. Without a limit, a list of chips that were never closed would fill the memory.
MOST_LIVE_CHIPS = 4


def start(name: str, board: Board) -> "Emulator":
    """A new emulator, for the caller to close."""
    if name == "qemu":
        from boardless.emulators.qemu.emulator import Qemu

        return Qemu()
    from boardless.emulators.renode.process import RenodeProcess

    agent = RenodeProcess()
    from boardless.emulators.renode.emulator import Renode  # slow to import, so after the start

    return Renode(board, agent)


class Pool:
    """Safe to use from any thread. Its emulators stop at `close`, or once nothing refers to it."""

    def __init__(self) -> None:
        self.replay_seconds = 0.0  # spent so far: work that another emulator could take over
        self.start_seconds = 0.0  # that its first boot took
        self._lock = threading.RLock()
        self._emulators: dict[Emulator, threading.RLock] = {}  # each is locked while in use
        # Weak, so that a chip which is simply dropped gives its emulator back.
        self._leases: weakref.WeakValueDictionary[Emulator, Lease] = weakref.WeakValueDictionary()
        self._booted: weakref.WeakSet[Emulator] = weakref.WeakSet()
        self._close = partial(_close_all, self._lock, self._leases, self._emulators)
        weakref.finalize(self, self._close)

    def warm_up(self, name: str, board: Board, count: int = 1) -> None:
        """Have this many emulators of a kind from now on. That does not wait for them."""
        with self._lock:
            for _ in range(self.count(name), count):
                self._start(name, board)

    def lease(self, name: str, board: Board) -> "Lease":
        with self._lock:
            self.warm_up(name, board)
            return self._lend(self._idle(name) or self._reclaimed(name) or self._start(name, board))

    def spare(self, name: str, board: Board, most: int = 0, leaving: int = 0) -> "Lease | None":
        """For work that can do without: an idle emulator past the first `leaving` of those, or a
        new one if there are not `most`."""
        with self._lock:
            emulator = self._idle(name, leaving)
            if not emulator and self.count(name) < most:
                emulator = self._start(name, board)
            return self._lend(emulator) if emulator else None

    def has_started(self, emulator: "Emulator") -> bool:
        """Whether it has booted a chip, so that another boot takes no time to speak of."""
        return emulator in self._booted

    def note_use(self, emulator: "Emulator", seconds: float) -> None:
        if emulator not in self._booted:
            with self._lock:
                self._booted.add(emulator)
                self.start_seconds = self.start_seconds or seconds

    def take_back(self, lease: "Lease", *, broken: bool = False) -> None:
        with self._lock:
            if self.is_current(lease):
                del self._leases[lease.emulator]
                if broken:
                    del self._emulators[lease.emulator]
                    lease.emulator.close()

    def is_current(self, lease: "Lease") -> bool:
        return self._leases.get(lease.emulator) is lease

    def close(self) -> None:
        """Stop every emulator. A later boot starts another."""
        self._close()

    def count(self, name: str) -> int:
        return sum(emulator.name == name for emulator in self._emulators)

    def _start(self, name: str, board: Board) -> "Emulator":
        emulator = start(name, board)
        self._emulators[emulator] = threading.RLock()
        return emulator

    def _lend(self, emulator: "Emulator") -> "Lease":
        lease = self._leases[emulator] = Lease(self, emulator, self._emulators[emulator])
        return lease

    def _idle(self, name: str, skipped: int = 0) -> "Emulator | None":
        idle = (each for each in self._emulators if each not in self._leases)
        return next(islice((each for each in idle if each.name == name), skipped, None), None)

    def _reclaimed(self, name: str) -> "Emulator | None":
        """That of a chip which only garbage refers to, or of the oldest if there are too many."""
        gc.collect()
        ours = [
            lease
            for lease in self._leases.values()
            if lease.emulator.name == name and lease.thread is threading.current_thread()
        ]
        if len(ours) >= MOST_LIVE_CHIPS:
            self.take_back(ours[0])
        return self._idle(name)


class Lease:
    """The right to use one emulator, for one boot."""

    def __init__(self, pool: Pool, emulator: "Emulator", busy: "threading.RLock") -> None:
        self._pool, self.emulator, self._busy = pool, emulator, busy
        self.thread = threading.current_thread()  # that used it last

    @property
    def is_current(self) -> bool:
        return self._pool.is_current(self)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self.thread, began = threading.current_thread(), time.monotonic()
        try:
            with self._busy:
                if not self.is_current:
                    raise InputError(
                        "This chip is closed: it has concluded or failed, or its thread has booted "
                        f"{MOST_LIVE_CHIPS} newer chips that are still live."
                    )
                yield
            self._pool.note_use(self.emulator, time.monotonic() - began)
        except (InputError, Unsupported):
            raise
        except BaseException:  # half-way through a request, the emulator's state is unknown
            self._pool.take_back(self, broken=True)
            raise

    def release(self) -> None:
        self._pool.take_back(self)


def _close_all(
    lock: "threading.RLock",
    leases: "MutableMapping[Emulator, Lease]",
    emulators: "dict[Emulator, threading.RLock]",
) -> None:
    with lock:
        leases.clear()
        while emulators:
            emulator = next(iter(emulators))  # the oldest first: its JIT profile is the one to keep
            _close(emulator, emulators.pop(emulator))


def _close(emulator: "Emulator", busy: "threading.RLock") -> None:
    if not busy.acquire(blocking=False):  # its pipes must not be closed under another thread
        emulator.kill()
        busy.acquire()
    try:
        emulator.close()
    finally:
        busy.release()
