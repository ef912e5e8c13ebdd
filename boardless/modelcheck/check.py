"""From a model file to a verdict."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from boardless.data.inputs import Pictures
from boardless.model import export as exporting
from boardless.model.compiler import compile_graph
from boardless.model.csource import numbered
from boardless.model.graph import Graph
from boardless.modelcheck.costs import measure_costs
from boardless.modelcheck.harness import Harness
from boardless.modelcheck.inputs import input_source
from boardless.modelcheck.loading import load, require_file
from boardless.modelcheck.result import ModelResult
from boardless.modelcheck.scores import read_labels
from boardless.modelcheck.sources import Source
from boardless.modelcheck.verify import explain_nan, verify
from boardless.runs.runner import Runner
from boardless.util.cores import one_blas_thread
from boardless.util.errors import InputError


@one_blas_thread()
def check_model(
    runner: Runner,
    file: Path | str,
    *,
    inputs: Source | None = None,
    labels: Source | None = None,
    count: int = 10,
    int8: bool = False,
    raw: bool = False,
    stateful: bool = False,
    pictures: Pictures | None = None,
    name: str = "model",
    export: Path | str = "",
    save_outputs: Path | str = "",
    real_outputs: bool = False,
    keep_zero_filters: bool = False,
    ram: float | None = None,
    costs: bool = True,
) -> ModelResult:
    """Compile a model file, run it on the chip, and compare it with the reference.

    The arguments are the flags of `model`; `inputs` and `labels` may be arrays as well as paths.
    A wrong layer raises `FirmwareError`, and then nothing is exported or saved.
    """
    file = Path(file).expanduser()
    require_file(file)
    source = input_source(
        runner.settings, inputs, labels, pictures, count=count, int8=int8, raw=raw
    )
    if real_outputs and not save_outputs:
        raise InputError("--real-outputs says how --save-outputs writes them, so give that too.")

    loaded = load(file, source, int8, stateful)
    graph = loaded.graph
    if save_outputs:
        _check_saving(Path(save_outputs).expanduser(), graph, [file, inputs, labels])
    board, project = runner.workspace.board, runner.workspace.project
    compiled = compile_graph(graph, board, name, keep_zero_filters, ram, project.root)
    given = loaded.inputs()
    answers = None if labels is None else read_labels(labels, len(given.values), graph.output)
    if export:
        exporting.check_free(compiled, Path(export).expanduser())

    given, numbers = given.part(runner.settings.shard, bool(graph.states))
    answers = None if answers is None else answers[numbers]
    if original := loaded.original:
        original = replace(original, outputs=[x[numbers] for x in original.outputs])

    harness = Harness(runner, compiled)
    emulators = runner.settings.emulators
    outputs, traced = verify(harness, given.arrays, emulators[0], numbers)
    for emulator in emulators[1:]:
        verify(harness, given.arrays, emulator, numbers)
    for values in outputs:
        if (undefined := np.argwhere(np.isnan(values))).size:
            explain_nan(graph, given.arrays, int(undefined[0, 0]), numbers)
    result = ModelResult(
        file.name,
        compiled,
        given,
        [values.reshape(len(values), -1) for values in outputs],
        traced,
        (runner.settings.port,) if runner.settings.port else emulators,
        measure_costs(harness, [values[0] for values in given.arrays]) if costs else None,
        answers,
        original,
    )
    if export:
        if result.warning:
            raise InputError(
                f"{result.title}: {given.origin}\n{result.warning}\nNothing was exported. "
                "To export the model as it is, leave out --labels."
            )
        exporting.export(compiled, Path(export).expanduser())
    if save_outputs:
        _save(Path(save_outputs).expanduser(), result, real_outputs)
    return result


def _check_saving(file: Path, graph: Graph, sources: list[Source | None]) -> None:
    if file.suffix not in (".npy", ".npz") or file.is_dir() or not file.parent.is_dir():
        raise InputError(
            f"--save-outputs takes an .npy or .npz file in a folder that exists, not {file}."
        )
    if file.suffix == ".npy" and len(graph.outputs) > 1:
        raise InputError(f"The model has {len(graph.outputs)} outputs: save them in an .npz file.")
    if file.resolve() in [
        Path(each).expanduser().resolve() for each in sources if isinstance(each, Path | str)
    ]:
        raise InputError(f"--save-outputs would overwrite {file}, which is being read.")


def _save(file: Path, result: ModelResult, as_real: bool) -> None:
    arrays = result.all_real_outputs if as_real else result.all_outputs
    if file.suffix == ".npy":
        np.save(file, arrays[0])
    else:
        named = {numbered("output", position): values for position, values in enumerate(arrays)}
        np.savez(file, allow_pickle=False, **named)
