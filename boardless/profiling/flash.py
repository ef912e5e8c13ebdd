"""The STM32F4's flash accelerator: the cycles that the core waits for code and constants."""

import math

import numpy as np
from numpy.typing import NDArray

LINE_BITS = 4  # the flash is read 16 bytes at a time
CODE_LINES, DATA_LINES = 64, 8
FLASH_END = 0x1000_0000  # everything below is the flash, or its alias at 0
NO_LINE = -2  # neither a line, nor the one before a line

Numbers = NDArray[np.int64]


def wait_states_at(clock_mhz: float, mhz_per_wait_state: int = 30) -> int:
    """With a supply of 2.7 to 3.6 V."""
    return math.ceil(clock_mhz / mhz_per_wait_state) - 1


class Cache:
    """Keeps the lines that were used last."""

    def __init__(self, capacity: int) -> None:
        self._held = [NO_LINE] * capacity  # the latest first

    def misses(self, lines: Numbers) -> Numbers:
        """Use `lines` in order, and return the positions of those that were not held.

        It works by rank rather than by time, so that NumPy can do it. An access that has not been
        found at the ranks above pushes a line down into this one, and finds there the line that
        the last such access pushed.
        """
        wanted = pushed = lines.astype(np.int32)
        positions = np.arange(len(lines), dtype=np.int32)
        for rank, held in enumerate(self._held):
            if not len(wanted):
                break
            self._held[rank] = pushed[-1]
            pushed = np.concatenate((np.array([held], np.int32), pushed[:-1]))
            deeper = wanted != pushed
            if not deeper.all():
                wanted, pushed, positions = wanted[deeper], pushed[deeper], positions[deeper]
        return positions.astype(np.int64)


class Accelerator:
    def __init__(self, wait_states: int) -> None:
        self.wait_states = wait_states
        self._code, self._data = Cache(CODE_LINES), Cache(DATA_LINES)
        self._line = NO_LINE  # where the core is
        self._spent = 0  # the cycles that it has run there

    def read(self, addresses: Numbers) -> Numbers:
        """The positions of the data reads that wait."""
        return self._data.misses(addresses >> LINE_BITS)

    def fetch(self, lines: Numbers, cycles: Numbers) -> tuple[Numbers, Numbers]:
        """Run for `cycles` in each of `lines`: the positions that wait, and for how long."""
        lines, cycles = np.append(self._line, lines), np.append(self._spent, cycles)
        arrivals = np.append(0, np.flatnonzero(lines[1:] != lines[:-1]) + 1)
        lines, spent = lines[arrivals], np.add.reduceat(cycles, arrivals)
        self._line, self._spent = int(lines[-1]), int(spent[-1])

        missed = self._code.misses(lines[1:]) + 1
        # The next line is prefetched, in wait_states + 1 cycles, while this one runs.
        prefetched = lines[missed] == lines[missed - 1] + 1
        head_start = np.where(prefetched, spent[missed - 1] - 1, 0)
        return arrivals[missed] - 1, np.maximum(self.wait_states - head_start, 0)
