"""From a model file and the user's inputs to a graph that compiles, and its inputs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from boardless.model import evaluation, keras_files, onnx_files, passes, scaling
from boardless.model.graph import Graph
from boardless.model.layer import Uncompilable
from boardless.model.passes.quantize import observed_ranges
from boardless.model.passes.results import drop_unused
from boardless.model.passes.scalers import quantize_after_scaler
from boardless.model.reader import check_size, import_file
from boardless.model.tensor import Array, Shape
from boardless.modelcheck import pixels
from boardless.modelcheck.agreement import check_agreement
from boardless.modelcheck.inputs import InputSet, InputSource, quantized
from boardless.util.errors import InputError

MOST_CALIBRATION_INPUTS = 1000
INPUTS_COMPARED = 100  # with the model's own runtime, before anything is built


@dataclass(frozen=True)
class Original:
    """What the model gave before it was converted or quantised."""

    name: str  # of what ran it, for the report
    outputs: list[Array]


@dataclass(frozen=True)
class Loaded:
    graph: Graph
    inputs: Callable[[], InputSet]  # not read until the model is known to fit
    original: Original | None = None
    stored: Graph | None = None  # before the passes, if its numbers are the file's own


def load(file: Path, source: InputSource, int8: bool, stateful: bool) -> Loaded:
    if file.suffix.lower() in keras_files.SUFFIXES:
        return _from_keras(file, source, int8)
    if file.suffix.lower() in onnx_files.SUFFIXES:
        return _from_onnx(file, source, int8)
    graph = drop_unused(import_file(file, stateful))
    black_and_white = pixels.range_in_graph(graph)
    if not int8:
        return Loaded(
            passes.run(graph), lambda: source.read(graph.inputs, black_and_white), stored=graph
        )
    _require_float(file, graph)
    real = source.read(graph.inputs, black_and_white)
    return _in_int8(file, graph, real, Original("float", evaluation.outputs(graph, real.arrays)))


def _require_float(file: Path, graph: Graph) -> None:
    if graph.is_quantised:
        raise InputError(f"--int8 quantises a float model, and {file} is already quantised.")


def _from_onnx(file: Path, source: InputSource, int8: bool) -> Loaded:
    check_size(file)
    model = onnx_files.OnnxModel(file)
    shapes, notes = _fixed_shapes(file, model.shapes, source, "ONNX")
    graph = model.graph(shapes)
    graph = replace(graph, notes=(*graph.notes, *notes))
    if int8:
        _require_float(file, graph)
    given = source.read(graph.inputs, pixels.range_in_graph(graph))
    theirs = model.predict(graph, *given.arrays)
    return _checked(file, graph, given, Original("onnxruntime", theirs), int8)


def _from_keras(file: Path, source: InputSource, int8: bool) -> Loaded:
    keras = keras_files.KerasModel(file)
    try:
        shapes, notes = _fixed_shapes(file, keras.description.shapes, source, "Keras")
        graph = drop_unused(keras.graph(shapes))
        graph = replace(graph, notes=(*graph.notes, *notes))
        ends = pixels.range_for_scaling(*keras.description.scaling) or pixels.range_in_graph(graph)
        real = source.read(graph.inputs, ends)
        original = Original("Keras", keras.predict(*real.arrays))
    finally:
        keras.close()
    return _checked(file, graph, real, original, int8)


def _checked(file: Path, graph: Graph, given: InputSet, stored: Original, int8: bool) -> Loaded:
    """Once the graph is seen to compute what the model's own runtime does."""
    ours = evaluation.outputs(graph, [values[:INPUTS_COMPARED] for values in given.arrays])
    theirs = [values[:INPUTS_COMPARED] for values in stored.outputs]
    check_agreement(graph, ours, theirs, str(file), stored.name)
    original = Original(stored.name, list(map(scaling.dequantize, stored.outputs, graph.outputs)))
    if int8:
        return _in_int8(file, graph, given, original)
    return Loaded(passes.run(graph), lambda: given, original)


def _fixed_shapes(
    file: Path, shapes: dict[str, tuple[int | None, ...]], source: InputSource, origin: str
) -> tuple[dict[str, Shape], list[str]]:
    """An axis of no fixed length is as long as in the given arrays, or else has a length of 1."""
    fixed, notes = {}, []
    for position, (name, shape) in enumerate(shapes.items()):
        lengths = tuple(length or 1 for length in shape)
        if None in shape:
            given = source.row_shape(list(shapes), position)
            if given and shape[0] == 1 and len(given) == len(shape) - 1:
                given = (1, *given)  # without the batch
            if given and len(given) == len(shape):
                lengths = tuple(own or length for own, length in zip(shape, given, strict=True))
            elif shape.count(None) > 1:
                raise InputError(
                    f"{file} takes inputs of no fixed size: {shape}. "
                    "Give --inputs as an array, and its size is used."
                )
            elif given:
                rest = max(math.prod(given) // math.prod(lengths), 1)
                lengths = tuple(length or rest for length in shape)
            notes.append(
                f"The input {name!r} is {shape} in {origin}, and is compiled as {lengths}."
            )
        fixed[name] = lengths
    return fixed, notes


def _in_int8(file: Path, graph: Graph, real: InputSet, original: Original) -> Loaded:
    # A model with state needs its inputs in their order.
    step = 1 if graph.states else math.ceil(len(real.values) / MOST_CALIBRATION_INPUTS)
    sample = [values[::step][:MOST_CALIBRATION_INPUTS] for values in real.arrays]
    try:
        ranges = observed_ranges(evaluation.run_in_blocks(graph, sample))
        graph = passes.run(quantize_after_scaler(graph, ranges))
    except Uncompilable as fault:
        raise InputError(f"{file} cannot be quantised: it has {fault}.") from None
    return Loaded(graph, lambda: quantized(real, graph.inputs), original)


def require_file(file: Path) -> None:
    if not file.is_file():
        problem = "is not a file" if file.exists() else "does not exist"
        raise InputError(f"The model {file} {problem}.")
