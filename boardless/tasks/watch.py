"""The `watch` task."""

from pathlib import Path

from boardless.bench import Bench
from boardless.tasks.chain import Job, chained
from boardless.util.errors import InputError


@chained(expect="With --firmware: verify against this file on each save.")
def watch(job: Job, expect: str = "") -> None:
    """On every save: rebuild, rerun what it affects, and give the verdict."""
    bench = job.bench
    if job.firmware and not (expect or job.lesson):
        raise InputError("`watch --firmware` needs --expect or --lesson to check it against.")
    bench.runner.warm_up(2)  # the second, for the replays, pays for its start over many saves
    from boardless.frontends import affected_suites, suite_files, watching

    if job.firmware or expect:
        bench.workspace.program(firmware=job.firmware, lesson=job.lesson)

        def verify(bench: Bench, changed: set[Path]) -> None:
            print(bench.verify(job.firmware, expect, lesson=job.lesson, inputs=job.inputs))

        given = (job.firmware, expect, job.inputs)
        watching.watch(bench, verify, [Path(path) for path in given if path])
    else:
        # So that an unknown lesson is refused now.
        suite_files.find_suites(bench.workspace.project, job.lesson)
        watching.watch(bench, affected_suites.AffectedSuites(job.lesson))
