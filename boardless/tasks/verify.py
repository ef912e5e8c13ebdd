"""verify."""

from collections.abc import Callable
from functools import partial
from typing import Any

from boardless.project.coverage_flags import COVERAGE_FLAGS
from boardless.project.settings import option_name, parse_flag
from boardless.tasks.chain import Job, chained
from boardless.tasks.covering import covering
from boardless.tasks.model import INPUT_FLAGS
from boardless.tasks.sharding import SHARD_FLAG, sharding
from boardless.util.errors import InputError


@chained(
    expect="A text file of what should be printed, or a Python reference.",
    dtype="float32 allows for the rounding of floats.",
    rtol="Allow a number this much relative error.",
    atol="Allow a number this much absolute error.",
    first_lines="Check only how the output starts, as for firmware that prints for ever.",
    function="Call this function, and compare it with the one of its name in --expect.",
    prototype="With --function: its C prototype, if the image has no debug information.",
    run_to="With --function: first run until this function is entered; main by default.",
    **COVERAGE_FLAGS,
    **SHARD_FLAG,
    model="Run the firmware's network directly, and compare it with this model or Python file.",
    network="With --model: the network's name, if the firmware has several.",
    **{name: f"With --model: {text[0].lower()}{text[1:]}" for name, text in INPUT_FLAGS.items()}
    | {"count": "How many random inputs: 10 with --model, and 100 with --function."},
)
@covering
@sharding
def verify(
    job: Job,
    expect: str = "",
    dtype: str = "float64",
    rtol: str = "0",
    atol: str = "0",
    first_lines: bool = False,
    function: str = "",
    prototype: str = "",
    run_to: str = "",
    model: str = "",
    network: str = "",
    labels: str = "",
    count: str = "",
    int8: bool = False,
    raw: bool = False,
    stateful: bool = False,
    resize: str = "stretch",
    scale: str = "",
    colours: str = "rgb",
    layout: str = "hwc",
) -> object:
    """Check any firmware against a text file, a Python reference, a model or a lesson's answers."""
    given: dict[str, Any] = {"model": model, "network": network, "labels": labels}
    given |= {"int8": int8, "raw": raw, "stateful": stateful, "first_lines": first_lines}
    options = {name: value for name, value in given.items() if value}
    if model:
        from boardless.modelcheck.inputs import picture_settings

        options["pictures"] = picture_settings(resize, scale, colours, layout)
        options["count"] = parse_flag("count", count or "10", int)
    elif (resize, scale, colours, layout) != ("stretch", "", "rgb", "hwc"):
        raise InputError("--resize, --scale, --colours and --layout go with --model.")
    check: Callable[..., object] = job.bench.verify
    if function and options:
        raise InputError(f"--function does not go with {option_name(next(iter(options)))}.")
    if function:
        check = partial(job.bench.verify_function, function, prototype=prototype, run_to=run_to)
        options["count"] = parse_flag("count", count or "100", int)
    elif count and not model:
        raise InputError("--count goes with --model or --function.")
    elif prototype or run_to:
        raise InputError("--prototype and --run-to go with --function.")
    verdict = check(
        firmware=job.firmware,
        expect=expect,
        lesson=job.lesson,
        inputs=job.inputs,
        dtype=dtype,
        rtol=parse_flag("rtol", rtol, float),
        atol=parse_flag("atol", atol, float),
        **options,
    )
    print(verdict, flush=True)
    return verdict
