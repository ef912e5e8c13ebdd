"""Each runtime's network is found, initialised by the firmware, and run."""

import numpy as np
import pytest
from images import M4, convert, prebuilt
from model.networks import Network, window
from networks.stand_ins import INPUTS, POWER_ON, Weights, c_array

from boardless import FirmwareError, InputError
from boardless.hardware.board import find_board
from boardless.model.compiler import compile_graph
from boardless.model.export import export
from boardless.model.reader import read_tflite
from boardless.networks.runtimes.tflite_micro import INVOKE

X = np.random.default_rng(1).normal(size=(3, INPUTS)).astype(np.float32)


def with_file(weights):
    return weights.header() + c_array("model_file", weights.file())


@pytest.mark.parametrize(
    ("runtime", "flag", "name"),
    [
        *(("cube_ai.h", f"-DVERSION={each}", "net (Cube.AI)") for each in (50, 70, 71, 90)),
        ("stai.h", "-DDESCRIBED", "net (Cube.AI, with the stai API)"),
        ("stai.h", "-O0", "net (Cube.AI, with the stai API)"),
        ("tflite_micro.h", "-O0", "model_file (TFLite Micro)"),
        ("tflite_micro.h", "-DSTATIC_MEMORY", "model_file (TFLite Micro)"),
        ("tflite_micro.h", "-DEON", "net (Edge Impulse)"),
    ],
)
def test_the_network_is_run_though_the_firmware_never_runs_it(
    build, verify, weights, runtime, flag, name
):
    result = verify(build(flag, runtime=runtime, header=with_file(weights)), inputs=X)
    assert str(result.network) == name
    np.testing.assert_allclose(result.real_outputs, weights.predict(X), rtol=1e-4)
    assert result.skipped == []


@pytest.mark.parametrize("version", [50, 90])
def test_cube_ai_is_found_without_symbols(build, verify, saved, weights, version):
    image = convert(build(f"-DVERSION={version}"), "ihex", "main.hex")
    assert verify(image).largest_error < 1e-5
    with pytest.raises(FirmwareError, match="except those of layer 1"):
        verify(image, saved(weights.times(second_weights=1.01).file()))


def test_an_arena_may_lie_in_sdram(build, verify):
    top = "void HAL_SDRAM_Init(void) { REG(0x40023838) |= 1; }"
    body = "HAL_SDRAM_Init(); set_up();"
    elf = build("-DVERSION=90", "-DACTIVATIONS=(void *)0xD0100000", top=top, body=body)
    assert verify(elf).network.inputs[0].address == 0xD010_0000


def test_a_refusal_of_the_runtime_fails_with_what_it_printed(build, verify, weights):
    body = 'print("Arena too small\\n"); allocate_tensors(&(interpreter){model_file});'
    elf = build(runtime="tflite_micro.h", header=with_file(weights), body=body)
    with pytest.raises(FirmwareError, match=r"(?s)AllocateTensors fails.*Arena too small"):
        verify(elf)


def test_one_of_several_interpreters_is_picked_by_its_model(build, verify, weights):
    header = with_file(weights) + c_array("other_file", Weights.trained(1).file())
    body = "allocate_tensors(&(interpreter){other_file + other_file[0], arena}); set_up();"
    elf = build(runtime="tflite_micro.h", header=header, body=body)
    with pytest.raises(InputError, match=r"(?s)2 networks.*model_file.*other_file.*--function"):
        verify(elf)
    with pytest.raises(InputError, match="has no network 'third'"):
        verify(elf, network="third")
    assert verify(elf, network="model_file").largest_error < 1e-5


def test_without_a_network_the_likely_functions_are_listed(tmp_path, verify):
    elf = prebuilt(tmp_path, "predict_digit();", top="int predict_digit(void) { return 7; }")
    with pytest.raises(
        InputError, match=r"(?s)no network.*may be one: predict_digit\..*--function"
    ):
        verify(elf)
    with pytest.raises(InputError, match="no symbols"):
        verify(convert(elf, "ihex", "main.hex"))


@pytest.mark.parametrize(
    ("functions", "said"),
    [
        (["ai_net_create", "ai_net_run"], "has ai_net_run, but no call of ai_net_init,"),
        (["stai_net_run"], "has stai_net_run, but no call of stai_net_init,"),
        ([INVOKE], "has tflite::MicroInterpreter::Invoke, but no call of .*::AllocateTensors,"),
    ],
)
def test_a_network_that_is_never_initialised_is_named(tmp_path, verify, functions, said):
    top = "".join(f"void {name}(void) {{}}" for name in functions)
    with pytest.raises(InputError, match=said):
        verify(prebuilt(tmp_path, "".join(f"{name}();" for name in functions), top=top))


def test_our_own_export_must_give_the_very_bits(tmp_path, verify, saved):
    def network():
        return (
            Network(3, "int8", (1, 6, 6, 3)).conv(8, "plain", **window(3)).dense(5, "plain", True)
        )

    export(compile_graph(read_tflite(network().file()), find_board(), "net"), tmp_path)
    elf = prebuilt(tmp_path, POWER_ON, "-O2", tmp_path / "net.c", core=M4)
    assert "bit for bit" in str(verify(elf, saved(network())))

    other = network()
    other.ops[0].inputs[2].data[:] += 300  # biases, which move the outputs by about one step
    with pytest.raises(FirmwareError, match=r"tolerance 0\.0e\+00"):
        verify(elf, saved(other))
