"""How far a right network's outputs may be from the reference, whatever kernels it has.

Only the outputs can be seen, and the worst case of errors that pass through every layer is far too
wide to show a wrong weight. So the tolerance is measured: the reference runs again several times,
with each layer's result moved at random by more than any kernel's rounding would move it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from boardless.model import evaluation
from boardless.model.graph import Graph
from boardless.model.layer import Expected, Layer
from boardless.model.ops.filter import Filter
from boardless.model.scaling import dequantize
from boardless.model.tensor import Array, Tensor

TRIALS = 8
FLOAT_MARGIN, INTEGER_MARGIN = 4, 2  # from the largest change in any trial, to the tolerance
MOVED_SHARE = 0.25  # of a quantised layer's values, which go one step up or down
# tflite-micro's logistic function is e^x below -9, which errs by that much of its value.
SMALL_VALUE, SMALL_VALUE_ERROR = math.exp(-9), 2 * math.exp(-9)
UNDERFLOW = 1e-30  # libraries cut e^x off before float32 ends


def outputs_of(
    graph: Graph, inputs: Sequence[Array], disturb: evaluation.Disturb | None = None
) -> list[Array]:
    """For each output, a row of real values for each input. State carries from one to the next."""
    stored = zip(evaluation.outputs(graph, inputs, disturb), graph.outputs, strict=True)
    return [dequantize(values, tensor).reshape(len(values), -1) for values, tensor in stored]


def tolerances(
    graph: Graph,
    inputs: Sequence[Array],
    expected: Sequence[Array],
    is_bit_exact: bool,
    wanted: Callable[[list[Array]], Array],
) -> list[Array]:
    """For each value that `outputs_of` gave. With `is_bit_exact`, quantised layers have none.

    A trial only widens them. So `wanted` says, from those so far, which inputs need one more.
    """
    changes = [np.zeros(values.shape) for values in expected]
    if is_bit_exact and graph.is_exact:
        return changes
    for number in range(TRIALS):
        if not (rows := wanted(_from_changes(graph, changes, expected, is_bit_exact))).any():
            break
        rows = rows | bool(graph.states)
        disturb = _disturbance(graph, number, is_bit_exact)
        trial = outputs_of(graph, [values[rows] for values in inputs], disturb)
        for change, moved, values in zip(changes, trial, expected, strict=True):
            with np.errstate(invalid="ignore"):
                change[rows] = np.fmax(change[rows], abs(moved.astype(np.float64) - values[rows]))
    return _from_changes(graph, changes, expected, is_bit_exact)


def _from_changes(
    graph: Graph, changes: Sequence[Array], expected: Sequence[Array], is_bit_exact: bool
) -> list[Array]:
    if graph.is_quantised and not is_bit_exact:
        # Whole steps are too coarse for each value to show its own spread in a few trials.
        return [
            np.broadcast_to(INTEGER_MARGIN * x.max(axis=1, keepdims=True) + step, x.shape)
            for x, step in zip(changes, (_step(graph, x) for x in graph.outputs), strict=True)
        ]
    return [
        FLOAT_MARGIN * change + (abs(x) < SMALL_VALUE) * SMALL_VALUE_ERROR * abs(x) + UNDERFLOW
        for change, x in zip(changes, expected, strict=True)
    ]


def _step(graph: Graph, output: Tensor) -> float:
    """What one step of quantisation is worth in this output, with room for float32's rounding."""
    while output.is_float and (writer := graph.writer(output)):
        if not (writer.is_view or writer.input.scales.size):
            return 0
        output = writer.input
    return output.scale * 1.001 if output.scales.size else 0


def _disturbance(graph: Graph, trial: int, is_bit_exact: bool) -> evaluation.Disturb:
    """The same draws serve every input, so its tolerance is the same in a shard as in the whole.

    With state each step has new ones, or they would add up as rounding does not.
    """
    stream = np.random.default_rng(trial)
    results = (tensor for layer in graph.layers for tensor in layer.outputs)
    places = {tensor: place for place, tensor in enumerate(results)}

    def disturb(layer: Layer, tensor: Tensor, expected: Expected) -> Array:
        noise = stream if graph.states else np.random.default_rng([trial, places[tensor]])
        return _moved(noise, is_bit_exact, layer, tensor, expected)

    return disturb


def _moved(
    noise: np.random.Generator, is_bit_exact: bool, layer: Layer, tensor: Tensor, expected: Expected
) -> Array:
    values = expected.values
    row_shape = (1, *values.shape[1:])
    if tensor.is_float:
        spread = expected.bound
        if isinstance(layer, Filter):  # the errors of a long sum mostly cancel
            spread = spread / math.sqrt(layer.filters.shape[1])
        moves = spread * noise.standard_normal(row_shape, np.float32)
        return np.asarray(values + np.where(values == 0, abs(moves), moves))  # as after a ReLU
    if is_bit_exact or layer.is_view or not tensor.scales.size:
        return values
    limits = np.iinfo(tensor.dtype)
    is_chosen = noise.random(row_shape, np.float32) < MOVED_SHARE
    is_moved = is_chosen & (values > limits.min) & (values < limits.max)
    return np.asarray(values + is_moved * noise.choice(np.array([-1, 1], np.int8), row_shape))
