"""Plain NumPy references against the same arithmetic in a C loop's order and type."""

import math

import numpy as np
import pytest

from boardless.checks.comparison import compare
from boardless.data.references import Reference
from boardless.data.sensitivity import Sensitivity
from boardless.values import Value

NETWORK = """
np.random.seed(1)
W, V = np.random.randn(64, 784).astype("f"), np.random.randn(10, 64).astype("f") / 8
def predict(x):
    hidden = np.maximum(W @ x, 0)
    e = np.exp(V.dot(hidden) - V.dot(hidden).max())
    return {"hidden": hidden, "p": e / e.sum()}
"""


@pytest.fixture
def load(tmp_path):
    def reference_of(source):
        (tmp_path / "ref.py").write_text(f"import math\nimport numpy as np\n{source}\n")
        return Reference(tmp_path / "ref.py")

    return reference_of


def problem(actual, expected):
    return compare(Value("y", np.asarray(actual)), expected.value, measure=expected.measure).problem


def in_order(matrix, vector):
    return np.cumsum(matrix * vector, axis=1, dtype=matrix.dtype)[:, -1]


def test_a_float32_network_passes_and_its_smallest_numbers_are_still_checked(load):
    reference = load(NETWORK)
    sensitivity, w, v = Sensitivity(reference), reference.names["W"], reference.names["V"]
    for x in np.random.default_rng(0).random((100, 784), np.float32):
        hidden = np.maximum(in_order(w, x), 0)
        e = np.exp(in_order(v, hidden) - in_order(v, hidden).max())
        expected_hidden, expected_p = sensitivity.expectations("predict", [x], {})
        assert problem(hidden, expected_hidden) is None
        assert problem(p := e / e.sum(), expected_p) is None
    assert problem(np.where(p == p.min(), p * np.float32(1.1), p), expected_p)
    assert problem(np.where(hidden == 0, np.float32(1e-6), hidden), expected_hidden)
    assert problem(np.maximum(in_order(w[:, :-1], x[:-1]), 0), expected_hidden)


@pytest.mark.parametrize(
    ("formula", "scale"),
    [
        ("W @ x", 1),
        ("np.dot(x[None], np.stack([W, W], 1))[0, 1]", 1),
        ("np.inner(np.stack([W, W]), x)[1]", 1),
        ("(W * x)[:, None].sum(axis=0, keepdims=True)[0, 0]", 1),
        ("sum(np.stack([W * x] * 2, 1).astype(float))[1]", 1),
        ("(W * x).reshape(2, 1, 64, 96).sum(axis=(-1, 0, 2))[0]", 1),
        ("np.mean(W * x)", 1 / 12288),
    ],
)
def test_a_long_sum_may_drift_before_it_cancels(load, formula, scale):
    reference = load(f"W = np.repeat(np.float32([1, -1]), 6144)\ndef predict(x): return {formula}")
    sensitivity, w = Sensitivity(reference), reference.names["W"]
    random = np.random.default_rng(0)
    for _ in range(6):
        x = np.float32(random.uniform(0.5, 1) + w * random.random(12288) * 1e-4)
        (expected,) = sensitivity.expectations("predict", [x], {})
        total = in_order(w[None], x)[0]
        assert problem(np.float32(total * scale), expected) is None
    (expected,) = sensitivity.expectations("predict", [x], {})
    assert problem(np.float32((total + 8) * scale), expected)


def test_a_long_sum_that_does_not_cancel_may_not_lose_terms(load):
    sensitivity = Sensitivity(load("def predict(x): return np.mean(x)"))
    x = np.full(12288, 200, np.float32) / 255
    (expected,) = sensitivity.expectations("predict", [x], {})
    assert problem(x.cumsum()[-1] / np.float32(x.size), expected) is None
    assert problem(x[3:].cumsum()[-1] / np.float32(x.size), expected)


# A formula, a result that rounding explains, and one that it does not.
FORMULAS = [
    ("sum([1e8 + 0.1, -1e8, 0.2])", 0.2 - 1e8 + (1e8 + 0.1), 0.30001),
    ("max(0.1 + 0.6 - 0.7000000001, 0)", np.float32(6e-8), np.float32(1e-5)),
    ("np.dot([1000, -1000], [0.7, 0.7])", np.float32(6e-5), np.float32(0.01)),
    ("1 - 1 / (1 + math.exp(-40))", math.exp(-40), 1e-12),
    ("1 - math.tanh(20.0) ** 2", np.float32(1.2e-7), np.float32(1e-4)),
    ("np.einsum('i,i', [0.1, 0.2, -0.3], [1e3] * 3)", np.float32(3e-5), np.float32(0.01)),
    ("np.array([100.1, 100.2, 100.3]).std()", np.float32(0.081652), np.float32(0.082)),
    ("abs(np.fft.rfft(np.full(7, 0.1)))[1]", 1e-16, 1e-12),
    ("float(np.float32(0.1) * np.float32(3))", 0.3, 0.30001),
    ("1.0 if 0.1 * 3 >= 0.3 else 0.0", np.float32(1), np.float32(0)),
    ("math.exp(-200)", np.float32(0), np.float32(1e-30)),
]


def test_each_kind_of_arithmetic_is_measured(load):
    body = "".join(f"    yield 'y', {formula}\n" for formula, _, _ in FORMULAS)
    for (formula, right, wrong), expected in zip(
        FORMULAS,
        Sensitivity(load(f"def expected():\n{body}")).expectations("expected", [], {}),
        strict=True,
    ):
        assert problem(right, expected) is None, formula
        assert problem(wrong, expected), formula


def test_a_reference_may_keep_state_and_look_at_the_chip(load):
    source = "total = 0.0\ndef predict(x, chip):\n    global total\n    total += x * chip['gain']\n"
    sensitivity = Sensitivity(load(source + "    return total"))
    for x in (1000.1, 0.3, -1000.4):
        (expected,) = sensitivity.expectations("predict", [x], {"gain": 1.1})
    assert problem(np.float32(1e-4), expected) is None
    assert problem(np.float32(0.1), expected)


def test_a_reference_that_does_not_repeat_itself_gains_no_tolerance(load):
    reference = load("def expected(): return np.random.default_rng().random() + 1")
    (expected,) = Sensitivity(reference).expectations("expected", [], {})
    assert problem(np.float32(expected.value * 1.001), expected)


def test_noisy_copies_write_no_file_and_may_never_converge(load, tmp_path):
    source = f"""
np.save({str(tmp_path / "w.npy")!r}, np.array([0.1]) * 3)
def expected():
    root = 1.0
    while abs(root * root - 2) > 1e-15:
        root = (root + 2 / root) / 2
    return root
"""
    (expected,) = Sensitivity(load(source)).expectations("expected", [], {})
    assert problem(np.float32(1.415), expected)
    assert np.load(tmp_path / "w.npy").tolist() == [0.1 * 3]
