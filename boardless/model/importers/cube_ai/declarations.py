"""The macro calls of a generated NAME.c, and the bytes of the weights that lie beside it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boardless.model.layer import Uncompilable, require
from boardless.model.tensor import Array
from boardless.util.errors import InputError

MARK = b"AI_NETWORK_OBJ_DECLARE"
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)
_CALL = re.compile(r"\bAI_(ARRAY|TENSOR|TENSOR_CHAIN|LAYER|NETWORK)_OBJ_DECLARE\s*\(")
_PLACE = re.compile(r"(\w+)\.(data|data_start) *= *AI_PTR\(\w*weights\w*(\[0\])? *\+ *(\d+)\)")
_WEIGHTS = re.compile(r"ai_u(8|64) +s_\w*weights\w* *\[[\d ]*\] *= *\{([^}]*)\}")
_FLOATS = re.compile(r"ai_float +(\w+) *\[\d*\] *= *\{([^}]*)\}")
CODEBOOK_BITS = {"AI_ARRAY_FORMAT_LUT4_FLOAT": 4, "AI_ARRAY_FORMAT_LUT8_FLOAT": 8}
FLOAT, BOOLEAN = "AI_ARRAY_FORMAT_FLOAT", "AI_ARRAY_FORMAT_BOOL"


@dataclass(frozen=True)
class Declared:
    """A tensor. Several may be views of one array."""

    array: str
    dimensions: tuple[int, ...]  # ST's order: batch, channels, width, height
    values: Array | None  # of a constant, flat


@dataclass(frozen=True)
class Node:
    name: str
    function: str  # without "forward_"
    fields: dict[str, str]
    inputs: list[Declared]
    outputs: list[Declared]
    weights: list[Declared]

    def numbers(self, field: str) -> list[int]:
        return numbers_in(self.fields[field])


def numbers_in(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\b\d+\b", text)]


def _names_in(text: str) -> list[str]:
    return re.findall(r"& *(\w+)", text)


def _arguments(text: str, start: int) -> list[str]:
    """Of the call whose bracket opens just before `start`."""
    arguments, depth = [], 0
    for mark in re.compile("[(),]").finditer(text, start):
        if mark[0] != "(" and not depth:
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == ")":
                break
        else:
            depth += {"(": 1, ")": -1, ",": 0}[mark[0]]
    return arguments


def _code(file: Path) -> str:
    return _COMMENT.sub(" ", file.read_text("latin-1"))


class Declarations:
    def __init__(self, file: Path) -> None:
        text = _code(file)
        self._calls: dict[tuple[str, str], list[str]] = {}
        for call in _CALL.finditer(text):
            name, *arguments = _arguments(text, call.end())
            self._calls[call[1], "" if call[1] == "NETWORK" else name] = arguments
        if set(re.findall(r"AI_ARRAY_FORMAT_\w+", text)) - {FLOAT, BOOLEAN, *CODEBOOK_BITS}:
            raise Uncompilable("quantised layers, and only float ones are read from generated code")
        self._offsets = {(x[1], x[2]): int(x[4]) for x in _PLACE.finditer(text)}
        if re.search(r"weights_map\[1\] *\+", text):
            raise Uncompilable("weights that are split into several arrays")
        self._weights, self._floats = _read_weights(file), dict(_FLOATS.findall(text))
        _, _, _, inputs, outputs, first, *_ = self._calls["NETWORK", ""]
        self.inputs, self.outputs = self._tensors(inputs), self._tensors(outputs)
        self._first = _names_in(first)[0]

    def nodes(self) -> list[Node]:
        """In running order. Each layer names the next, and the last names itself."""
        nodes: dict[str, Node] = {}
        name = self._first
        while name not in nodes:
            arguments = self._calls["LAYER", name]
            pairs = (each[1:].partition("=") for each in arguments if each.startswith("."))
            fields = {field.strip(): value.strip() for field, _, value in pairs}
            function = next(each for each in arguments if each.startswith("forward_"))
            named = _names_in(" ".join(arguments))
            chain = next(each for each in named if ("TENSOR_CHAIN", each) in self._calls)
            lists = map(self._tensors, self._calls["TENSOR_CHAIN", chain][2:5])
            title = name.removesuffix("_layer")
            nodes[name] = Node(title, function.removeprefix("forward_"), fields, *lists)
            name = next((each for each in named if ("LAYER", each) in self._calls), name)
        return list(nodes.values())

    def parameters(self, node: Node) -> list[float] | None:
        """Those of its activation function."""
        if not (arrays := _names_in(node.fields.get("nl_params", ""))):
            return None
        _, data, *_ = self._calls["ARRAY", arrays[0]]
        return [float(each.strip().rstrip("f")) for each in self._floats[data].split(",")]

    def _tensors(self, text: str) -> list[Declared]:
        return list(map(self._tensor, _names_in(text)))

    def _tensor(self, name: str) -> Declared:
        _, _, _, shape, _, _, arrays, *_ = self._calls["TENSOR", name]
        array = _names_in(arrays)[0]
        flags, _, _, size, *_ = self._calls["ARRAY", array]
        form = flags.partition("|")[0].strip()
        values = self._values(array, form, int(size)) if (array, "data") in self._offsets else None
        return Declared(array, tuple(numbers_in(shape)[1:]), values)

    def _values(self, array: str, form: str, count: int) -> Array | None:
        data = self._weights[self._offsets[array, "data"] :]
        if bits := CODEBOOK_BITS.get(form):
            codebook = np.frombuffer(
                self._weights, "<f4", 2**bits, self._offsets[array, "data_start"]
            )
            indices = np.frombuffer(data, np.uint8, -(-count * bits // 8))
            if bits == 4:
                indices = np.stack([indices >> 4, indices & 0xF], -1).ravel()[:count]
            return np.asarray(codebook[indices])
        return np.frombuffer(data, "<f4", count) if form == FLOAT else None


def _read_weights(file: Path) -> bytes:
    names = [file.with_stem(f"{file.stem}_{suffix}") for suffix in ("data_params", "data")]
    for each in filter(Path.is_file, names):
        if found := _WEIGHTS.search(_code(each)):
            words = [int(digits, 16) for digits in re.findall(r"0x([0-9a-fA-F]+)", found[2])]
            require(words, f"{each.name} has no weights")
            return np.array(words, f"<u{int(found[1]) // 8}").tobytes()
    raise InputError(
        f"The weights of {file} are not beside it, in {names[0].name} or {names[1].name}."
    )
