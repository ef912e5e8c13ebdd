"""Compares the chip with the reference, layer by layer."""

import functools
from collections.abc import Sequence

import numpy as np

from boardless.model import evaluation
from boardless.model.evaluation import Values
from boardless.model.graph import Graph
from boardless.model.layer import Expected, Layer
from boardless.model.tensor import Array, Tensor
from boardless.modelcheck.harness import Harness
from boardless.util.errors import FirmwareError, InputError

TRACED_INPUTS = 32  # where the final output alone is proof enough for the rest


def verify(
    harness: Harness, inputs: Sequence[Array], emulator: str, places: Array | None = None
) -> tuple[list[Array], int]:
    """The exported code's outputs, all found right, and how many inputs were traced.

    There is an array for each of the model's inputs and outputs, with a row for each sample.
    `places` are the samples' numbers in their data set, if they are only a part of it.
    """
    graph = harness.compiled.graph
    numbers = np.arange(len(inputs[0]))
    is_sampled = graph.is_exact and len(numbers) > TRACED_INPUTS

    @functools.cache
    def expected() -> list[Array]:
        return evaluation.outputs(graph, inputs) if is_sampled else []

    outputs = harness.outputs(inputs, emulator, expected)
    if is_sampled:
        wrong = _first_wrong(expected(), outputs, 0 if graph.states else TRACED_INPUTS)
        if graph.states and wrong:  # which depends on every input before it
            numbers = numbers[: wrong[0] + 1]
        else:
            numbers = np.union1d(numbers[:TRACED_INPUTS], wrong).astype(int)

    carried = {state: state.initial[None] for state in graph.states}

    def check(trace: Values, rows: slice) -> None:
        these = numbers[rows]
        named = these if places is None else places[these]
        for state in graph.states:
            history = np.concatenate([carried[state], trace[state.after]])
            trace[state.before], carried[state] = history[:-1], history[-1:]
        _check_layers(graph, trace, named, emulator)
        for tensor, exported in zip(graph.outputs, outputs, strict=True):
            _check_builds_agree(trace[tensor], exported[these], named, emulator)

    harness.trace([values[numbers] for values in inputs], emulator, check)
    return outputs, len(numbers)


def _first_wrong(expected: Sequence[Array], outputs: Sequence[Array], start: int) -> list[int]:
    """The number of the first input from `start` whose output is wrong, if there is one."""
    differences = (
        (right != actual)[start:] for right, actual in zip(expected, outputs, strict=True)
    )
    wrong = [start + int(np.argwhere(each)[0, 0]) for each in differences if each.any()]
    return sorted(wrong)[:1]


def _check_layers(graph: Graph, trace: Values, numbers: Array, emulator: str) -> None:
    """Each layer is judged on the chip's own values before it, so errors do not pile up."""
    for layer in graph.layers:
        for tensor, expected in zip(layer.outputs, evaluation.expect(layer, trace), strict=True):
            if layer.is_view:
                trace[tensor] = expected.values
            elif expected.wrong(trace[tensor]).any():
                _require_numbers(graph, trace, layer, numbers)
                where = _difference(tensor, expected, trace[tensor], numbers)
                raise FirmwareError(f"{_culprit(layer, tensor, emulator)}\n{where}")


def explain_nan(graph: Graph, inputs: Sequence[Array], row: int, numbers: Array) -> None:
    """Refuses an input that gives NaN, with the layer where that starts: it would prove nothing."""
    rows = np.arange(0 if graph.states else row, row + 1)
    trace = evaluation.run(graph, *(values[rows] for values in inputs))
    _require_numbers(graph, trace, graph.layers[-1], numbers[rows])


def _require_numbers(graph: Graph, trace: Values, last: Layer, numbers: Array) -> None:
    """What follows a NaN is not defined, so a difference there proves nothing about the code."""
    for layer in graph.layers[: graph.layers.index(last) + 1]:
        for expected in evaluation.expect(layer, trace):
            if (undefined := np.isnan(expected.values)).any():
                raise InputError(
                    f"On input {numbers[np.argwhere(undefined)[0, 0]]}, {layer} gives NaN, as the "
                    "root of a negative number or 0 / 0 does. Give --inputs that suit the model."
                )


def _check_builds_agree(traced: Array, exported: Array, numbers: Array, emulator: str) -> None:
    for number, right, actual in zip(numbers, traced, exported, strict=True):
        if actual.tobytes() != right.tobytes():
            raise FirmwareError(
                f"On input {number}, every layer of the traced build is right on {emulator}, "
                f"but the exported build gives {_brief(actual)}, not {_brief(right)}."
            )


def _culprit(layer: Layer, tensor: Tensor, emulator: str) -> str:
    return f"The first layer that differs on {emulator} is {layer}, which gives {tensor}."


def _difference(tensor: Tensor, expected: Expected, actual: Array, numbers: Array) -> str:
    wrong = expected.wrong(actual)
    index = tuple(np.argwhere(wrong)[0].tolist())
    bound = np.broadcast_to(expected.bound, actual.shape)[index]
    return (
        f"On input {numbers[index[0]]}, at {list(index[1:])}: expected {expected.values[index]}"
        f"{f' (tolerance {bound:.1e})' if bound else ''}, actual {actual[index]}. "
        f"{wrong[index[0]].sum():,} of {tensor.size:,} values are wrong."
    )


def _brief(values: Array) -> str:
    return np.array2string(values.ravel(), threshold=12)
