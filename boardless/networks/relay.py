"""Spreads the inputs over several boots, if that is shown to give what one boot would.

Nothing says that somebody else's network keeps no state, or leaks no memory. So another boot first
runs the input before its own part, and must then have the very memory that the boot before it ends
with. If it has not, or fails, the first boot goes on through all the inputs by itself.
"""

import contextlib
import copy
import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from boardless.model.tensor import Array
from boardless.networks.costs import Inferences
from boardless.networks.driver import Driver, Stuck
from boardless.networks.runtimes.base import Ends, Network
from boardless.runs.spreading import boots_for
from boardless.util.errors import BoardlessError
from boardless.util.progress import progress, seconds_to_come

log = logging.getLogger(__name__)

Sample = Sequence[Array]


@dataclass
class Leg:
    """Another boot's part of the inputs, and the digests of its memory before and after it."""

    rows: range
    replies: list[list[Array]] = field(default_factory=list)
    before: bytes = b""
    after: bytes = b""


class Relay:
    """One run through the samples. `inferences` are those of the first boot, which is `driver`."""

    def __init__(
        self,
        driver: Driver,
        network: Network,
        model: Ends,
        inferences: Inferences,
        samples: Sequence[Sample],
    ) -> None:
        self._driver, self._network, self._model = driver, network, model
        self._inferences, self._samples = inferences, samples
        self._replies: list[list[Array]] = []
        self._helpers: list[threading.Thread] = []
        self._is_over = threading.Event()
        self._lock = threading.Lock()  # guards the rest
        self._legs: list[Leg] = []  # in the order of their rows
        self._legs_to_give = 0

    def replies(self, may_spread: bool) -> list[list[Array]]:
        try:
            self._step()  # which translates the code, and may be traced
            if may_spread:
                self._start_helpers(self._seconds_to_come())
            for number in progress(range(len(self._samples)), "input"):
                while self._done() <= number:
                    self._step()
            while self._left():
                self._step()
        except KeyboardInterrupt:
            self._helpers.clear()  # they end with their emulators
            raise
        finally:
            self._is_over.set()
            self._wait_for_helpers()
        return self._replies

    def _left(self) -> int:
        return len(self._samples) - len(self._replies)

    def _done(self) -> int:
        """With the other boots' inputs, which may yet have to be run again."""
        return len(self._replies) + sum(len(leg.replies) for leg in self._legs)

    def _own_end(self) -> int:
        return self._legs[0].rows.start if self._legs else len(self._samples)

    def _step(self) -> None:
        """The first boot's next input or, at the end of its part, the other boots' replies."""
        with self._lock:
            is_own = len(self._replies) < self._own_end()
        if is_own:
            self._replies.append(self._inferences.run(self._samples[len(self._replies)]))
            return
        ends = [self._driver.memory_digest()]
        self._wait_for_helpers()
        legs, self._legs = self._legs, []
        ends += [leg.after for leg in legs]
        if all(ends) and ends[:-1] == [leg.before for leg in legs]:
            self._replies += [reply for leg in legs for reply in leg.replies]
        else:
            log.debug("Another boot failed or had other memory, so the first runs every input.")

    def _seconds_to_come(self) -> float:
        """Of the emulator. Python's own time does not count, as threads cannot share it out."""
        done, began, own = len(self._replies), time.monotonic(), time.thread_time()
        while self._left():
            self._step()
            waited = time.monotonic() - began - (time.thread_time() - own)
            if seconds := seconds_to_come(waited, len(self._replies) - done, self._left()):
                return seconds
        return 0

    def _start_helpers(self, seconds: float) -> None:
        self._legs_to_give = boots_for(self._driver.launch, seconds) - 1 if seconds else 0
        for _ in range(self._legs_to_give):
            self._helpers.append(threading.Thread(target=self._help, daemon=True))
            self._helpers[-1].start()

    def _wait_for_helpers(self) -> None:
        for helper in self._helpers:
            helper.join()

    def _help(self) -> None:
        network = copy.copy(self._network)
        # The first boot meets the same error in its turn, and reports it.
        with (
            contextlib.suppress(BoardlessError, Stuck),
            contextlib.closing(self._driver.twin()) as driver,
        ):
            network.start(driver, self._model)
            if not (leg := self._take_leg()):
                return
            network.run(driver, self._samples[leg.rows.start - 1])
            leg.before = driver.memory_digest()
            for row in leg.rows:
                if self._is_over.is_set():
                    return
                leg.replies.append(network.run(driver, self._samples[row]))
            leg.after = driver.memory_digest()

    def _take_leg(self) -> Leg | None:
        """An equal share of what the first boot still has to do, from its end."""
        with self._lock:
            end, unstarted = self._own_end(), len(self._replies) + 1
            size = (end - unstarted) // (self._legs_to_give + 1)
            self._legs_to_give -= 1
            if size <= 0:
                return None
            self._legs.insert(0, Leg(range(end - size, end)))
            return self._legs[0]
