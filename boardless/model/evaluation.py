"""What a network should compute, in NumPy. Every array's first axis counts the samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from boardless.model.graph import Graph
from boardless.model.layer import Expected, Layer
from boardless.model.tensor import Array, Tensor

BLOCK_BYTES = 1 << 21  # of tensors that are held at a time

Values = dict[Tensor, Array]
Disturb = Callable[[Layer, Tensor, Expected], Array]  # what to put in place of a layer's result


def expect(layer: Layer, known: Mapping[Tensor, Array]) -> list[Expected]:
    """One layer's outputs, given the tensors before it."""
    samples = len(next(iter(known.values())))
    inputs = [
        known[x] if x.data is None else np.broadcast_to(x.data, (samples, *x.shape))
        for x in layer.inputs
    ]
    return layer.expect(inputs)


def run(graph: Graph, *inputs: Array) -> Values:
    """Every tensor of the network, in its own type. State carries from a sample to the next."""
    return Stream(graph).run(*inputs)


def run_in_blocks(
    graph: Graph, inputs: Sequence[Array], disturb: Disturb | None = None
) -> Iterator[Values]:
    """As `run`, for a few samples at a time, so that memory does not grow with their number."""
    sample_bytes = sum(layer.output.nbytes for layer in graph.layers)
    count = max(BLOCK_BYTES // max(sample_bytes, 1), 1)
    stream = Stream(graph, disturb)
    _keep_freed_memory()
    for first in range(0, len(inputs[0]), count):
        yield stream.run(*(values[first : first + count] for values in inputs))


def outputs(graph: Graph, inputs: Sequence[Array], disturb: Disturb | None = None) -> list[Array]:
    """Each output of the network, in its own type, for any number of samples."""
    runs = run_in_blocks(graph, inputs, disturb)
    blocks = [[known[tensor] for tensor in graph.outputs] for known in runs]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _keep_freed_memory() -> None:
    """Or page faults take most of the time. Once glibc has freed a block of up to 32 MB, it keeps
    twice that for later: see M_MMAP_THRESHOLD in mallopt(3). This one is never touched."""
    np.empty(30 << 20, np.uint8)


class Stream:
    """Runs a network again and again, and keeps its state in between."""

    def __init__(self, graph: Graph, disturb: Disturb | None = None) -> None:
        self._graph, self._disturb = graph, disturb
        self._state = {state.before: state.initial[None] for state in graph.states}

    def run(self, *inputs: Array) -> Values:
        if not self._state:
            return self._step(*inputs)
        steps = [self._step(*(x[i : i + 1] for x in inputs)) for i in range(len(inputs[0]))]
        return {tensor: np.concatenate([step[tensor] for step in steps]) for tensor in steps[0]}

    def _step(self, *inputs: Array) -> Values:
        known = dict(zip(self._graph.inputs, inputs, strict=True)) | self._state
        for layer in self._graph.layers:
            with np.errstate(over="ignore"):
                for tensor, expected in zip(layer.outputs, expect(layer, known), strict=True):
                    disturb = self._disturb
                    values = disturb(layer, tensor, expected) if disturb else expected.values
                    known[tensor] = values.astype(tensor.dtype)
        self._state = {state.before: known[state.after] for state in self._graph.states}
        return known
