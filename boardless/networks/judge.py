"""Decides whether the network in an image is a given model.

Outputs alone can hide a wrong layer, as a saturated softmax does. So each layer's weights must lie
in the image, or else the outputs must be shown to depend on them enough.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from boardless.data.tolerance import Allowance
from boardless.model import scaling
from boardless.model.graph import Graph
from boardless.model.layer import Layer
from boardless.model.tensor import Array, Tensor
from boardless.modelcheck.verify import explain_nan
from boardless.networks.comparison import Comparison
from boardless.networks.quantisation import first_difference
from boardless.networks.rounding import outputs_of, tolerances
from boardless.networks.runtimes.base import Network
from boardless.networks.weights import Flash, compressed, weights_of, with_weights
from boardless.util.errors import FirmwareError, InputError
from boardless.util.text import counted

Run = Callable[[Sequence[Array]], list[Array]]  # the chip's real outputs for these inputs

SMALLEST_CHANGE = 0.01  # of a float layer's weights, which the check must be able to see
PROBE_SIZES = (0.01, 0.1, 1, 10, 100)  # of the further inputs, where the given ones cannot
TRIED_INPUTS, LAYERS_LISTED = 32, 4


@dataclass(frozen=True)
class Proof:
    outputs: list[Array]
    comparison: Comparison
    notes: list[str]


class Judge:
    def __init__(
        self,
        network: Network,
        graph: Graph,
        label: str,
        given: Allowance,
        stored: Graph | None = None,
    ) -> None:
        """`stored` is the graph as its file has it, if a runtime would keep those very numbers."""
        self._stored = stored
        self._network, self._label, self._given = network, label, given
        self._other = f"The network {network} is not {label}."
        self._compressed = compressed(graph, network.contents.codebooks)
        flash = Flash(network.image)
        self._weighted = [n for n, layer in enumerate(graph.layers) if weights_of(layer)]
        self._absent = {
            number: absent
            for number in self._weighted
            if (absent := [x for x in weights_of(graph.layers[number]) if not flash.holds(x)])
        }
        self._original, self._graph = graph, with_weights(graph, self._compressed)

    def prove(self, inputs: Sequence[Array], run: Run, numbers: Array) -> Proof:
        """Raises an error unless the network is the model. It names the inputs by `numbers`."""
        outputs = run(inputs)
        comparison = self._compare(inputs, outputs, numbers)
        if self._given != Allowance():
            note = "The tolerance was widened, so this does not show that the weights are the same."
            return Proof(outputs, comparison, [note])
        self._require_same_integers()
        notes = []
        hidden = self._hidden(list(self._absent), inputs, comparison)
        if hidden or comparison.is_constant:
            probes = _probes(self._graph.inputs)
            self._require_shown(hidden, probes, run(probes), inputs, outputs)
            notes.append(f"{len(probes[0])} more inputs were run, since these show too little.")
        return Proof(outputs, comparison, [*notes, *self._notes(inputs, outputs)])

    def _compare(self, inputs: Sequence[Array], outputs: list[Array], numbers: Array) -> Comparison:
        graph = self._graph
        expected = outputs_of(graph, inputs)
        if (undefined := np.argwhere(np.isnan(np.hstack(expected)))).size:
            explain_nan(graph, inputs, int(undefined[0, 0]), numbers)

        def wanted(rounding: list[Array]) -> Array:
            """The inputs that miss so far, and those whose tolerance has another use."""
            so_far = Comparison.of(expected, outputs, rounding, self._given)
            rows, errors = np.asarray(so_far.wrong.any(axis=1)), so_far.errors.max(axis=1)
            rows[errors.argmax()] |= errors.any()  # the report gives that one's
            rows[:TRIED_INPUTS] |= bool(self._absent)  # for `_hidden`
            return rows

        rounding = tolerances(graph, inputs, expected, self._network.is_bit_exact, wanted)
        comparison = Comparison.of(expected, outputs, rounding, self._given)
        if difference := comparison.difference(numbers):
            self._require_same_kind(difference)
            raise FirmwareError("\n".join([self._other, difference, self._whereabouts()]))
        return comparison

    def _require_same_kind(self, difference: str) -> None:
        network = self._network
        is_quantised = network.contents.is_quantised or any(
            each.tensor.scales.size for each in network.inputs
        )
        if is_quantised and not self._graph.is_quantised and self._given == Allowance():
            raise InputError(
                f"The network {network} is quantised, and {self._label} is in float, so they are "
                f"bound to differ.\n{difference}\nGive the quantised model that the image was made "
                "from, or say with --atol how much error you accept."
            )

    def _require_same_integers(self) -> None:
        sizes = self._network.contents.verbatim_sizes
        for absent in self._absent.values():
            if any(not x.is_float and x.size in sizes for x in absent):
                raise FirmwareError(
                    f"{self._other}\nIts outputs are close on these inputs, but it has other "
                    f"weights. {self._whereabouts()}"
                )
        layers = self._network.contents.quantised_layers
        if self._stored and (difference := first_difference(self._stored, layers)):
            raise FirmwareError(
                f"{self._other}\nIts outputs are close on these inputs, but it has other biases or "
                f"scales. {difference}"
            )

    def _hidden(
        self, numbers: list[int], inputs: Sequence[Array], comparison: Comparison
    ) -> list[int]:
        """Those of these layers in which other weights would go unseen."""
        few, hidden = [values[:TRIED_INPUTS] for values in inputs], []
        random = np.random.default_rng(0)
        for number in numbers:
            weights = weights_of(self._graph.layers[number])
            other = with_weights(self._graph, {x: _changed(x, random) for x in weights})
            if not comparison.would_show(outputs_of(other, few)):
                hidden.append(number)
        return hidden

    def _require_shown(
        self,
        hidden: list[int],
        probes: list[Array],
        replies: list[Array],
        inputs: Sequence[Array],
        outputs: list[Array],
    ) -> None:
        if self._graph.states:  # they carry on from the inputs
            probes, replies = _joined(inputs, probes), _joined(outputs, replies)
        else:
            are_defined = np.isfinite(np.hstack(outputs_of(self._graph, probes))).all(axis=1)
            probes, replies = ([x[are_defined] for x in side] for side in (probes, replies))
        if count := len(probes[0]):
            hidden = self._hidden(hidden, probes, self._compare(probes, replies, np.arange(count)))
        if hidden:
            raise InputError(
                f"The outputs match {self._label}, but that is no proof: on these inputs they "
                f"would also match with other weights in {self._listed(hidden)}, and those weights "
                "were not found in the image.\nGive --inputs like those that it was trained on."
            )

    def _whereabouts(self) -> str:
        absent = [n for n, tensors in self._absent.items() if set(tensors) - {*self._compressed}]
        if not absent:
            where = "is in a compressed layer, or" if self._compressed else "is"
            return (
                f"The image holds the model's weights, so the difference {where} in how they are "
                "used: an activation, a scale, their order, or memory that is overwritten."
            )
        if len(absent) == len(self._weighted):
            return "No layer's weights were found in the image: it may be another training run's."
        return f"The image holds the model's weights, except those of {self._listed(absent)}."

    def _listed(self, numbers: list[int]) -> str:
        layers: list[Layer] = [self._graph.layers[number] for number in numbers]
        more = f" and {len(layers) - LAYERS_LISTED} more" if len(layers) > LAYERS_LISTED else ""
        return ", ".join(map(str, layers[:LAYERS_LISTED])) + more

    def _notes(self, inputs: Sequence[Array], outputs: list[Array]) -> list[str]:
        count, absent = len(self._weighted), len(self._absent)
        notes = []
        if count > absent:
            notes.append(f"The image holds the weights of {count - absent} of {count} layers.")
        if absent:
            change = (
                "other weights"
                if self._graph.is_quantised
                else f"{SMALLEST_CHANGE:.0%} more or less"
            )
            rest = "any other layer" if count > absent else "any layer"
            notes.append(f"The outputs would have shown {change} in {rest}.")
        if self._compressed:
            loss = abs(np.hstack(outputs_of(self._original, inputs)) - np.hstack(outputs)).max()
            notes.append(
                f"Cube.AI compressed {counted(len(self._compressed), 'layer')}, so each of the "
                "model's weights there was taken as the nearest value in the image's codebook. "
                f"That moves the outputs by up to {loss:.3g}."
            )
        return notes


def _changed(weights: Tensor, random: np.random.Generator) -> Array:
    values = weights.constant
    if weights.is_float:
        return np.asarray(values * (1 + SMALLEST_CHANGE * random.choice([-1, 1], values.shape)))
    return random.permuted(values.ravel()).reshape(values.shape)


def _probes(tensors: Sequence[Tensor]) -> list[Array]:
    """Random inputs of many sizes, with and without negative values."""
    random = np.random.default_rng(0)

    def draw(tensor: Tensor) -> Array:
        ranges = [(low * size, size) for size in PROBE_SIZES for low in (-1, 0)]
        real = np.stack([random.uniform(*each, tensor.shape) for each in ranges])
        if tensor.is_quantised:
            return scaling.quantize(real, tensor)
        return (real if tensor.is_float else abs(real)).astype(tensor.dtype)

    return list(map(draw, tensors))


def _joined(first: Sequence[Array], second: Sequence[Array]) -> list[Array]:
    return [np.concatenate(parts) for parts in zip(first, second, strict=True)]
