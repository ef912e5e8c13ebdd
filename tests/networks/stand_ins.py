"""A small trained model, as a .tflite file and inside images that look like a vendor's."""

from dataclasses import dataclass, replace

import numpy as np
from images import FIRMWARE, prebuilt
from model.tflite_writer import Node, Op, constant, write

INPUTS, HIDDEN, OUTPUTS = 24, 16, 4
SCALES = (0.02, 0.05, 0.1)  # of the input, the hidden layer and the output, in int8
WEIGHT_SCALE = 0.01
RELU = 1
POWER_ON = "CPACR |= 0xF << 20; uart_init(); start_ticks();"


@dataclass(frozen=True)
class Weights:
    first_weights: np.ndarray
    first_biases: np.ndarray
    second_weights: np.ndarray
    second_biases: np.ndarray

    @classmethod
    def trained(cls, seed=0):
        random = np.random.default_rng(seed)
        shapes = (HIDDEN, INPUTS), HIDDEN, (OUTPUTS, HIDDEN), OUTPUTS
        return cls(*(random.normal(0, 0.4, shape).astype(np.float32) for shape in shapes))

    @property
    def is_quantised(self):
        return self.first_weights.dtype == np.int8

    def times(self, **factors):
        changed = {name: getattr(self, name) * np.float32(x) for name, x in factors.items()}
        return replace(self, **changed)

    def quantised(self):
        def stored(values, scale, dtype):
            return np.clip(np.round(values / scale), -127, None).astype(dtype)

        return Weights(
            stored(self.first_weights.clip(-1, 1), WEIGHT_SCALE, np.int8),
            stored(self.first_biases, WEIGHT_SCALE * SCALES[0], np.int32),
            stored(self.second_weights.clip(-1, 1), WEIGHT_SCALE, np.int8),
            stored(self.second_biases, WEIGHT_SCALE * SCALES[1], np.int32),
        )

    def predict(self, x):
        hidden = np.maximum(x @ self.first_weights.T + self.first_biases, 0)
        powers = np.exp(hidden @ self.second_weights.T + self.second_biases)
        return powers / powers.sum(-1, keepdims=True)

    def file(self):
        sizes = zip((INPUTS, HIDDEN, OUTPUTS), SCALES, strict=True)
        if self.is_quantised:
            nodes = [Node((1, size), "int8", scale) for size, scale in sizes]
        else:
            nodes = [Node((1, size), "float32") for size, _ in sizes]
        ops = [
            self._dense(*nodes[:2], self.first_weights, self.first_biases, RELU),
            self._dense(*nodes[1:], self.second_weights, self.second_biases, 0),
        ]
        if not self.is_quantised:
            ops.append(Op("SOFTMAX", [nodes[2]], replace(nodes[2]), "SoftmaxOptions", {"Beta": 1}))
        return write(ops, nodes[:1])

    def _dense(self, source, result, weights, biases, activation):
        scales = (WEIGHT_SCALE, WEIGHT_SCALE * source.scale) if self.is_quantised else (None, None)
        more = [
            constant(values, values.dtype.name, scale)
            for values, scale in zip((weights, biases), scales, strict=True)
        ]
        options = {"FusedActivationFunction": activation}
        return Op("FULLY_CONNECTED", [source, *more], result, "FullyConnectedOptions", options)

    def header(self):
        lines = [f"enum {{ INPUTS = {INPUTS}, HIDDEN = {HIDDEN}, OUTPUTS = {OUTPUTS} }};"]
        lines += [c_array(name, values) for name, values in vars(self).items()]
        if self.is_quantised:
            lines.append("#define QUANTISED")
            lines += [f"#define WEIGHT_SCALE {WEIGHT_SCALE}", f"#define HIDDEN_SCALE {SCALES[1]}"]
            for name, (before, after) in {"FIRST": SCALES[:2], "SECOND": SCALES[1:]}.items():
                lines.append(f"#define {name}_FACTOR {before * WEIGHT_SCALE / after}f")
        return "\n".join(lines) + "\n"


def initialiser(values):
    return f"{{{', '.join(map(repr, values.ravel().tolist()))}}}"


def c_array(name, values):
    values = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else values
    kind = "float" if values.dtype == np.float32 else f"{values.dtype}_t"
    return f"__attribute__((aligned(4))) static const {kind} {name}[] = {initialiser(values)};\n"


def compressed_header(weights):
    """Its first layer as 16 values, and the number of the nearest for each weight."""
    codebook = np.quantile(weights.first_weights, np.linspace(0.03, 0.97, 16)).astype(np.float32)
    indices = abs(weights.first_weights[..., None] - codebook).argmin(-1)
    kept = replace(weights, first_weights=np.zeros(1, np.float32))
    return f"""{kept.header()}#define COMPRESSED
static const struct {{ float codebook[16]; uint8_t indices[HIDDEN * INPUTS]; }} packed =
    {{{initialiser(codebook)}, {initialiser(indices)}}};
"""


def image(folder, runtime, header, *flags, body="set_up(); for (;;) {}", top=""):
    """`runtime` is a header of tests/firmware/runtimes, and `header` has its weights."""
    (folder / "weights.h").write_text(header)
    include = f'#include "{FIRMWARE / "runtimes" / runtime}"'
    flags = (f"-I{folder}", "-Wl,--no-as-needed,-u,expf,-u,fmaxf,-u,fminf,-u,floorf,-lm", *flags)
    return prebuilt(folder, f"{POWER_ON}\n{body}", *flags, top=f"{include}\n{top}")
