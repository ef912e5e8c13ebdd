"""`model` and its keywords, as a user meets them."""

import re
import shutil

import numpy as np
import pytest
from conftest import QEMU
from model.networks import Network

from boardless import Bench
from boardless.model import reference
from boardless.model.reader import read_file
from boardless.util import paths

LESSON = paths.FIRMWARE / "lessons/15_trained_model"


def test_from_file_to_verdict(cli, tmp_path):
    images, labels = np.load(LESSON / "images.npy")[:40], np.load(LESSON / "labels.npy")[:40]
    np.savez(tmp_path / "set.npz", x=images, y=labels)
    ran = cli(
        *(
            "model",
            "--file",
            LESSON / "digits.tflite",
            "--inputs",
            "set.npz",
            "--labels",
            "set.npz",
        ),
        *("--export", "my c", "--name", "values", "--save-outputs", "y.npy"),
        cwd=tmp_path,
    )
    assert ran.returncode == 0, ran.output
    outputs = np.load(tmp_path / "y.npy")
    assert (outputs.dtype, outputs.shape) == (np.int8, (40, 10))
    assert f"({(outputs.argmax(1) == labels).sum()} of 40)" in ran.output
    assert "true \\ predicted" in ran.output
    assert re.search(r"0 +FULLY_CONNECTED +int8\[1x16\] +1,024 +[\d,]+ +\d+ +[\d,]+", ran.output)
    assert "PASS  3 layers on 32 inputs, and the output on all 40" in ran.output
    header = (tmp_path / "my c/values.h").read_text()
    assert "void values_run(const int8_t *input, int8_t *output);" in header


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Give the model with --file"),
        (["--file", "none.tflite"], "does not exist"),
        (["--file", LESSON / "main.c"], "is not a .tflite model"),
        (["--file", LESSON / "digits.tflite", "--int8", "--inputs", "x.npy"], "already quantised"),
        (["--file", LESSON / "digits.keras", "--int8"], "need real --inputs"),
        (["--file", LESSON / "digits.tflite", "--count", "many"], "takes a number"),
        (["--file", LESSON / "digits.tflite", "--ram", "lots"], "takes a number"),
        (["--file", LESSON / "digits.tflite", "--ram", "0.01"], "would do is --ram 1."),
        (["--file", LESSON / "digits.tflite", "--export", "x.npy"], "is not a folder"),
        (
            ["--file", LESSON / "digits.tflite", "--inputs", "x.npy", "--save-outputs", "x.npy"],
            "read",
        ),
    ],
)
def test_refusals_come_before_any_build(cli, tmp_path, flags, cause):
    shutil.copy(LESSON / "images.npy", tmp_path / "x.npy")
    ran = cli("model", *flags, cwd=tmp_path)
    assert (ran.returncode, cause in ran.output) == (2, True), ran.output
    assert not (tmp_path / "build").exists()


SUITE = """
*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
Right
    Model Should Match Reference    digits.tflite    inputs=x.npy    labels=y.npy    ram=1
    Model Accuracy Should Be At Least    0.75
    Model Cost Should Be At Most    cycles=5000    stack=500
    Run Keyword And Expect Error    *75.00%, which is under 90.00%*
    ...    Model Accuracy Should Be At Least    0.9
    Run Keyword And Expect Error    *cycles*over the limit of 100.
    ...    Model Cost Should Be At Most    cycles=100
Regression
    Model Should Match Reference    digits.tflite    inputs=x.npy    labels=targets.npy
    Model Error Should Be At Most    mae=10    rms=10
    Run Keyword And Expect Error    *The RMS error is 9.9*, which is over 9.
    ...    Model Error Should Be At Most    mae=10    rms=9
Another Test Has No Model
    Run Keyword And Expect Error    *no model yet*    Model Accuracy Should Be At Least    0
"""


def test_keywords(cli, tmp_path):
    (tmp_path / "robot_tests").mkdir()
    (tmp_path / "robot_tests/model.robot").write_text(SUITE)
    shutil.copy(LESSON / "digits.tflite", tmp_path)
    np.save(tmp_path / "x.npy", np.load(LESSON / "images.npy")[:4])
    np.save(tmp_path / "y.npy", np.load(LESSON / "labels.npy")[:4])
    np.save(tmp_path / "targets.npy", np.full((4, 10), 10.0))
    ran = cli("robot_tests", cwd=tmp_path, program="robot")
    assert "3 tests, 3 passed" in ran.output, ran.output


def test_a_lesson_is_rebuilt_when_its_model_changes(tmp_path):
    (folder := tmp_path / "firmware/lessons/01_mine").mkdir(parents=True)
    (folder / "main.c").write_text(
        '#include "net.h"\n#include "values.h"\n'
        "int main(void) { int8_t x[4] = {1, 2, 3, 4}, y[9];"
        'net_run(x, y); print_vector("y", y, 9); }'
    )
    for seed in (0, 1):
        (folder / "net.tflite").write_bytes(Network(seed, "int8", (1, 4)).dense(9, "plain").file())
        graph = read_file(folder / "net.tflite")
        expected = reference.run(graph, np.int8([[[1, 2, 3, 4]]]))[graph.output]
        assert np.array_equal(Bench(tmp_path, "qemu").boot(1).read("y"), expected.ravel())


def test_other_firmware_can_be_held_to_a_model(cli, tmp_path):
    Bench(tmp_path, "qemu").check_model(LESSON / "digits.tflite", export=tmp_path, costs=False)
    (tmp_path / "expect.py").write_text(
        "from boardless.model.reference import predictor\n"
        f"predict = predictor({str(LESSON / 'digits.tflite')!r})"
    )
    for slip, status in (("", 0), ("y[3] ^= 1;", 1)):
        (tmp_path / "main.c").write_text(
            '#include "model.h"\n#include "values.h"\nint8_t x[64], y[10];'
            'int main(void) { while (read_vector("x", x, 64)) {'
            f'model_run(x, y); {slip} print_raw("y", y, 10); }} }}'
        )
        flags = "--firmware", "main.c", "--expect", "expect.py", *QEMU
        ran = cli("verify", *flags, cwd=tmp_path)
        assert ran.returncode == status, ran.output
