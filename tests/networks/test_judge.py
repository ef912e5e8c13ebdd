"""A right image passes though it rounds otherwise, and any other fails."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model.networks import Network
from networks import stand_ins
from networks.stand_ins import HIDDEN, INPUTS, OUTPUTS, Weights, c_array, compressed_header

from boardless import FirmwareError, InputError
from boardless.data.tolerance import Allowance
from boardless.image.image import Image
from boardless.model import reference
from boardless.model.reader import read_tflite
from boardless.model.tensor import constant
from boardless.networks import rounding
from boardless.networks.fitting import Pair
from boardless.networks.judge import TRIED_INPUTS, Judge
from boardless.networks.runtimes.base import described
from boardless.networks.runtimes.exported import Exported
from boardless.networks.weights import Flash


def test_a_right_image_passes_with_its_own_rounding(cube, verify):
    result = verify(cube, count=200)
    assert 0 < result.largest_error < 1e-5
    assert "holds the weights of 2 of 2 layers" in str(result)


@pytest.mark.parametrize(
    ("changed", "layer"),
    [("first_weights", 0), ("first_biases", 0), ("second_weights", 1), ("second_biases", 1)],
)
def test_one_percent_in_one_layer_fails_and_is_located(
    cube, verify, saved, weights, changed, layer
):
    with pytest.raises(FirmwareError, match=rf"(?s)On input 0.*except those of layer {layer} "):
        verify(cube, saved(weights.times(**{changed: 1.01}).file()))


def test_another_training_run_or_another_shape_fails(cube, verify, saved):
    with pytest.raises(FirmwareError, match="another training run"):
        verify(cube, saved(Weights.trained(1).file()))
    with pytest.raises(FirmwareError, match=r"takes float32\[24\], and the model takes .*1x5"):
        verify(cube, saved(Network(0, "float32", (1, 5)).dense(OUTPUTS)))


def test_inputs_that_saturate_the_softmax_hide_nothing(cube, verify, saved, weights):
    huge = np.full((1, INPUTS), 1e4, np.float32)
    assert sorted(verify(cube, inputs=huge).real_outputs[0]) == [0, 0, 0, 1]
    with pytest.raises(FirmwareError, match="except those of layer 1"):
        verify(cube, saved(weights.times(second_weights=1.01).file()), inputs=huge)


def test_saturating_inputs_hide_no_fault_of_the_kernels(build, verify):
    elf = build("-DVERSION=90", "-Dexpf=exp2f", "-Wl,-u,exp2f,-lm")
    with pytest.raises(FirmwareError, match="holds the model's weights, so"):
        verify(elf, inputs=np.full((2, INPUTS), 1e4, np.float32))


def test_a_layer_that_no_input_can_show_is_no_pass(build, verify, saved, weights):
    dead = replace(weights, first_biases=np.full(HIDDEN, -1e9, np.float32))
    with pytest.raises(InputError, match=r"no proof.*layer 0"):
        verify(build(header=dead.header()), saved(dead.times(first_weights=2).file()))


def test_compressed_weights_are_checked_through_their_codebook(build, verify, saved, weights):
    elf = build(header=compressed_header(weights))
    result = verify(elf)
    assert result.largest_error < 1e-5
    assert "compressed 1 layer" in str(result)
    with pytest.raises(FirmwareError, match="compressed layer"):
        verify(elf, saved(weights.times(first_weights=1.01).file()))


def test_int8_may_round_otherwise_but_must_have_the_same_weights(
    build, verify, saved, weights, model
):
    right = weights.quantised()
    elf = build(header=right.header())
    assert 0 < verify(elf, saved(right.file()), count=100).largest_error < 0.35

    nudged = replace(right, first_weights=right.first_weights.copy())
    nudged.first_weights[3, 5] += 1
    with pytest.raises(FirmwareError, match=r"has other weights.*except those of layer 0"):
        verify(elf, saved(nudged.file()))
    with pytest.raises(FirmwareError, match="On input 0"):
        verify(elf, saved(replace(right, second_biases=right.second_biases + 6000).file()))
    with pytest.raises(InputError, match=r"is quantised, and .* is in float"):
        verify(elf, model)


@pytest.mark.parametrize("runtime", ["cube_ai.h", "tflite_micro.h"])
def test_int8_must_have_the_same_biases_and_scales(
    build, verify, saved, weights, runtime, monkeypatch
):
    right = weights.quantised()
    elf = build(runtime=runtime, header=right.header() + c_array("model_file", right.file()))
    verify(elf, saved(right.file()))

    nudged = replace(right, first_biases=right.first_biases + np.int32(np.arange(16) == 5))
    with pytest.raises(FirmwareError, match=r"other biases or scales.*layer 0.*bias 5 is"):
        verify(elf, saved(nudged.file()))
    monkeypatch.setattr(stand_ins, "SCALES", (0.02, 0.05005, 0.1))
    with pytest.raises(FirmwareError, match=r"scale 0.05\d*, which the model has nowhere"):
        verify(elf, saved(right.file()))
    monkeypatch.setattr(stand_ins, "WEIGHT_SCALE", 0.01001)
    with pytest.raises(FirmwareError, match=r"weight scale 0 is 0.00999\d*, and the model's"):
        verify(elf, saved(right.file()))


def test_the_users_tolerance_is_named_in_the_verdict(cube, verify, saved, weights):
    close = saved(weights.times(first_weights=1.01).file())
    assert "tolerance was widened" in str(verify(cube, close, atol=0.05))


def test_a_python_function_can_stand_for_the_model(cube, verify, weights, tmp_path):
    np.savez(tmp_path / "weights.npz", **vars(weights))
    source = f"""import numpy as np
w = np.load({str(tmp_path / "weights.npz")!r})
def predict(x):
    hidden = np.maximum(w["first_weights"] @ x + w["first_biases"], 0)
    powers = np.exp(w["second_weights"] @ hidden + w["second_biases"])
    return powers / powers.sum()
"""
    for name, text in {"right": source, "wrong": source.replace("@ x", "@ x * 1.01")}.items():
        (tmp_path / f"{name}.py").write_text(text)
    (tmp_path / "short.py").write_text("def predict(x): return [1, 2]")
    assert verify(cube, tmp_path / "right.py").largest_error < 1e-5
    with pytest.raises(FirmwareError, match="does not match wrong"):
        verify(cube, tmp_path / "wrong.py")
    with pytest.raises(InputError, match=r"must give numbers for float32\[4\]"):
        verify(cube, tmp_path / "short.py")


def holding(data):
    return Image(None, ((0x0800_0000, data),), 0, {})


@given(st.integers(0, 1000), st.sampled_from(["float32", "int8"]), st.integers(0, 7))
def test_weights_are_found_in_any_order_and_at_any_address(seed, dtype, offset):
    random = np.random.default_rng(seed)
    values = random.integers(-100, 100, (6, 7)).astype(dtype)
    flash = Flash(holding(random.bytes(offset) + values.T.tobytes() + random.bytes(9)))
    assert flash.holds(constant(values))
    values[2, 3] += 1
    assert not flash.holds(constant(values))


@pytest.mark.parametrize("seed", range(6))
def test_a_deep_float_network_shows_one_percent_by_its_outputs_alone(seed):
    def network():
        made = Network(seed, "float32", (1, 12, 12, 3))
        for _ in range(3):
            made.conv(16, "plain", size=(3, 3), stride=(1, 1), dilation=(1, 1), padding=0)
        return made.dense(32, "plain", True).dense(5, "plain", True)

    graph = read_tflite(network().file())
    x = np.random.default_rng(seed).uniform(-1, 1, (4, *graph.input.shape)).astype(np.float32)
    judge = Judge(Exported(holding(b""), "net"), graph, "the model", Allowance())

    def chip_with(made):
        other = read_tflite(made.file())
        return lambda inputs: [reference.run(other, *inputs)[other.output].reshape(-1, 5)]

    judge.prove([x], chip_with(network()), np.arange(len(x)))
    changed = network()
    changed.ops[seed % 5].inputs[1].data[:] *= 1.01
    with pytest.raises(FirmwareError):
        judge.prove([x], chip_with(changed), np.arange(len(x)))


def test_trials_go_on_only_for_the_inputs_that_need_them(weights, monkeypatch):
    graph, counts = read_tflite(weights.file()), []
    x = np.random.default_rng(0).normal(size=(200, *graph.input.shape)).astype(np.float32)
    y = weights.predict(x).reshape(200, -1)
    judge = Judge(Exported(holding(b""), "net"), graph, "the model", Allowance())
    outputs_of = rounding.outputs_of

    def counting(graph, inputs, disturb):
        counts.append(len(inputs[0]))
        return outputs_of(graph, inputs, disturb)

    monkeypatch.setattr(rounding, "outputs_of", counting)
    judge.prove([x], lambda _: [y], np.arange(200))
    assert len(counts) == rounding.TRIALS and TRIED_INPUTS <= counts[-1] <= TRIED_INPUTS + 1
    y[150] *= 1.01
    with pytest.raises(FirmwareError, match=r"(?s)On input 150, .*\n1 of 200 inputs"):
        judge.prove([x], lambda _: [y], np.arange(200))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("seed", range(1, 4))
def test_an_inputs_tolerance_does_not_depend_on_the_other_inputs(dtype, seed):
    graph = read_tflite(Network(seed, dtype, (1, 16)).dense(16).dense(5).file())
    x = np.random.default_rng(0).uniform(-50, 50, (100, *graph.input.shape)).astype(dtype)

    def tolerance(rows):
        expected, every_row = rounding.outputs_of(graph, [rows]), np.ones(len(rows), bool)
        return rounding.tolerances(graph, [rows], expected, False, lambda _: every_row)[0]

    whole = tolerance(x)
    for part in (slice(1, None, 2), slice(7, 8)):
        np.testing.assert_array_equal(tolerance(x[part]), whole[part])


def test_channels_and_types_that_the_vendor_changed_are_converted():
    pair = Pair(described((1, 3, 4, 5), "float32"), described((4, 5, 3), "uint8", 0.5, 10), 0)
    values = np.arange(60, dtype=np.float32).reshape(1, 3, 4, 5)
    stored = pair.for_image(values)
    assert stored[1, 2].tolist() == [24, 64, 104]
    assert pair.from_image(stored).tolist() == values.ravel().tolist()
