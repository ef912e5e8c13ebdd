"""Networks in the form of Cube.AI's generated C, which these tests write themselves."""

import numpy as np
import pytest
from model.cube_writer import (
    BIASES,
    CODEBOOK,
    FILTERS,
    INDICES,
    PARAMETERS,
    RANDOM,
    generated,
    layer,
    tensor,
)

from boardless import InputError
from boardless.model import reference
from boardless.model.reader import read_file


@pytest.mark.parametrize("is_old", [True, False])
def test_it_computes_what_the_layers_say(tmp_path, is_old):
    graph = read_file(generated(tmp_path, is_old))
    x = RANDOM.normal(size=(4, 3)).astype(np.float32)
    padded = np.pad(x, ((1, 1), (0, 0)))
    sums = sum(padded[row : row + 4, :, None] * FILTERS[:, row, 0, 0] for row in range(3))
    pooled = np.maximum(sums + BIASES, 0).reshape(2, 2, 3, 2).max(axis=1)
    powers = np.exp(CODEBOOK[INDICES] @ pooled.ravel())
    actual = reference.run(graph, x.reshape(1, *graph.input.shape))[graph.output]
    np.testing.assert_allclose(actual.ravel(), powers / powers.sum(), rtol=1e-4)
    assert "does not show that it is the model that you trained" in graph.notes[0]


@pytest.mark.parametrize(
    ("function", "lists", "fields", "rule"),
    [
        ("sigmoid", ["&x", "&y", ""], "", lambda x: 1 / (1 + np.exp(-x))),
        ("tanh", ["&x", "&y", ""], "", np.tanh),
        ("relu", ["&x", "&y", ""], ".nl_params = &leak", lambda x: np.where(x < 0, x / 4, x)),
        ("clip", ["&x", "&y", ""], ".nl_params = &six", lambda x: np.clip(x, 0, 6)),
        ("bn", ["&x", "&y", "&k, &k"], "", lambda x: x * BIASES + BIASES),
        ("eltwise", ["&x, &k", "&y", ""], ".operation = ai_sum_f32", lambda x: x + BIASES),
        ("eltwise", ["&x, &k", "&y", ""], ".operation = ai_sub", lambda x: x - BIASES),
        ("eltwise", ["&x, &k", "&y", ""], ".operation = ai_mul", lambda x: x * BIASES),
        ("eltwise", ["&x, &k", "&y", ""], ".operation = ai_greater", lambda x: x > BIASES),
    ],
)
def test_each_layer_that_works_value_by_value(tmp_path, function, lists, fields, rule):
    file = generated(tmp_path)
    file.write_text(f"""{"".join(tensor(name, (1, 2, 1, 1)) for name in "xyk")}
        {PARAMETERS}{layer("a", function, "a", lists, fields, is_old=False)}
        AI_NETWORK_OBJ_DECLARE(NET, AI_STATIC, W(), A(), L(&x), L(&y), &a_layer, 0, NULL)
        k_array.data = AI_PTR(weights + 24);""")
    graph, x = read_file(file), BIASES + np.float32([8, -3])
    actual = reference.run(graph, x.reshape(1, *graph.input.shape))[graph.output]
    np.testing.assert_allclose(actual.ravel(), rule(x), rtol=1e-6)


def test_a_transposition_puts_the_channels_first(tmp_path):
    axes = ", ".join(f"AI_SHAPE_{each}" for each in ("IN_CHANNEL", "WIDTH", "HEIGHT", "CHANNEL"))
    fields = f".out_mapping = AI_SHAPE_INIT(4, {axes})"
    file = generated(tmp_path)
    file.write_text(f"""{tensor("x", (1, 2, 3, 4))}{tensor("y", (1, 3, 4, 2))}
        {layer("a", "transpose", "a", ["&x", "&y", ""], fields, is_old=False)}
        AI_NETWORK_OBJ_DECLARE(NET, AI_STATIC, W(), A(), L(&x), L(&y), &a_layer, 0, NULL)""")
    graph, x = read_file(file), np.arange(24, dtype=np.float32).reshape(1, 1, 4, 3, 2)
    assert (reference.run(graph, x)[graph.output] == x.transpose(0, 1, 4, 2, 3)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("forward_sm", "forward_lstm"), r"the layer c \(lstm\)"),
        (("LUT4_FLOAT", "S8"), "quantised layers"),
        (("relu_array", "selu_array"), "a layer with nl_func_selu"),
        (("relu_array_f32", "relu_generic_array_f32, .nl_params = &odd"), "unusual parameters"),
        (("groups = 1", "groups = 2"), "has groups"),
        (("+ 96", "+ 9600"), "is not as Cube.AI"),
        (("&flat", "&lost"), "is not as Cube.AI"),
        (("4, 1, 0, 1, 0", "4, 0, 0, 0, 0"), "is not as Cube.AI"),
    ],
)
def test_what_is_not_read_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_file(generated(tmp_path, change=change))


def test_the_weights_must_lie_beside_it(tmp_path):
    file = generated(tmp_path)
    (tmp_path / "net_data_params.c").unlink()
    with pytest.raises(InputError, match="not beside it"):
        read_file(file)
