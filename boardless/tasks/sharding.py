"""The --shard flag of `model` and `verify`."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from boardless.tasks.chain import Job
from boardless.util.errors import InputError
from boardless.util.sharding import parse_shard

SHARD_FLAG = {"shard": "Check one part of the inputs, such as 2/4; `merge` joins the parts."}
NOT_SHARDED = ("export", "save_outputs")


def sharding(task: Callable[..., object]) -> Callable[..., None]:
    """Gives that flag to a task which returns its result."""

    @functools.wraps(task)
    def body(job: Job, shard: str = "", **flags: Any) -> None:
        if not shard:
            task(job, **flags)
            return
        if other := next((name for name in NOT_SHARDED if flags.get(name)), None):
            raise InputError(f"--shard does not go with --{other.replace('_', '-')}.")
        part = parse_shard(shard)
        job.bench.runner.warm_up()
        from boardless.frontends.data_shards import run_shard

        given = flags | {"lesson": job.lesson, "firmware": job.firmware, "inputs": job.inputs}
        run_shard(job.bench, part, given, lambda bench: task(replace(job, bench=bench), **flags))

    flag = inspect.Parameter("shard", inspect.Parameter.POSITIONAL_OR_KEYWORD, default="")
    own = inspect.signature(task).parameters.values()
    body.__signature__ = inspect.Signature([*own, flag])  # type: ignore[attr-defined]
    return body
