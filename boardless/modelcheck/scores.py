"""How good a model's answers are: a classifier's accuracy, or the errors of a regression."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from boardless.data.confusion import Confusion, confusion_matrix
from boardless.model.tensor import Array, Tensor
from boardless.modelcheck.sources import Source, read_rows
from boardless.util.errors import InputError
from boardless.util.text import counted

LABEL_NAMES = ("y", "labels", "y_test")
LARGEST_MATRIX = 24  # classes; past that, the commonest confusions are listed
CONFUSIONS_LISTED = 10
# An accuracy must pass chance by this many standard errors, or else by this much on a small set.
STANDARD_ERRORS, CLEAR_MARGIN = 2, 0.15


def read_labels(source: Source, count: int, output: Tensor) -> Array:
    """For each input, a class number as an integer, or else a row of real target values."""
    (rows,) = read_rows(source, "labels", [LABEL_NAMES])
    if len(rows.rows) != count:
        given = counted(len(rows.rows), "label")
        raise InputError(f"There are {counted(count, 'input')} and {given}.")
    real, classes = np.dtype(np.float64), max(output.size, 2)  # one output is a yes or a no
    with contextlib.suppress(InputError):
        one_hot = rows.stacked((classes,), real)
        if (one_hot == (np.arange(classes) == one_hot.argmax(1, keepdims=True))).all():
            return np.asarray(one_hot.argmax(1))
    if output.size > 1:
        with contextlib.suppress(InputError):
            return rows.stacked(output.shape, real).reshape(count, -1)
    try:
        labels = rows.stacked((), real)
    except InputError as error:
        raise InputError(
            f"A label is a class number, or the {output.size:,} values of the output. {error}"
        ) from None
    invalid = labels[~np.isin(labels, np.arange(classes))]
    if not invalid.size or (output.is_label and output.size == 1):
        return labels.astype(np.int64)
    if output.size > 1:
        raise InputError(f"The classes are 0 to {classes - 1}, and a label is {invalid[0]:g}.")
    return labels.reshape(count, 1)


def classes_of(outputs: Array) -> Array:
    """The largest output, and of equals the first; a single real one says yes above 0.5."""
    if outputs.shape[1] > 1:
        return np.asarray(outputs.argmax(1))
    return np.asarray(outputs[:, 0] > 0.5 if outputs.dtype.kind == "f" else outputs[:, 0], np.int64)


@dataclass(frozen=True)
class Classification:
    labels: Array
    predictions: Array
    classes: int

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.labels).mean())

    @property
    def confusion(self) -> Confusion:
        return confusion_matrix(self.labels, self.predictions)

    @property
    def chance(self) -> float:
        """The accuracy of the same predictions in a random order, or of a guess at one class."""
        present, counts = np.unique(self.labels, return_counts=True)
        if len(present) == 1:
            return 1 / self.classes
        shares = [(self.predictions == label).mean() for label in present]
        return float(np.dot(shares, counts) / len(self.labels))

    @property
    def is_no_better_than_chance(self) -> bool:
        error = math.sqrt(self.chance * (1 - self.chance) / len(self.labels))
        margin = min(STANDARD_ERRORS * error, CLEAR_MARGIN)
        return self.accuracy < 1 and self.accuracy <= self.chance + margin

    def __str__(self) -> str:
        right = self.predictions == self.labels
        lines = [f"Accuracy: {self.accuracy:.2%} ({right.sum():,} of {len(right):,})"]
        if len(np.union1d(self.labels, self.predictions)) <= LARGEST_MATRIX:
            return f"{lines[0]}\n{self.confusion}"
        mistakes = np.column_stack([self.labels, self.predictions])[~right]
        pairs, counts = np.unique(mistakes, axis=0, return_counts=True)
        for i in np.argsort(-counts, kind="stable")[:CONFUSIONS_LISTED]:
            times = counted(int(counts[i]), "time")
            lines.append(f"  {pairs[i, 0]} was taken for {pairs[i, 1]} {times}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Errors:
    """Over every value of every output row, in real units."""

    mae: float
    rms: float

    @classmethod
    def between(cls, outputs: Array, targets: Array) -> "Errors":
        errors = outputs.astype(np.float64) - targets
        return cls(float(abs(errors).mean()), math.sqrt((errors**2).mean()))

    def __str__(self) -> str:
        return f"mean absolute error {self.mae:.4g}, RMS error {self.rms:.4g}"
