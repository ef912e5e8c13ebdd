"""What one inference costs in the image, and what it would cost as `model` compiles it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boardless.emulators.base import Traces
from boardless.hardware.board import Board
from boardless.image.image import Symbol
from boardless.model.compiler import compile_graph
from boardless.model.graph import Graph
from boardless.model.tensor import Array
from boardless.modelcheck.costs import Measured, measure_costs
from boardless.modelcheck.harness import Harness
from boardless.networks.driver import Driver
from boardless.networks.runtimes.base import Network
from boardless.profiling.flash import wait_states_at
from boardless.profiling.functions import distinct
from boardless.profiling.profile import Cost
from boardless.profiling.profiler import logged_calls, meter_for
from boardless.profiling.trace import ADDRESS, KIND, Kind
from boardless.runs.runner import Runner, open_runner

SAVED_BYTES = 144  # above the stack pointer of a call: the firmware's registers


@dataclass(frozen=True)
class InferenceCost(Measured):
    cost: Cost
    flash: int  # the functions that it runs, and the constants that it reads
    arena: int  # the RAM that it writes, with its inputs and outputs and without the stack


class Inferences:
    """Runs a network. It measures the first inference, before which its memory is unwritten."""

    def __init__(self, driver: Driver, network: Network, measures: bool) -> None:
        self._driver, self._network = driver, network
        self._measures = measures and bool(network.entry) and isinstance(driver.emulator, Traces)
        self.cost: InferenceCost | None = None

    def run(self, sample: Sequence[Array]) -> list[Array]:
        if self._measures and self.cost is None:
            return self._measured(sample)
        return self._network.run(self._driver, sample)

    def _measured(self, sample: Sequence[Array]) -> list[Array]:
        driver, network = self._driver, self._network
        board, emulator = driver.board, driver.emulator
        assert isinstance(emulator, Traces)
        wait_states = wait_states_at(board.max_mhz, board.family.mhz_per_wait_state)
        meter = meter_for(emulator, driver.image, board, wait_states, [network.entry])
        touched: set[int] = set()

        def take(trace: bytes) -> None:
            meter.feed(trace)
            records = np.frombuffer(trace, "<u4").reshape(-1, 4)
            reads_flash = np.isin(records[:, KIND], (Kind.BLOCK, Kind.READ))
            touched.update(np.unique(records[reads_flash, ADDRESS]).tolist())

        symbols = distinct([each for each in driver.image.symbols.values() if each.size])
        memories = driver.rams
        before = [driver.read(each.start, len(each)) for each in memories]
        with emulator.tracing(take):
            outputs = network.run(driver, sample)
        stack = range(int(meter.lowest_sp.min()), emulator.registers().sp + SAVED_BYTES)
        ram = sum(
            _written(memory, old, driver.read(memory.start, len(memory)), symbols, stack)
            for memory, old in zip(memories, before, strict=True)
        )
        for buffer in (*network.inputs, *network.outputs):
            if not any(buffer.address in memory for memory in memories):
                ram += buffer.tensor.nbytes
        call = logged_calls(board, meter.tree.logs[network.entry])[0]
        cost = Cost(call.instructions, call.cycles, call.waits)
        flash = _size_of_holders(symbols, touched)
        self.cost = InferenceCost(cost, flash + network.copied_bytes, ram + network.copied_bytes)
        return outputs


def _written(memory: range, old: bytes, new: bytes, symbols: list[Symbol], stack: range) -> int:
    """The bytes of the variables that changed, and of the other words, such as the heap's."""
    changed = np.frombuffer(old, np.uint8) != np.frombuffer(new, np.uint8)
    for each in symbols:
        if each.address in memory:
            part = changed[each.address - memory.start :][: each.size]
            part[:] = part.any()
    if stack.start in memory:
        changed[stack.start - memory.start :][: len(stack)] = False
    return 4 * int(changed.reshape(-1, 4).any(axis=1).sum())


def _size_of_holders(symbols: list[Symbol], addresses: set[int]) -> int:
    ordered = np.array(sorted(addresses))
    spans = np.array([(each.address, each.address + each.size) for each in symbols])
    first, end = np.searchsorted(ordered, spans).T
    return int(np.diff(spans[first < end]).sum())


def compiled_cost(
    runner: Runner, board: Board, graph: Graph, sample: Sequence[Array]
) -> InferenceCost:
    """On the same chip. Raises `InputError` if the model does not fit there."""
    root = runner.workspace.project.root
    settings = replace(
        runner.settings, board=board.name, emulator="renode", uart="", device=(), stub=()
    )
    harness = Harness(
        open_runner(root, settings, runner.pool), compile_graph(graph, board, project=root)
    )
    costs = measure_costs(harness, sample)
    return InferenceCost(costs.cost, costs.flash, costs.arena + graph.io_bytes + graph.state_bytes)
