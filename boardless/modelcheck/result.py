"""What the check of a model found, as figures and as a report."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from boardless.data.confusion import Confusion
from boardless.model import interface, scaling
from boardless.model.compiler import Compiled
from boardless.model.tensor import Array
from boardless.modelcheck.costs import Costs
from boardless.modelcheck.inputs import InputSet
from boardless.modelcheck.loading import Original
from boardless.modelcheck.scores import Classification, Errors, classes_of
from boardless.util.tables import plain_text, table
from boardless.util.text import counted


class Scored(ABC):
    """A network's outputs on the chip. Labels, and so accuracy and errors, are of the first."""

    labels: Array | None

    @property
    @abstractmethod
    def all_real_outputs(self) -> list[Array]: ...

    @property
    @abstractmethod
    def targets(self) -> Array | None: ...

    @property
    def real_outputs(self) -> Array:
        return self.all_real_outputs[0]

    @property
    def predictions(self) -> Array:
        return classes_of(self.real_outputs)

    @property
    def accuracy(self) -> float | None:
        scores = self._classified(self.real_outputs)
        return scores.accuracy if scores else None

    @property
    def confusion(self) -> Confusion | None:
        scores = self._classified(self.real_outputs)
        return scores.confusion if scores else None

    @property
    def errors(self) -> Errors | None:
        """Against the target values, or for an autoencoder against its given inputs."""
        targets = self.targets
        return None if targets is None else Errors.between(self.real_outputs, targets)

    @property
    def warning(self) -> str:
        scores = self._classified(self.real_outputs)
        if not scores or not scores.is_no_better_than_chance:
            return ""
        return (
            f"An accuracy of {scores.accuracy:.2%} is no better than chance ({scores.chance:.2%}). "
            "Check that the inputs are scaled as in training (--scale, --raw), and that the labels "
            "are in their order."
        )

    def _classified(self, outputs: Array) -> Classification | None:
        if self.labels is None or self.labels.ndim > 1:
            return None
        return Classification(self.labels, classes_of(outputs), max(outputs.shape[1], 2))

    def _scores(self) -> list[str]:
        parts = []
        if scores := self._classified(self.real_outputs):
            parts.append(str(scores))
        if self.errors:
            against = "inputs" if self.labels is None else "labels"
            parts.append(f"Against the {against}: {self.errors}")
        return parts


@dataclass(frozen=True)
class ModelResult(Scored):
    """The result of a check that passed. A check that fails raises `FirmwareError`."""

    title: str
    compiled: Compiled
    inputs: InputSet
    all_outputs: list[Array]  # the chip's: for each output, one flat row per input, in its type
    traced: int  # inputs on which every layer was compared
    emulators: tuple[str, ...]
    costs: Costs | None = None
    labels: Array | None = None  # a class for each input, or a row of target values
    original: Original | None = None

    @property
    def outputs(self) -> Array:
        return self.all_outputs[0]

    @property
    def all_real_outputs(self) -> list[Array]:
        return list(map(scaling.dequantize, self.all_outputs, self.compiled.graph.outputs))

    @property
    def targets(self) -> Array | None:
        if self.labels is not None:
            return self.labels if self.labels.ndim > 1 else None
        graph = self.compiled.graph
        if (
            self.inputs.are_random
            or graph.input.shape != graph.output.shape
            or graph.input.size == 1
        ):
            return None
        return scaling.dequantize(self.inputs.values, graph.input).reshape(self.outputs.shape)

    def __str__(self) -> str:
        parts = ["\n".join(self._heading())]
        if self.costs:
            parts.append(_cost_table(self.costs, self.compiled))
        parts += self._scores()
        if self.original:
            parts.append("\n".join(self._against(self.original)))
        if self.warning:
            parts.append(f"WARNING  {self.warning}")
        return "\n\n".join([*parts, self._verdict()])

    def _heading(self) -> list[str]:
        graph = self.compiled.graph
        ends = (" and ".join(map(str, side)) for side in (graph.inputs, graph.outputs))
        lines = [f"{self.title}: {' to '.join(ends)}", self.inputs.origin]
        if len(graph.inputs) > 1 or len(graph.outputs) > 1:
            names = interface.parameters(graph).items()
            lines.append(", ".join(f"{name} is {tensor.name!r}" for tensor, name in names))
        if graph.states:
            lines.append(f"{graph.state_bytes:,} bytes of state carry from one input to the next.")
        return [*lines, *graph.notes]

    def _against(self, original: Original) -> list[str]:
        rows = [values.reshape(len(values), -1) for values in original.outputs]
        outputs = self.compiled.graph.outputs
        # The distance between two classes' numbers means nothing.
        scores = [k for k, tensor in enumerate(outputs) if not tensor.is_label] or [0]
        ours = self.all_real_outputs
        errors = np.hstack([abs(ours[k] - rows[k]) for k in scores])
        name = original.name
        lines = [
            f"Error against {name}: {errors.max():.3g} at most, {errors.mean():.3g} on average"
        ]
        if (before := self._classified(rows[0])) and self.accuracy is not None:
            lost = 100 * (before.accuracy - self.accuracy)
            lines.append(f"Accuracy in {name}: {before.accuracy:.2%}; {lost:.2f} points lost")
        if (targets := self.targets) is not None:
            lines.append(f"In {name}: {Errors.between(rows[0], targets)}")
        return lines

    def _verdict(self) -> str:
        count, layers = len(self.outputs), counted(len(self.compiled.steps), "layer")
        how = "bit for bit" if self.compiled.graph.is_exact else "within float32's rounding"
        scope = f"{layers} on {counted(self.traced, 'input')}"
        if self.traced < count:
            scope += f", and the output on all {count:,},"
        return f"PASS  {scope} matched the reference {how} on {' and '.join(self.emulators)}."


def _memory_notes(compiled: Compiled) -> str:
    notes = ""
    if in_bands := [str(step.layer.index) for step in compiled.steps if step.band_rows]:
        notes += f"To save RAM, these layers run a few rows at a time: {', '.join(in_bands)}.\n"
    if compiled.ccm_bytes:
        notes += f"{compiled.ccm_bytes:,} bytes of the arena are in CCM RAM (section .ccmram).\n"
    return notes


def _cost_table(costs: Costs, compiled: Compiled) -> str:
    def figures(macs: int, flash: int, ram: int, cycles: int | None) -> list[str]:
        sizes = [f"{macs:,}" if macs else "", f"{flash:,}", f"{ram:,}"]
        if cycles is None:
            return sizes
        return [*sizes, f"{cycles:,}", f"{cycles / macs:.2f}" if macs else ""]

    headings = ["layer", "operator", "output", "MACs", "flash", "RAM", "cycles", "per MAC"]
    rows = []
    for cost in costs.layers:
        layer = cost.layer
        names = [str(layer.index), layer.operator, str(layer.output)]
        rows.append(names + figures(layer.macs, cost.flash, cost.ram, cost.cost.cycles))
    macs = sum(cost.layer.macs for cost in costs.layers)
    rows.append(["all", "", "", *figures(macs, costs.flash, costs.arena, costs.cost.cycles)])
    if costs.cost.cycles is None:
        headings = headings[: headings.index("cycles")]
        time = f"{costs.instructions:,} instructions. Cycles are not estimated for a Cortex-M7."
    else:
        time = (
            f"Cycles are estimates, with {costs.wait_states} flash wait states: "
            f"{costs.cycles / costs.clock_mhz / 1000:.3f} ms at {costs.clock_mhz:g} MHz."
        )
    io_bytes = compiled.graph.io_bytes
    return (
        f"{plain_text(table(headings, rows, text_columns=range(3)))}\n{_memory_notes(compiled)}"
        f"Besides the arena: {io_bytes:,} bytes of input and output, "
        f"and {costs.stack:,} of stack.\n{time}"
    )
