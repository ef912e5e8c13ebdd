"""Compares the NumPy reference with the tflite-micro interpreter."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from model.interpreter import interpret
from model.networks import KINDS, Network, chain, samples, single
from model.tflite_writer import constant, write

from boardless.model import fixed_point, reference
from boardless.model.reader import read_tflite


def assert_agrees(network, inputs=None):
    """Each layer is judged on the interpreter's own values before it."""
    graph = read_tflite(network.file())
    inputs = samples(network.input, 8, network.random) if inputs is None else inputs
    known = {graph.input: inputs}
    for layer in graph.layers:
        actual = interpret(write(network.ops[: layer.index + 1], [network.input]), inputs)
        actual = actual.reshape(len(inputs), *layer.output.shape)
        assert not reference.expect(layer, known)[0].wrong(actual).any(), layer
        known[layer.output] = actual


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_operator(kind, dtype):
    for seed in range(60):
        assert_agrees(single(kind, dtype, seed))


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_chains(dtype):
    for seed in range(20):
        assert_agrees(chain(dtype, seed))


@pytest.mark.parametrize("name", ["RELU", "RELU6", "LOGISTIC", "TANH", "SOFTMAX"])
def test_functions_on_every_byte_at_many_scales(name):
    every_byte = np.arange(-128, 128, dtype=np.int8).reshape(1, 1, 256)
    for seed, scale in enumerate(np.geomspace(1e-4, 10, 80)):
        network = Network(seed, "int8", (1, 256))
        network.input.scale = scale
        assert_agrees(
            network.softmax() if name == "SOFTMAX" else network.function(name), every_byte
        )


def test_uint8_at_the_ends():
    for seed in range(10):
        network = Network(seed, "uint8")
        network.input.zero = 25 * seed
        assert_agrees(network.convert("int8").conv().convert("uint8"))


@pytest.mark.parametrize("length", [517, 519, 2001])
def test_an_odd_sum_is_exact_on_both_sides_of_what_float32_holds(length):
    network = Network(0, "int8", (1, length))
    network.input.scale, network.input.zero = 1.0, -128
    weights = constant(np.full((1, length), 127), "int8", [1.0])
    bias = constant([7 - 255 * 127 * length], "int32", [1.0])
    network.then("FULLY_CONNECTED", (1, 1), weights, bias, like=(1.0, 0))
    graph = read_tflite(network.file())
    assert reference.run(graph, np.full((1, 1, length), 127, np.int8))[graph.output] == 7


@given(st.integers(-(2**31), 2**31 - 1), st.integers(2**30, 2**31 - 1), st.integers(-31, 30))
@example(-6, 2**30, -1)
@example(-6, 2**30, 0)
def test_rescaling_wraps_and_rounds_as_exact_arithmetic_says(value, fraction, power):
    raised = ((value << max(power, 0)) + 2**31) % 2**32 - 2**31
    half = Fraction(1, 2)
    product = math.floor(Fraction(raised * fraction, 2**31) + half)
    magnitude = math.floor(Fraction(abs(product), 2 ** max(-power, 0)) + half)
    rescaled = fixed_point.rescale(np.array([value]), np.array(fraction), np.array(power))
    assert rescaled.tolist() == [magnitude if product > 0 else -magnitude]


def test_quantize_rounds_halves_away_from_zero():
    network = Network(0, "float32", (6,)).convert()
    network.last.scale, network.last.zero = 1.0, 0
    inputs = np.float32([[-2.5, -0.5, -0.49999997, 0.49999997, 0.5, 2.5]])
    assert_agrees(network, inputs)
    graph = read_tflite(network.file())
    assert reference.run(graph, inputs)[graph.output].tolist() == [[-3, -1, 0, 0, 1, 3]]


def test_the_float_bound_is_tight_enough_to_catch_one_small_term():
    network = Network(0, "float32", (1, 784)).dense(8, "plain", FusedActivationFunction=0)
    graph = read_tflite(network.file())
    inputs = np.ones((1, 1, 784), np.float32)
    (expected,) = reference.expect(graph.layers[0], {graph.input: inputs})
    assert expected.wrong(np.float32(expected.values + 0.002)).all()
    assert expected.wrong(np.full((1, 1, 8), np.nan, np.float32)).all()
