"""From an image and a model file to a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from boardless.data.inputs import Pictures
from boardless.data.tolerance import Allowance, check_tolerances
from boardless.model.graph import Graph
from boardless.model.tensor import Array
from boardless.modelcheck.inputs import input_source
from boardless.modelcheck.loading import load, require_file
from boardless.modelcheck.scores import read_labels
from boardless.modelcheck.sources import Source
from boardless.networks.choice import choose_network
from boardless.networks.costs import Inferences, compiled_cost
from boardless.networks.fitting import Fitting
from boardless.networks.judge import Judge
from boardless.networks.python_model import PythonModel
from boardless.networks.relay import Relay, Sample
from boardless.networks.result import NetworkResult
from boardless.networks.runtimes.base import Ends
from boardless.networks.runtimes.exported import Exported
from boardless.networks.startup import started
from boardless.runs.launch import Launch
from boardless.runs.runner import Runner
from boardless.util.cores import one_blas_thread
from boardless.util.errors import BoardlessError, InputError

MACS_PER_SECOND = 50_000  # of virtual time: fewer than a reference kernel does without optimisation
USUAL_MACS = 5_000_000  # at most, for a model whose size is not known


@one_blas_thread()
def check_network(
    runner: Runner,
    launch: Launch,
    model: Path | str,
    *,
    network: str = "",
    inputs: Source | None = None,
    labels: Source | None = None,
    count: int = 10,
    int8: bool = False,
    raw: bool = False,
    stateful: bool = False,
    pictures: Pictures | None = None,
    rtol: float = 0,
    atol: float = 0,
    costs: bool = True,
) -> NetworkResult:
    """Run the network of `launch`'s image, and compare it with a model file.

    The arguments are the flags of `verify --model`; `inputs` and `labels` may be arrays too.
    """
    file, settings = Path(model).expanduser(), runner.settings
    check_tolerances(rtol, atol)
    if settings.port:
        raise InputError("--model calls the network directly, which needs an emulator, not --port.")
    source = input_source(settings, inputs, labels, pictures, count=count, int8=int8, raw=raw)
    require_file(file)
    found, allowed = choose_network(launch.image, network), Allowance(rtol=rtol, atol=atol)
    loaded = (
        None if file.suffix == ".py" else load(file, source, int8, stateful or found.keeps_state)
    )
    ends = Ends(loaded.graph.inputs, loaded.graph.outputs) if loaded else None
    macs = sum(layer.macs for layer in loaded.graph.layers) if loaded else USUAL_MACS

    with started(replace(launch, has_sdram=True), found, ends, macs / MACS_PER_SECOND) as start:
        ends = ends or Ends(*([x.tensor for x in side] for side in (found.inputs, found.outputs)))
        inferences = Inferences(start.driver, found, measures=costs)
        has_state = bool(loaded and loaded.graph.states)
        may_spread = not (has_state or launch.devices or settings.coverage)

        def infer(samples: Sequence[Sample]) -> list[list[Array]]:
            return Relay(start.driver, found, ends, inferences, samples).replies(may_spread)

        fitting = Fitting(found, ends, file.name, infer)
        given = loaded.inputs() if loaded else source.read(ends.inputs)
        answers = (
            None if labels is None else read_labels(labels, len(given.values), ends.outputs[0])
        )
        given, numbers = given.part(settings.shard, has_state)
        if loaded:
            judge = Judge(found, loaded.graph, file.name, allowed, loaded.stored)
            proof = judge.prove(given.arrays, fitting.run, numbers)
        else:
            proof = PythonModel(file, allowed).prove(ends, given.arrays, fitting.run, numbers)
    notes = [*proof.notes, *fitting.notes, *(loaded.graph.notes if loaded else ())]
    if settings.shard and not loaded:  # nothing says whether the network has state
        notes += [f"Not checked: {each}." for each in settings.shard.unchecked]
    result = NetworkResult(
        found,
        launch.board,
        file.name,
        given,
        proof.outputs,
        proof.comparison,
        None if answers is None else answers[numbers],
        start.skipped,
        notes,
        inferences.cost,
    )
    if loaded and inferences.cost and not isinstance(found, Exported):
        return _with_compiled_costs(result, runner, loaded.graph)
    return result


def _with_compiled_costs(result: NetworkResult, runner: Runner, graph: Graph) -> NetworkResult:
    sample = [values[0] for values in result.inputs.arrays]
    try:
        return replace(result, compiled_costs=compiled_cost(runner, result.board, graph, sample))
    except BoardlessError as error:  # which says nothing about the image
        reason = str(error).partition("\n")[0]
        return replace(result, notes=[*result.notes, f"Boardless did not compile it: {reason}"])
