"""Firmware around a compiled model: one image as it is exported, and one that shows each layer."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from boardless.build.folder import BuildFolder
from boardless.build.programs import Program
from boardless.model import interface
from boardless.model.calls import Piece
from boardless.model.compiler import Compiled
from boardless.model.csource import c_type
from boardless.model.evaluation import BLOCK_BYTES, Values
from boardless.model.export import write_changed
from boardless.model.graph import Graph
from boardless.model.tensor import Array, Tensor
from boardless.runs.chip import Chip
from boardless.runs.launch import DEFAULT_TIME_LIMIT, SECOND_RAM_PATTERN, Launch
from boardless.runs.runner import Runner
from boardless.runs.spreading import Spread, boots_for

MACS_PER_SECOND = 500_000  # of virtual time: far fewer than the slowest kernel does
RESULT = "result"  # the name under which the firmware prints every tensor
# Rough figures for Renode on the host. They decide only how the rows are shared out.
INTEGER_MAC_SECONDS, FLOAT_MAC_SECONDS, PIECE_SECONDS, BLOCK_SECONDS = 5e-9, 4e-8, 0.0003, 0.1

T = TypeVar("T")


class Harness:
    def __init__(self, runner: Runner, compiled: Compiled) -> None:
        self.compiled = compiled
        graph, name = compiled.graph, compiled.name
        seconds = DEFAULT_TIME_LIMIT + sum(layer.macs for layer in graph.layers) / MACS_PER_SECOND
        self._runner, self._time_limit = runner, runner.settings.time_limit or seconds

        parameters = interface.parameters(graph)
        self._inputs = [parameters[tensor] for tensor in graph.inputs]
        self._outputs = [Piece(x, parameters[x], x.size) for x in graph.outputs]
        plain = [f"{name}_run({', '.join(parameters.values())});", *map(_printed, self._outputs)]
        self._shown = [piece for call in compiled.calls for piece in call.results]
        traced = [
            line for call in compiled.calls for line in (call.text, *map(_printed, call.results))
        ]
        files = {f"export/{file}": text for file, text in compiled.files.items()}
        files["plain.c"] = self._main(f"export/{name}.h", plain)
        files["traced.c"] = self._main(f"export/{name}.c", traced)
        label = f"model-{zlib.crc32(repr(files).encode()):08x}"
        folder = BuildFolder(runner.workspace.project, label)
        folder.claim(files)
        write_changed(folder.path, files)

        def program(suffix: str, main: str, *others: str) -> Program:
            sources = tuple(folder.path / file for file in (main, *others))
            return Program(label + suffix, ("--firmware", str(sources[0])), sources)

        self._plain = program("", "plain.c", f"export/{name}.c")
        self._traced = program("-traced", "traced.c")
        runner.workspace.build([self._plain, self._traced], ["release"])

    def _main(self, include: str, statements: list[str]) -> str:
        parameters = interface.parameters(self.compiled.graph)
        buffers = "".join(
            f"static {c_type(tensor.dtype)} {name}[{tensor.size}];\n"
            for tensor, name in parameters.items()
        )
        reads = " && ".join(
            f'read_vector("{parameters[tensor]}", {parameters[tensor]}, {tensor.size})'
            for tensor in self.compiled.graph.inputs
        )
        body = "".join(f"        {statement}\n" for statement in statements)
        return f"""\
#include "{include}"
#include "values.h"

{buffers}
__attribute__((noipa)) static void show(value_type type, const void *values, uint32_t count)
{{
    print_raw_array("{RESULT}", type, values, VECTOR(count));
}}

int main(void)
{{
    while ({reads}) {{
{body}    }}
}}
"""

    def launch(self) -> Launch:
        """Of the code as it is exported."""
        return self._launch(self._plain)

    def _launch(self, program: Program) -> Launch:
        return self._runner.launch(program, "release").using(time_limit=self._time_limit)

    def request(self, sample: Sequence[Array]) -> dict[str, Array]:
        """What the firmware asks for to run once, from a value for each input."""
        return {name: values.ravel() for name, values in zip(self._inputs, sample, strict=True)}

    def outputs(
        self, inputs: Sequence[Array], emulator: str, meanwhile: Callable[[], object]
    ) -> list[Array]:
        """Of the exported code. Any other emulators are at work while `meanwhile` is called."""

        def work(chip: Chip, rows: slice) -> Values:
            return self._replies(chip, [values[rows] for values in inputs], self._outputs)

        launch = self.launch().using(emulator=emulator)
        with self._spread(launch, len(inputs[0]), self._outputs, work) as spread:
            meanwhile()
            blocks = spread.results("input")
        return [np.concatenate([block[tensor] for block in blocks]) for tensor in blocks[0]]

    def trace(
        self, inputs: Sequence[Array], emulator: str, check: Callable[[Values, slice], None]
    ) -> None:
        """`check` gets the inputs and each layer's outputs for a few rows, in any thread.

        RAM starts with other bytes than in `outputs`, so that a read of stale scratch shows.
        """

        def work(chip: Chip, rows: slice) -> None:
            these = [values[rows] for values in inputs]
            given = dict(zip(self.compiled.graph.inputs, these, strict=True))
            check(given | self._replies(chip, these, self._shown), rows)

        launch = self._launch(self._traced).using(emulator=emulator)
        launch = replace(launch, fill=SECOND_RAM_PATTERN)
        with self._spread(launch, len(inputs[0]), self._shown, work) as spread:
            spread.results("traced input")

    def _spread(
        self, launch: Launch, rows: int, pieces: list[Piece], work: Callable[[Chip, slice], T]
    ) -> Spread[T]:
        """A graph keeps nothing but its states from one input to the next. With any, one boot
        takes all the rows in order."""
        graph = self.compiled.graph
        seconds = _row_seconds(graph) + len(pieces) * PIECE_SECONDS
        size_bytes = sum(piece.count * piece.tensor.dtype.itemsize for piece in pieces)
        size = max(min(BLOCK_BYTES // size_bytes, int(BLOCK_SECONDS / seconds)), 1)
        passes = 1 if graph.is_exact else 2  # as then every input is traced too
        boots = 1 if graph.states else boots_for(launch, passes * rows * seconds)
        return Spread(launch, rows, size, boots, work)

    def _replies(self, chip: Chip, inputs: Sequence[Array], pieces: list[Piece]) -> Values:
        replies = []
        for sample in zip(*inputs, strict=True):
            for values in sample:
                chip.send(values.ravel())
            parts: dict[Tensor, list[Array]] = {}
            for piece in pieces:
                parts.setdefault(piece.tensor, []).append(chip.read(RESULT))
            replies.append({x: np.concatenate(each).reshape(x.shape) for x, each in parts.items()})
        return {tensor: np.stack([reply[tensor] for reply in replies]) for tensor in replies[0]}


def _row_seconds(graph: Graph) -> float:
    return sum(
        layer.macs * (FLOAT_MAC_SECONDS if layer.output.is_float else INTEGER_MAC_SECONDS)
        for layer in graph.layers
    )


def _printed(piece: Piece) -> str:
    kind = f"TYPE_{piece.tensor.dtype.name.upper()}"
    return f"show({kind}, {piece.pointer}, {piece.count});"
