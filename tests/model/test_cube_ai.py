"""Networks in the form of Cube.AI's generated C, which these tests write themselves."""

import numpy as np
import pytest

from boardless import InputError
from boardless.model import reference
from boardless.model.reader import read_file

RANDOM = np.random.default_rng(0)
FILTERS = RANDOM.normal(size=(2, 3, 1, 1)).astype(np.float32)  # 3 high and 1 wide
BIASES, CODEBOOK = (RANDOM.normal(size=n).astype(np.float32) for n in (2, 16))
INDICES = RANDOM.integers(0, 16, (3, 12), np.uint8)
PACKED = INDICES.ravel()[::2] << 4 | INDICES.ravel()[1::2]
WEIGHTS = b"".join(x.tobytes() for x in (FILTERS, BIASES, CODEBOOK, PACKED)).ljust(120, b"\0")
CONV = """.groups = 1, .nl_func = nl_func_relu_array_f32, .filter_stride = AI_SHAPE_2D_INIT(1, 1),
    .dilation = AI_SHAPE_2D_INIT(1, 1), .filter_pad = AI_SHAPE_INIT(4, 1, 0, 1, 0),
    .pool_size = AI_SHAPE_2D_INIT(1, 2), .pool_stride = AI_SHAPE_2D_INIT(1, 2),
    .pool_pad = AI_SHAPE_INIT(4, 0, 0, 0, 0), .pool_func = AI_HANDLE_PTR(pool_func_mp_array_f32),"""

PARAMETERS = "".join(
    f"""AI_STATIC_CONST ai_float {name}_data[] = {{ {values} }};
    AI_ARRAY_OBJ_DECLARE({name}, AI_ARRAY_FORMAT_FLOAT, {name}_data, {name}_data, 3, AI_STATIC)"""
    for name, values in {"leak": "0.0, 0.25, -1", "six": "0.0, 6.0", "odd": "0.5, 0.25, 3"}.items()
)


def tensor(name, shape, form="FLOAT", array=""):
    text = f"""AI_TENSOR_OBJ_DECLARE({name}, AI_STATIC, 0, 0, AI_SHAPE_INIT(4, {str(shape)[1:-1]}),
    AI_STRIDE_INIT(4, 0, 0, 0, 0), 1, &{array or name}_array, NULL)\n"""
    declared = f"{name}_array, AI_ARRAY_FORMAT_{form}, NULL, NULL, {np.prod(shape)}, AI_STATIC"
    return text if array else f"{text}AI_ARRAY_OBJ_DECLARE({declared})\n"


def layer(name, function, following, lists, fields, is_old):
    chain = ", ".join(f"AI_TENSOR_LIST_OBJ_INIT(AI_FLAG_NONE, 1, {each})" for each in lists)
    if is_old:
        rest = f"&AI_NET_OBJ_INSTANCE, &{following}_layer, AI_STATIC, .tensors = &{name}_chain,"
    else:
        rest = f"&{name}_chain, NULL, &{following}_layer, AI_STATIC,"
    return f"""AI_TENSOR_CHAIN_OBJ_DECLARE({name}_chain, AI_STATIC_CONST, 4, {chain}, EMPTY)
AI_LAYER_OBJ_DECLARE({name}_layer, 0, TYPE, kind, forward_{function}, {rest} {fields})\n"""


def generated(folder, is_old=False, change=("", "")):
    """A convolution with ReLU and pooling, a compressed dense layer, and a softmax."""
    parts = [
        PARAMETERS,
        tensor("x", (1, 1, 3, 4)),
        tensor("filters", (1, 1, 3, 2)),
        tensor("biases", (1, 2, 1, 1)),
        tensor("pooled", (1, 2, 3, 2)),
        tensor("flat", (1, 12, 1, 1), array="pooled"),
        tensor("matrix", (12, 3, 1, 1), "LUT4_FLOAT"),
        tensor("logits", (1, 3, 1, 1)),
        tensor("y", (1, 3, 1, 1)),
        layer("c", "sm", "c", ["&logits", "&y", ""], "", is_old),
        layer("b", "dense", "c", ["&flat", "&logits", "&matrix"], "", is_old),
        layer("a", "conv2d_nl_pool", "b", ["&x", "&pooled", "&filters, &biases"], CONV, is_old),
        "AI_NETWORK_OBJ_DECLARE(NET, AI_STATIC, W(1, 2), A(3, 4), L(&x), L(&y), &a_layer, 0, NULL)",
    ]
    base = "weights" if is_old else "g_net_weights_map[0]"
    offsets = {"filters": (0, 0), "biases": (24, 24), "matrix": (96, 32)}
    for name, (data, start) in offsets.items():
        parts.append(f"{name}_array.data = AI_PTR({base} + {data});")
        parts.append(f"{name}_array.data_start = AI_PTR({base} + {start});")
    (folder / "net.c").write_text("\n".join(parts).replace(*change), newline="\r\n")
    bits, suffix = (8, "data") if is_old else (64, "data_params")
    words = ", ".join(f"{word:#x}U" for word in np.frombuffer(WEIGHTS, f"<u{bits // 8}"))
    (folder / f"net_{suffix}.c").write_text(f"const ai_u{bits} s_net_weights[ 9 ] = {{{words}}};")
    return folder / "net.c"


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
