"""Writes networks in the form of Cube.AI's generated C."""

import numpy as np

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
