"""From Cube.AI's layers to a graph. Its tensors are images: height, width and channels."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from boardless.model.graph import Graph
from boardless.model.importers.builder import GraphBuilder
from boardless.model.importers.composites import reshape
from boardless.model.importers.cube_ai.declarations import Declarations, Declared, Node
from boardless.model.layer import Invalid, Layer, Uncompilable
from boardless.model.ops.binary import Add, Less, Multiply, Subtract
from boardless.model.ops.conv import Conv
from boardless.model.ops.dense import Dense
from boardless.model.ops.functions import Logistic, Relu, Relu6, Tanh
from boardless.model.ops.maths import LeakyRelu
from boardless.model.ops.pool import AveragePool, MaxPool
from boardless.model.ops.softmax import Softmax
from boardless.model.ops.strided import Transpose
from boardless.model.ops.windows import Window
from boardless.model.tensor import Shape, Tensor, constant
from boardless.util.errors import InputError
from boardless.util.text import printable

FUNCTIONS: dict[str, type[Layer]] = {"relu": Relu, "sigmoid": Logistic, "tanh": Tanh}
POOLS: dict[str, type[Layer]] = {"mp": MaxPool, "ap": AveragePool}
OPERATIONS: dict[str, type[Layer]] = {"sum": Add, "sub": Subtract, "mul": Multiply, "less": Less}
AXES = ("IN_CHANNEL", "HEIGHT", "WIDTH", "CHANNEL")  # ST's names for ours; the first is the batch
ADVICE = "Give the model file that it was generated from."
NOTE = "{} is Cube.AI's own output, so this does not show that it is the model that you trained."


def import_cube_ai(file: Path) -> Graph:
    try:
        return _Importer(file).graph()
    except Uncompilable as fault:
        raise InputError(printable(f"{file} has {fault}. {ADVICE}")) from None
    except (Invalid, LookupError, StopIteration, ValueError, OverflowError) as fault:
        problem = f"{file} is not as Cube.AI 5 to 10 writes a network ({fault!r:.200})."
        raise InputError(printable(f"{problem} {ADVICE}")) from None


def _shape(declared: Declared) -> Shape:
    if len(declared.dimensions) != 4:
        raise Uncompilable("a tensor of more than four axes")
    batch, channels, width, height = declared.dimensions
    return batch, height, width, channels


class _Importer:
    def __init__(self, file: Path) -> None:
        self._declared, self._builder = Declarations(file), GraphBuilder(str(file))
        self._builder.note(NOTE.format(file.name))
        self._known: dict[str, Tensor] = {}  # by array

    def graph(self) -> Graph:
        declared, builder = self._declared, self._builder
        inputs = [Tensor(x.array, _shape(x), np.dtype(np.float32)) for x in declared.inputs]
        self._known = {each.name: each for each in inputs}
        for index, node in enumerate(declared.nodes()):
            builder.at(index, node.name)
            result = self._method(node)(node, *map(self._value, node.inputs))
            self._known[node.outputs[0].array] = reshape(builder, result, _shape(node.outputs[0]))
        return builder.finish(inputs, [self._value(each) for each in declared.outputs])

    def _method(self, node: Node) -> Callable[..., Tensor]:
        methods: dict[str, Callable[..., Tensor]] = {
            "dense": self._dense,
            "gemm": self._gemm,
            r"conv2d(_if32of32wf32)?(_nl_pool)?": self._conv,
            "mp|ap": lambda node, source: self._pool(node, node.function, source),
            "relu|clip|sigmoid|tanh": lambda node, x: self._function(node, node.function, x),
            "sm": self._softmax,
            "transpose": self._transpose,
            "bn": self._normalisation,
            "eltwise": self._operation,
        }
        for pattern, method in methods.items():
            if re.fullmatch(pattern, node.function):
                return method
        raise Uncompilable(f"the layer {node.name} ({node.function}), which is not read from code")

    def _value(self, declared: Declared) -> Tensor:
        if declared.values is not None:
            return _constant(declared, _shape(declared))
        return reshape(self._builder, self._known[declared.array], _shape(declared))

    def _dense(self, node: Node, source: Tensor) -> Tensor:
        return self._weighted(source, *node.weights)

    def _gemm(self, node: Node, source: Tensor, *_: Tensor) -> Tensor:
        form = [float(node.fields[each]) for each in ("alpha", "beta", "tA", "tB")]
        if form != [1, 1, 0, 1]:
            raise Uncompilable(f"the layer {node.name}, which is not a plain dense layer")
        return self._weighted(source, *node.inputs[1:])

    def _weighted(self, source: Tensor, weights: Declared, bias: Declared | None = None) -> Tensor:
        matrix = _constant(weights, (-1, source.shape[-1]))
        return self._builder.add(
            Dense, source, weights=matrix, bias=bias and _constant(bias, (-1,))
        )

    def _conv(self, node: Node, source: Tensor) -> Tensor:
        weights, *bias = node.weights
        depth, width, height, count = weights.dimensions
        formats = (text for field, text in node.fields.items() if field.endswith("ch_format"))
        if node.numbers("groups") != [1] or not all("CHANNEL_LAST" in each for each in formats):
            raise Uncompilable(f"the layer {node.name}, which has groups or its channels first")
        result = self._builder.add(
            Conv,
            source,
            weights=_constant(weights, (count, height, width, depth)),
            bias=_constant(bias[0], (-1,)) if bias else None,
            window=_window(node, "filter", (height, width)),
        )
        if (function := node.fields.get("nl_func", "NULL")) != "NULL":
            kind = _word(function.replace("relu_generic", "relu"), [*FUNCTIONS, "clip"])
            result = self._function(node, kind, result)
        if "pool_func" in node.fields:
            result = self._pool(node, _word(node.fields["pool_func"], POOLS), result)
        return result

    def _pool(self, node: Node, kind: str, source: Tensor) -> Tensor:
        width, height = node.numbers("pool_size")
        window = _window(node, "pool", (height, width))
        if kind == "ap" and any((*window.padding, *window.end_padding)):
            raise Uncompilable(f"the layer {node.name}, an average with padding")
        return self._builder.add(POOLS[kind], source, window=window)

    def _function(self, node: Node, kind: str, source: Tensor) -> Tensor:
        match kind, self._declared.parameters(node):
            case _, None:
                return self._builder.add(FUNCTIONS[kind], source)
            case "relu", [0, slope, -1]:  # no threshold, and no upper limit
                return self._builder.add(LeakyRelu, source, alpha=slope)
            case "clip", [0, 6]:
                return self._builder.add(Relu6, source)
        raise Uncompilable(f"the layer {node.name}, a {kind} with unusual parameters")

    def _softmax(self, node: Node, source: Tensor) -> Tensor:
        if node.fields.get("axis", "AI_SHAPE_CHANNEL") != "AI_SHAPE_CHANNEL":
            raise Uncompilable(f"the layer {node.name}, a softmax that is not over the channels")
        return self._builder.add(Softmax, source)

    def _transpose(self, node: Node, source: Tensor) -> Tensor:
        names = re.findall(r"AI_SHAPE_(?!INIT)(\w+)", node.fields["out_mapping"])
        sources = dict(zip(("IN_CHANNEL", "CHANNEL", "WIDTH", "HEIGHT"), names, strict=False))
        order = tuple(AXES.index(sources[axis]) for axis in AXES)
        return self._builder.add(Transpose, source, order=order)

    def _normalisation(self, node: Node, source: Tensor) -> Tensor:
        scale, bias = (_constant(each, (-1,)) for each in node.weights)
        return self._builder.add(Add, self._builder.add(Multiply, source, scale), bias)

    def _operation(self, node: Node, first: Tensor, second: Tensor) -> Tensor:
        name = _word(node.fields["operation"], [*OPERATIONS, "greater"])
        if name == "greater":
            return self._builder.add(Less, second, first)
        return self._builder.add(OPERATIONS[name], first, second)


def _word(function: str, known: Collection[str]) -> str:
    """The one of these that a C function's name has, as `nl_func_relu_array_f32` has "relu"."""
    words = re.findall(r"[a-z0-9]+", function)
    others = set(words) - {
        "ai",
        "nl",
        "pool",
        "func",
        "array",
        "f32",
        "forward",
        "lite",
        "if32of32",
    }
    if len(others) != 1 or not others <= set(known):
        raise Uncompilable(f"a layer with {function}, which is not read from code")
    return str(others.pop())


def _constant(declared: Declared, shape: Shape) -> Tensor:
    if declared.values is None:
        raise Uncompilable(f"the array {declared.array}, which is not among the weights")
    return constant(declared.values.reshape(shape), declared.array)


def _window(node: Node, prefix: str, size: tuple[int, int]) -> Window:
    across, down = node.numbers(f"{prefix}_stride")
    gaps = node.numbers("dilation") if prefix == "filter" else [1, 1]
    _, top, left, bottom, right = node.numbers(f"{prefix}_pad")
    return Window(size, (down, across), (gaps[1], gaps[0]), (top, left), (bottom, right))
