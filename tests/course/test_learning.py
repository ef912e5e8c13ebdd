"""Lessons 12 to 14: the reference's own mathematics, and the bugs that its bounds must catch."""

import re
import shutil

import numpy as np
import pytest
from conftest import ROOT, copy_course
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from boardless import Bench, Checker, FirmwareError, Unsupported, rounded
from boardless.data.references import Reference
from boardless.frontends.suites import run_project
from boardless.runs.feeding import feed

maths = Reference(ROOT / "reference/learning.py").names
seeds = st.integers(0, 2**32)

BACK = "firmware/lessons/13_back_propagation/main.c"
CATS = "firmware/lessons/14_logistic_regression/main.c"
LEARNING, LOGISTIC = "firmware/nn/learning.c", "firmware/nn/logistic_regression.c"
BUGS = {
    "no input in the slope": (12, LEARNING, "target) * input;", "target);", "gradient"),
    "uphill": (12, LEARNING, "weights[i] -=", "weights[i] +=", "weight"),
    "a rate off by a millionth": (13, BACK, "rate = 40,", "rate = 40.00004,", "synapse0"),
    "no hidden slope": (13, LEARNING, " * a1[node] * (1 - a1[node])", "", "gradient0"),
    "an uncleared gradient": (13, LEARNING, "gradient1, 0, hidden", "gradient1, 0, 2", "gradient1"),
    "an unreported step": (
        13,
        BACK,
        "HIDDEN, rate);",
        "HIDDEN, epoch == 43 ? 0 : rate);",
        "synapse",
    ),
    "12228 features in z": (14, CATS, "ram.x, FEATURES", "ram.x, 12228", "z"),
    "one weight not learnt": (14, CATS, "i < FEATURES;", "i < FEATURES - 1;", r"w ends\[1\]"),
    "one epoch not centred": (14, CATS, "dw, -db,", "dw, b < -3e-4f ? 0 : -db,", "w sums"),
    "no bias step": (14, CATS, "b -= rate * db;", "", "b"),
    "no bias in z": (14, LOGISTIC, "255 + b;", "255 + 0 * b;", "z"),
    "a rate off by a thousandth": (14, CATS, "0.01f", "0.01001f", "w sums"),
    "256 for 255": (14, LOGISTIC, "sum / 255", "sum / 256", "z"),
    "green for blue": (14, LOGISTIC, "pixels[i][2]", "pixels[i][1]", "z"),
    "the mean rounded down": (14, LOGISTIC, "sum + examples / 2", "sum", "(z|w sums)"),
    "the textbook loss": (
        14,
        LOGISTIC,
        "fmaxf(wrong, 0) + log1pf(expf(-fabsf(wrong)))",
        "-logf(logistic_yhat(-wrong))",
        "saturated losses",
    ),
}


def slopes(loss, point, step=1e-6):
    """By central differences."""
    point = np.asarray(point)
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    rises = [loss(point + nudge) - loss(point - nudge) for nudge in nudges]
    return pytest.approx(np.reshape(rises, point.shape) / (2 * step), rel=1e-6, abs=1e-8)


@given(seeds)
@settings(max_examples=20)
def test_single_weight_gradient_is_the_slope(seed):
    x, weight, target = np.random.default_rng(seed).uniform(-2, 2, 3)
    gradient = maths["single_weight_gradient"](x, rounded(weight), target)
    assert gradient.value == slopes(lambda w: maths["simple_loss"](w * x, target), weight)


@given(seeds)
@settings(max_examples=20)
def test_back_propagation_gives_the_slopes(seed):
    rng = np.random.default_rng(seed)
    x, y, first, second = (rng.uniform(-2, 2, shape) for shape in [(2, 5), 5, (3, 2), 3])

    def run(*synapses):
        return [a.value for a in maths["back_propagation"](*map(rounded, (x, y, *synapses)))]

    _, gradient0, gradient1 = run(first, second)
    assert gradient0 == slopes(lambda synapse: run(synapse, second)[0], first)
    assert gradient1 == slopes(lambda synapse: run(first, synapse)[0], second)


@given(seeds)
@settings(max_examples=20)
def test_logistic_gradients_are_the_slopes_of_the_textbook_cost(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(256, size=(6, 5)), rng.integers(2, size=5)
    w, b = rng.normal(size=6), rng.normal()

    def cost(w, b):
        yhat = 1 / (1 + np.exp(-(w @ x / 255 + b)))
        return -np.mean(y * np.log(yhat) + (1 - y) * np.log(1 - yhat))

    z = maths["logistic_z"](rounded(w), rounded(b), rounded(x))
    dw, db = maths["logistic_gradients"](z, rounded(x), y)
    assert maths["logistic_loss"](z, y).mean().value == pytest.approx(cost(w, b))
    assert dw.value == slopes(lambda w: cost(w, b), w)
    assert db.value == slopes(lambda b: cost(w, b), b)


def test_a_picture_unrolls_into_red_then_green_then_blue():
    assert maths["unroll"](np.array([[1, 2, 3], [4, 5, 6]])).tolist() == [1, 4, 2, 5, 3, 6]


def test_the_loss_is_finite_and_within_its_bound_for_every_z(bench, write_c):
    program = write_c("""
        #include "logistic_regression.h"
        #include "values.h"
        static float z[2000], loss[2000], yhat[2000];
        int main(void) {
            read_vector("z", z, 2000);
            for (int i = 0; i < 2000; i++)
                loss[i] = logistic_loss(z[i], i % 2), yhat[i] = logistic_yhat(z[i]);
            print_raw("loss", loss, 2000);
            print_raw("yhat", yhat, 2000);
        }""")
    rng = np.random.default_rng(0)
    z = rng.normal(size=2000) * 10 ** rng.uniform(-3, 2.5, 2000)
    z[:6] = np.repeat([0, 3.4e38, -3.4e38], 2)
    reply, held = bench.boot(firmware=program).exchange(z), rounded(z, np.float32)
    loss = maths["logistic_loss"](held, np.arange(2000) % 2)
    assert np.isfinite(reply["loss"]).all()
    for name, expected in {"loss": loss, "yhat": maths["sigmoid"](held)}.items():
        assert (abs(reply[name] - expected.value) <= expected.tolerance).all()


def checker_of(bench, lesson):
    return Checker(bench.boot(lesson), Reference(bench.workspace.project.lesson(lesson).reference))


def test_the_trained_network_fits_its_data(bench, engine):
    chip = bench.using(emulator=engine).boot(13)
    yhat = [value.array for value in chip.finish() if value.name == "yhat"]
    assert yhat == pytest.approx([1, 0.45, 0.95], abs=0.07)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Bench(copy_course(tmp_path_factory.mktemp("planted")))


@pytest.mark.parametrize(("lesson", "file", "right", "wrong", "value"), BUGS.values(), ids=BUGS)
def test_a_planted_bug_is_caught(scratch, lesson, file, right, wrong, value):
    source = scratch.workspace.project.root / file
    text = source.read_text()
    assert text.count(right) == 1
    source.write_text(text.replace(right, wrong))
    try:
        with pytest.raises(FirmwareError, match=rf"^{value}\S* is wrong"):
            checker_of(scratch, lesson).check_start()
    finally:
        source.write_text(text)


def test_uncentred_it_is_computed_rightly_and_learns_nothing(scratch):
    source = scratch.workspace.project.root / CATS
    text = source.read_text()
    source.write_text(text.replace("centred = true", "centred = false"))
    try:
        checker = checker_of(scratch, 14)
        checker.check_start()
    finally:
        source.write_text(text)
    assert [each.array for each in checker.chip.values if each.name == "accuracy"] == [0.5, 0.5]
    assert len(checker.chip.text) < 7500


def test_two_folders_of_pictures_become_a_lesson(project, cli, tmp_path):
    rng = np.random.default_rng(0)
    for name, colour in {"Red Apples": (150, 60, 60), 'l"imes': (60, 150, 60)}.items():
        (tmp_path / name).mkdir()
        for number in range(7):
            pixels = np.uint8(rng.integers(-60, 60, (50 + number, 90, 3)) + colour)
            Image.fromarray(pixels).save(tmp_path / name / f"{number}.{'jpg' if number else 'PNG'}")
        shutil.copy(tmp_path / name / "1.jpg", tmp_path / name / "copy of 1.jpg")
    script = project / "firmware/lessons/14_logistic_regression/own_pictures.py"

    same = cli(script, "Red Apples", "Red Apples", cwd=tmp_path, program="python")
    assert (same.returncode, "not copies of others, and has 0" in same.output) == (2, True)
    ran = cli(script, "Red Apples", 'l"imes', cwd=tmp_path, program="python")
    assert "10 training and 4 test pictures" in ran.output
    bench = Bench(project)
    checker = checker_of(bench, "red_apples_or_l_imes")
    checker.check_start()
    assert [each.array for each in checker.chip.values if each.name == "accuracy"] == [1, 1]
    assert "classes: text = l_imes, red_apples" in checker.chip.text
    checker.chip.close()
    assert run_project(bench, "red_apples_or_l_imes") == 0


def test_a_copy_of_a_lesson_is_checked_step_by_step(bench, tmp_path):
    copy = shutil.copytree(bench.workspace.project.lesson(14).folder, tmp_path / "mine")
    assert bench.verify(copy, lesson=14).numbers > 700


def test_a_change_to_the_pictures_rebuilds(scratch):
    file, program = (
        scratch.workspace.project.lesson(14).folder / "pictures.bin",
        scratch.workspace.program(14),
    )
    pictures, mark = file.read_bytes(), b"another picture"
    assert mark not in scratch.runner.launch(program).image.path.read_bytes()
    file.write_bytes(mark + pictures[len(mark) :])
    try:
        assert mark in scratch.runner.launch(program).image.path.read_bytes()
    finally:
        file.write_bytes(pictures)


def test_a_users_png_and_jpeg_are_classified(bench, tmp_path):
    checker = checker_of(bench, 14)
    checker.check_start()
    cat, tower = (
        Image.fromarray(pixels.reshape(64, 64, 3))
        for pixels in checker.reference.names["TEST_PICTURES"][[0, 5]]
    )
    cat.resize((300, 300)).save(tmp_path / "1 cat.png")
    tower.resize((640, 480)).save(tmp_path / "2 tower.jpg")
    feed(checker.chip, str(tmp_path))
    checker.chip.finish()
    assert re.findall(r"verdict: text = (.*)\r", checker.chip.text) == ["cat", "not cat"]


def test_a_board_with_too_little_ram_skips_the_pictures(course):
    small = Bench(course, board="stm32f401")
    assert "14_logistic_regression" not in [program.name for program in small.workspace.programs()]
    with pytest.raises(Unsupported, match="needs 120 KB of RAM, and the stm32f401 has 96 KB"):
        small.boot(14)


def test_a_lesson_states_its_own_time_limit_and_the_flag_wins(project):
    with (project / "reference/02_multiple_inputs.py").open("a") as reference:
        reference.write("TIME_LIMIT = 30\n")
    bench = Bench(project)
    limits = [
        each.launch(lesson).time_limit
        for each in (bench, bench.using(time_limit=2))
        for lesson in (1, 2)
    ]
    assert limits == [10, 30, 2, 2]


def test_a_learner_may_write_the_functions_of_a_later_lesson(bench, write_c):
    program = write_c("""
        #include "simple_neural_networks.h"
        #include "values.h"
        double forward_propagation(double x) { return sigmoid(x); }
        int main(void) { print_value("yhat", forward_propagation(0)); }""")
    assert bench.boot(firmware=program).read("yhat") == 0.5
