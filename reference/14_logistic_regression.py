"""yhat = sigmoid(w . (x - mean) + b), trained on the mean of -(y log yhat + (1 - y) log(1 - yhat))

The chip does not print its weights. They follow from the z that it prints in each epoch, so they
are worked out here from those, and the wide error bound of a sum of 12,288 terms never gets into a
gradient. The chip's sums of its weights, and its next z, must then agree with them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from learning import Latest, logistic_gradients, logistic_loss, logistic_z, mean_example, unroll
from network import Printed, Variants, sigmoid

from boardless import Pictures, Rounded, Unchecked, rounded
from boardless.values import Array

TIME_LIMIT = 30  # virtual seconds
FLASH_KB = 440  # a board with less of either skips this lesson
RAM_KB = 120
SIDE, PIXELS, FEATURES = 64, 64 * 64, 3 * 64 * 64
PICTURES = Pictures(resize="crop", size=(SIDE, SIDE))

RATE = 0.01
EPOCHS = 10
CLASS_0 = "not cat"
CLASS_1 = "cat"

FOLDER = Path(__file__).parent.parent / "firmware/lessons" / Path(__file__).stem
IN_FLASH = np.fromfile(FOLDER / "pictures.bin", np.uint8)
TRAINING = len(IN_FLASH) // (FEATURES + 1)
X, Y = IN_FLASH[:-TRAINING].reshape(TRAINING, FEATURES).T, IN_FLASH[-TRAINING:]
with np.load(FOLDER / "from_host.npz") as sent:
    TEST_PICTURES, TEST_Y = sent["test pictures"].reshape(-1, PIXELS, 3), sent["test labels"][0]

trained: dict[str, Rounded] = {}  # what `expected` leaves for `predict`


def single(numbers: Any) -> Rounded:
    return rounded(numbers, np.float32)


def expected(chip: Latest) -> Printed:
    yield "saturated losses", logistic_loss(single([-200, 200, 200]), np.array([1, 0, 1]))
    yield "centred", Unchecked(())  # yours to change in main.c alone

    x, mean = single(X), single(mean_example(X) * chip["centred"])
    w, b = single(np.zeros(FEATURES)), single(0)
    for epoch in range(1, EPOCHS + 1):
        yield "epoch", epoch
        yield "z", logistic_z(w, b - w @ mean / 255, x)
        z = single(chip["z"])
        dw, db = logistic_gradients(z, x, Y)
        w = w - RATE * (dw - db / 255 * mean)
        yield "cost", logistic_loss(z, Y).mean()
        yield "w sums", w.reshape(3, SIDE, SIDE).sum(axis=2).sum(axis=1)
        yield "w ends", w[[0, -1]]
        yield "b", b - RATE * db
        b = single(chip["b"])
    yield "bias", b - w @ mean / 255
    trained["w"] = w

    yield "classes", f"{CLASS_0}, {CLASS_1}"
    for name, features, labels in ("training", X, Y), ("test", unroll(TEST_PICTURES).T, TEST_Y):
        yield "set", name
        yield "z", logistic_z(w, single(chip["bias"]), single(features))
        yield "labels", labels
        yield "predictions", chip["z"] > 0
        yield "accuracy", single((chip["z"] > 0) == labels).mean()


def predict(picture: Array, chip: Latest) -> Printed:
    yield "z", logistic_z(trained["w"], single(chip["bias"]), single(unroll(picture)))
    yield "yhat", sigmoid(single(chip["z"]))
    yield "verdict", CLASS_1 if chip["z"] > 0 else CLASS_0


def default_inputs() -> Array:
    """The first test picture of each class."""
    return np.array(TEST_PICTURES[:2])


def textbook(mean: Array | float) -> tuple[dict[str, Any], dict[str, Any]]:
    """The answers for a learner's own version: the costs, and if it prints them, the accuracies."""
    x, test_x = ((each.T - mean) / 255 for each in (X, unroll(TEST_PICTURES).T))
    w, b, costs = np.zeros(FEATURES), 0.0, []
    for _ in range(EPOCHS):
        z = x @ w + b
        costs.append(np.logaddexp(0, np.where(Y, -z, z)).mean())
        dz = (1 / (1 + np.exp(-z)) - Y) / TRAINING
        w, b = w - RATE * dz @ x, b - RATE * dz.sum()
    # A twentieth of the worst that a float32 sum of 12,288 terms can do, and more than it does.
    allowed = np.array(costs) * FEATURES * 2.0**-24 / 20
    scores = {
        "training accuracy": (x @ w + b > 0) == Y,
        "test accuracy": (test_x @ w + b > 0) == TEST_Y,
    }
    accuracies = {name: single(right).mean() for name, right in scores.items()}
    return {"cost": Rounded(costs, allowed, np.float32)}, accuracies


def variants(printed: list[float]) -> Variants:
    yield "", *textbook(mean_example(X))
    yield "the mean picture is not rounded to bytes", *textbook(X.mean(axis=1))
    yield "the pictures are not centred, so it learns nothing", *textbook(0)
