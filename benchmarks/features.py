"""The checks that `interfaces` times: each feature on a small input and on a large one.

Each function writes its files into a project's folder, and yields a check when they are ready.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.turns import copy_course
from boardless import Bench

KERNEL = """\
void dense(const float *w, const float *x, float *y, int rows, int columns)
{
    for (int row = 0; row < rows; row++) {
        y[row] = 0;
        for (int k = 0; k < columns; k++)
            y[row] += w[row * columns + k] * x[k];
    }
}
"""
KERNEL_REFERENCE = """\
def random_input(rng):
    return {"w": rng.normal(size=(8, 16)), "x": rng.normal(size=16), "rows": 8, "columns": 16}

def dense(w, x):
    return w @ x
"""
EXPORT_MAIN = """\
#include "model.h"
float input[MODEL_INPUT_SIZE], output[MODEL_OUTPUT_SIZE];
int main(void) { model_run(input, output); }
"""
STEP = "int step_{0}(int x)\n{{\n    if (x < 0)\n        return 0;\n    return x + 1;\n}}\n"
STEPS_IN_A_FILE = 40


@dataclass(frozen=True)
class Check:
    """The same work, as each interface asks for it."""

    size: str
    task: list[str]
    robot: list[str]  # a test's lines
    python: list[str]  # a function's lines; its bench is `boardless`
    has_coverage: bool = False


def values(folder: Path) -> Iterator[Check]:
    """Lesson 10, with its inputs from the host."""
    copy_course(folder)
    reference = "reference/10_forward_propagation.py"
    for count in (100, 1000):
        np.save(folder / "rows.npy", np.random.default_rng(0).uniform(-1, 1, (count, 2)))
        yield Check(
            f"{count:,} inputs",
            ["verify", "--lesson", "10", "--inputs", "rows.npy"],
            ["Boot Lesson    10", f"Random Inputs Should Match Reference    {count}"],
            [
                "with boardless.boot(lesson=10) as chip:",
                f"    Checker(chip, {reference!r}).check_random_inputs({count})",
            ],
        )


def sensors(folder: Path) -> Iterator[Check]:
    """Lesson 17, on its recording over and over, with noise."""
    recording = copy_course(folder) / "firmware/lessons/17_gestures/recording.csv"
    rows, device = np.loadtxt(recording, delimiter=",", skiprows=1), "lis3dsh=rows.csv"
    for count in (640, 12_800):
        noise = np.random.default_rng(0).normal(0, 0.02, (count, 3))
        np.savetxt(folder / "rows.csv", np.resize(rows, (count, 3)) + noise, "%.4f", ",")
        yield Check(
            f"{count:,} samples",
            ["verify", "--lesson", "17", "--device", device],
            [
                "Attach Device    lis3dsh    rows.csv",
                "Boot Lesson    17",
                "Values Should Match Reference",
            ],
            [
                f"with boardless.using(device={device!r}).boot(lesson=17) as chip:",
                "    Checker(chip, 'reference/17_gestures.py').check_start()",
            ],
        )


def calls(folder: Path) -> Iterator[Check]:
    """A small dense layer, against NumPy."""
    (folder / "dense.c").write_text(KERNEL)
    (folder / "dense.py").write_text(KERNEL_REFERENCE)
    task = ["verify", "--firmware", "dense.c", "--function", "dense", "--expect", "dense.py"]
    for count in (100, 5000):
        yield Check(
            f"{count:,} calls",
            [*task, "--count", str(count)],
            [
                "Boot Firmware    dense.c",
                f"Function Should Match Reference    dense    dense.py    {count}",
            ],
            [f"boardless.verify_function('dense', 'dense.py', firmware='dense.c', count={count})"],
        )


def networks(
    folder: Path, firmware: Path | None = None, model: Path | None = None
) -> Iterator[Check]:
    """`verify --model`; by default on the export of a small convolutional network."""
    if not (firmware and model):
        firmware, model = folder / "app", _write_network(folder)
        with Bench(folder) as bench:
            bench.check_model(model, export=firmware, costs=False)
        (firmware / "main.c").write_text(EXPORT_MAIN)
    for count in (10, 1000):
        yield Check(
            f"{count:,} inputs",
            ["verify", "--firmware", str(firmware), "--model", str(model), "--count", str(count)],
            [f"Network Should Match Model    {firmware}    {model}    count={count}"],
            [f"boardless.verify({str(firmware)!r}, model={str(model)!r}, count={count})"],
        )


def coverage(folder: Path) -> Iterator[Check]:
    """A program that calls each of its functions once."""
    for files in (1, 40):
        shutil.rmtree(folder / "app", ignore_errors=True)
        (folder / "app").mkdir()
        numbers = np.arange(files * STEPS_IN_A_FILE)
        for own in np.split(numbers, files):
            (folder / f"app/steps_{own[0]}.c").write_text("".join(map(STEP.format, own)))
        main = ["#include <stdio.h>", *(f"int step_{n}(int);" for n in numbers)]
        main += ["int main(void) { int x = 0;", *(f"x = step_{n}(x);" for n in numbers)]
        (folder / "app/main.c").write_text("\n".join([*main, r'printf("%d\n", x); }']))
        (folder / "out.txt").write_text(f"{len(numbers)}\n")
        yield Check(
            f"{len(numbers):,} functions",
            ["verify", "--firmware", "app", "--expect", "out.txt"],
            ["Boot Firmware    app", "Output Should Match    out.txt"],
            ["boardless.verify('app', 'out.txt')"],
            has_coverage=True,
        )


def onnx(folder: Path, model: Path | None = None) -> Iterator[Check]:
    """`model`; by default on a small convolutional network."""
    model = model or _write_network(folder)
    for count in (10, 1000):
        yield Check(
            f"{count:,} inputs",
            ["model", "--file", str(model), "--count", str(count)],
            [f"Model Should Match Reference    {model}    count={count}"],
            [f"boardless.check_model({str(model)!r}, count={count})"],
        )


def _write_network(folder: Path) -> Path:
    """In float, with 43,000 multiply-adds."""
    from onnx import numpy_helper, parser, save

    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 17]>
        network (float[1, 1, 16, 16] x) => (float[1, 10] y) {
            first = Conv(x, first_filters)
            active = Relu(first)
            pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(active)
            second = Conv(pooled, second_filters)
            flat = Flatten(second)
            scores = MatMul(flat, weights)
            y = Softmax(scores)
        }""")
    shapes = {"first_filters": (8, 1, 3, 3), "second_filters": (14, 8, 3, 3), "weights": (350, 10)}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = random.normal(0, 0.15, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    save(model, folder / "network.onnx")
    return folder / "network.onnx"
