"""A Python function in place of a model file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from boardless.data.references import Reference
from boardless.data.tolerance import SINGLE, Allowance, unknown_arithmetic_error
from boardless.model import scaling
from boardless.model.tensor import Array
from boardless.networks.comparison import Comparison
from boardless.networks.judge import Proof, Run
from boardless.networks.runtimes.base import Ends
from boardless.util.errors import FirmwareError, InputError


class PythonModel:
    """Its `predict` takes real values shaped as the image's inputs, and gives its outputs."""

    def __init__(self, file: Path, given: Allowance) -> None:
        self._reference, self._label, self._given = Reference(file), file.name, given

    def prove(self, ends: Ends, inputs: Sequence[Array], run: Run, numbers: Array) -> Proof:
        real = map(scaling.dequantize, inputs, ends.inputs)
        rows = [self._predict(ends, sample) for sample in zip(*real, strict=True)]
        expected = [np.stack(values) for values in zip(*rows, strict=True)]
        rounding = []
        for tensor, values in zip(ends.outputs, expected, strict=True):
            largest = np.broadcast_to(abs(values).max(axis=1, keepdims=True), values.shape)
            step = tensor.scale if tensor.scales.size else 0
            rounding.append(unknown_arithmetic_error(largest, SINGLE) + step)
        outputs = run(inputs)
        comparison = Comparison.of(expected, outputs, rounding, self._given)
        if difference := comparison.difference(numbers):
            raise FirmwareError(
                f"The network does not match {self._label}.\n{difference}\nBoardless cannot see "
                "how a Python function rounds: --rtol and --atol allow more."
            )
        return Proof(outputs, comparison, [])

    def _predict(self, ends: Ends, sample: Sequence[Array]) -> list[Array]:
        result = self._reference.call("predict", *sample)
        sizes = [tensor.size for tensor in ends.outputs]
        try:
            arrays = [
                np.asarray(x, np.float64).ravel() for x in (result if sizes[1:] else [result])
            ]
        except (TypeError, ValueError):
            arrays = []
        if [x.size for x in arrays] != sizes or any(np.isnan(x).any() for x in arrays):
            wanted = " and ".join(map(str, ends.outputs))
            raise InputError(
                f"predict() of {self._label} must give numbers for {wanted}, not {result!r:.200}."
            )
        return arrays
