"""Turns a trace into costs, a piece at a time, so that memory does not grow with its length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boardless.profiling import timing
from boardless.profiling.blocks import Block, Blocks
from boardless.profiling.calls import ABOVE_ANY_STACK, PLAIN, STAYED, SWITCHED, CallTree, Stretches
from boardless.profiling.flash import Accelerator, Numbers
from boardless.profiling.functions import IDLE, Functions
from boardless.profiling.trace import ADDRESS, EXECUTED, KIND, SP, Kind

_PIECE = 1 << 13  # records; larger arrays cost a page fault for each new page
_LONGEST_BLOCK = 1 << 16


class Meter:
    def __init__(
        self,
        functions: Functions,
        read_code: Callable[[int, int], bytes],
        wait_states: int,
        watched: Sequence[str] = (),
    ) -> None:
        self.tree = CallTree(functions, watched)
        # By node of the tree: its own instructions, cycles and waits, and its lowest SP.
        self.costs = np.zeros((3, 1), np.int64)
        self.lowest_sp = np.array([ABOVE_ANY_STACK])
        self._blocks = Blocks(read_code, functions)
        self._flash = Accelerator(wait_states)
        self._held = np.zeros((0, 4), np.uint32)
        # The last step of the last piece. At first it is like the return from an exception.
        self._last_step = {
            "exit": SWITCHED,
            "kind": Kind.LEAVE,
            "falls_through": False,
            "end": 0,
            "loads": 0,
            "function": 0,
        }

    def feed(self, trace: bytes) -> None:
        records = np.frombuffer(trace, "<u4").reshape(-1, 4)
        for start in range(0, len(records), _PIECE):
            piece = np.concatenate((self._held, records[start : start + _PIECE]))
            # How long a block was, and whether it branched, shows only when the next one starts.
            starts = np.flatnonzero(piece[:, KIND] == Kind.BLOCK)
            last = starts[-1] if len(starts) else 0
            self._held = piece[last:]
            if last:
                self._measure(piece[: last + 1])

    def _measure(self, records: NDArray[np.uint32]) -> None:
        """The last record only shows where the one before it went."""
        is_read = records[:, KIND] == Kind.READ
        steps = records.take(np.flatnonzero(~is_read), axis=0)
        kind, address, sp = (steps[:, word].astype(np.int64) for word in (KIND, ADDRESS, SP))
        following, kind, address, sp = address[1:], kind[:-1], address[:-1], sp[:-1]
        is_block = kind == Kind.BLOCK
        counts = np.zeros_like(address)
        counts[is_block] = np.diff(steps[:, EXECUTED][steps[:, KIND] == Kind.BLOCK])
        resets = counts > _LONGEST_BLOCK  # the count started again, and took this block's with it
        counts[resets] = 0

        blocks = self._blocks.look_up(address, counts)
        branches = is_block & (blocks.end != following)
        function = self._paying_functions(blocks, is_block, branches)
        # The emulator cuts blocks where it likes, which must not part two loads that overlap.
        loads = self._previous("loads", np.where(branches, 0, blocks.loads))
        overlapped = (loads & blocks.overlaps) != 0
        cycles = blocks.cycles - overlapped + np.where(branches, timing.REFILL, 0)
        cycles[self._previous("kind", kind) == Kind.ENTER] += timing.EXCEPTION_ENTRY
        cycles[kind == Kind.LEAVE] += timing.EXCEPTION_RETURN

        waits = np.zeros_like(cycles)
        if self._flash.wait_states:
            self._add_code_waits(blocks, overlapped, waits)
            self._add_data_waits(records, np.flatnonzero(is_read), waits)

        # Only where the function may change does Python look at the trace.
        exits = np.where(is_block & ~resets, np.where(branches, blocks.exit, PLAIN), SWITCHED)
        arrival, link = self._previous("exit", exits), self._previous("end", blocks.end)
        changes = (arrival != PLAIN) | (function != self._previous("function", function))
        changes |= ~is_block
        arrival[(kind == Kind.LEAVE) | ~changes] = STAYED
        changes[0] = True
        starts = np.flatnonzero(changes)
        is_interrupted = (kind == Kind.ENTER).astype(np.int64)
        stretches = Stretches(
            arrival, link, address, sp, function, is_interrupted, counts, cycles + waits, waits
        ).joined(starts)
        self._charge(stretches, np.minimum.reduceat(sp - blocks.stack_depth, starts))

    def _paying_functions(
        self, blocks: Block[Numbers], is_block: NDArray[np.bool_], branches: NDArray[np.bool_]
    ) -> Numbers:
        """Code that is reached by falling through, as libgcc's is, counts to the function before.

        Otherwise who pays would depend on where the emulator has cut its blocks.
        """
        fell_in = is_block & self._previous("falls_through", is_block & ~branches)
        functions = np.append(self._last_step["function"], blocks.function)
        own_place = np.arange(1, len(functions))
        payer = np.maximum.accumulate(np.where(fell_in & (blocks.function != IDLE), 0, own_place))
        return np.asarray(functions[payer])

    def _previous(self, name: str, values: NDArray[Any]) -> Numbers:
        """Each step's predecessor's value, the first from the last piece."""
        shifted = np.append(self._last_step[name], values[:-1])
        self._last_step[name] = values[-1]
        return shifted

    def _add_code_waits(
        self, blocks: Block[Numbers], overlapped: NDArray[np.bool_], waits: Numbers
    ) -> None:
        # A visit is one step's stay in one line of flash.
        first_visit = np.cumsum(blocks.line_count) - blocks.line_count
        step = np.repeat(np.arange(len(waits)), blocks.line_count)
        visits = (blocks.first_line - first_visit)[step] + np.arange(len(step))
        cycles = self._blocks.line_cycles[visits]
        cycles[first_visit[overlapped & (blocks.line_count > 0)]] -= 1
        missed, stalls = self._flash.fetch(self._blocks.lines[visits], cycles)
        np.add.at(waits, step[missed], stalls)

    def _add_data_waits(self, records: NDArray[np.uint32], reads: Numbers, waits: Numbers) -> None:
        missed = self._flash.read(records[reads, ADDRESS].astype(np.int64))
        # Of the records before a read, all but the other reads are steps.
        steps_before = reads[missed] - missed
        np.add.at(waits, steps_before - 1, self._flash.wait_states)

    def _charge(self, stretches: Stretches, lowest_sp: Numbers) -> None:
        nodes = self.tree.follow(stretches)
        new = len(self.tree.nodes) - len(self.lowest_sp)
        if new:
            self.costs = np.pad(self.costs, ((0, 0), (0, new)))
            self.lowest_sp = np.pad(self.lowest_sp, (0, new), constant_values=ABOVE_ANY_STACK)
        costs = stretches.instructions, stretches.cycles, stretches.waits
        for total, cost in zip(self.costs, costs, strict=True):
            np.add.at(total, nodes, cost)
        np.minimum.at(self.lowest_sp, nodes, lowest_sp)
