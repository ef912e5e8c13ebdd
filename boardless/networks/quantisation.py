"""The biases and scales of int8 layers, which outputs are too coarse to show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boardless.model.graph import Graph
from boardless.model.layer import Layer
from boardless.model.ops.filter import Filter
from boardless.model.tensor import Array

SCALE_TOLERANCE = 1e-5  # relative: generated C has them in decimal


@dataclass(frozen=True)
class Quantisation:
    """Of one layer with int8 weights. An array is empty if it is not known."""

    weights: Array
    biases: Array
    weight_scales: Array
    end_scales: Array  # of its input and its output

    @classmethod
    def of_layers(cls, graph: Graph) -> dict[Layer, "Quantisation"]:
        return {
            x: cls(
                x.weights.constant,
                x.biases,
                x.weights.scales,
                np.hstack([x.input.scales, x.output.scales]),
            )
            for x in graph.layers
            if isinstance(x, Filter) and x.weights.is_quantised
        }

    def has_weights_of(self, other: "Quantisation") -> bool:
        """In any order: runtimes transpose them."""
        return self.weights.size == other.weights.size and np.array_equal(
            np.sort(self.weights, axis=None), np.sort(other.weights, axis=None)
        )

    def difference(self, model: "Quantisation", all_scales: Array) -> str:
        """Empty if there is none. `all_scales` are those of the model's activations."""
        for name, actual, expected, tolerance in (
            ("bias", self.biases, model.biases, 0),
            ("weight scale", self.weight_scales, model.weight_scales, SCALE_TOLERANCE),
        ):
            if actual.size != expected.size:
                continue
            if (wrong := np.flatnonzero(~np.isclose(actual, expected, tolerance, 0))).size:
                at = wrong[0]
                return f"{name} {at} is {actual[at]:.9g}, and the model's is {expected[at]:.9g}"
        # Cube.AI joins a layer with its neighbours, such as a pooling, and so takes their scales.
        for scale in self.end_scales:
            if not np.isclose(scale, all_scales, SCALE_TOLERANCE, 0).any():
                return f"the input or output has the scale {scale:.9g}, which the model has nowhere"
        return ""


def first_difference(graph: Graph, in_image: Sequence[Quantisation]) -> str:
    """In a layer whose weights the image holds. Several layers may share those."""
    tensors = (*graph.inputs, *(x for layer in graph.layers for x in layer.outputs))
    scales = np.hstack([x.scales for x in tensors])
    for layer, wanted in Quantisation.of_layers(graph).items():
        differences = [x.difference(wanted, scales) for x in in_image if x.has_weights_of(wanted)]
        if differences and all(differences):
            return f"In the image's {layer}, {differences[0]}."
    return ""
