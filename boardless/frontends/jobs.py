"""Runs the suites in several processes.

Each runs Robot on all the suites, and empties any that another has claimed. All take the long
suites first, so that they end together, and then the rest in order, so that results keep coming.
"""

import contextlib
import copy
import importlib
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from robot.api import ExecutionResult

from boardless.bench import Bench
from boardless.build.folder import BuildFolder
from boardless.emulators.pool import Pool
from boardless.frontends.gathering import Claims, Farewell, Gathering, Share, leaves
from boardless.frontends.outcome import Outcome, write_reports
from boardless.frontends.robot_run import run_robot
from boardless.frontends.schedule import Stopwatch, Timing
from boardless.util.forks import Fork, Send
from boardless.util.reads import files_opened

Timings = Mapping[Path, Timing]

LONG_SUITE = 1 / 10  # of one process's work


def run_in_processes(
    bench: Bench, expected: Timings, folder: Path, count: int
) -> tuple[Outcome, Timings]:
    """Runs the suites in `expected`, which are built, and leaves the reports in `folder`."""
    project = bench.workspace.project
    reports = BuildFolder(project, "reports")
    place = folder.relative_to(reports.path)
    outputs = [reports.file(str(place / f"job-{number}.xml")) for number in range(count)]
    jobs = bench.settings.most_jobs // count
    order = LongFirst(expected, count)
    importlib.import_module("boardless.keywords")  # once, for all of them
    with contextlib.ExitStack() as stack:
        for output in outputs:
            stack.callback(output.unlink, missing_ok=True)
        claims = Claims(stack.enter_context(tempfile.TemporaryFile()))
        helpers = []
        for output in outputs[1:]:
            helpers.append(Fork(partial(_help, bench, jobs, order, claims, output)))
            stack.callback(helpers[-1].close)
        gathering = Gathering(claims, helpers)
        ours = _with_pool(bench, bench.runner.pool, jobs)
        own_order = LongFirst(expected, count, leaving=len(helpers))
        timings = _run_share(ours, own_order, gathering.share, outputs[0])
        outcome = gathering.wait()
        write_reports(_joined(outputs, gathering.share.order), folder)
    return outcome, {**timings, **gathering.timings}


def _help(
    bench: Bench, jobs: int, order: "LongFirst", claims: Claims, output: Path, send: Send
) -> None:
    with _with_pool(bench, Pool(), jobs) as ours:
        ours.runner.warm_up()
        with files_opened() as opened:
            timings = _run_share(ours, order, Share(claims, send), output)
        opened.read |= {ours.workspace.project.root / file for file in ours.workspace.files_read}
        send(Farewell(timings, opened))


def _with_pool(bench: Bench, pool: Pool, jobs: int) -> Bench:
    """Unlike `Bench.using`, this keeps the workspace, which knows what is built."""
    other = copy.copy(bench)
    other.runner = replace(bench.runner, settings=replace(bench.settings, jobs=jobs), pool=pool)
    return other


def _run_share(bench: Bench, order: "LongFirst", share: Share, output: Path) -> dict[Path, Timing]:
    stopwatch = Stopwatch(bench.runner.pool)
    files = {"outputdir": str(output.parent), "output": output.name, "log": None, "report": None}
    run_robot(bench, order.suites, share, [stopwatch, order], **files)
    return stopwatch.timings


class LongFirst:
    """A Robot listener that reorders the suites."""

    ROBOT_LISTENER_PRIORITY = Share.ROBOT_LISTENER_PRIORITY - 1  # which notes their own order

    def __init__(self, timings: Timings, processes: int, leaving: int = 0) -> None:
        """It does not hurry to the `leaving` longest, which other processes begin with."""
        self.suites = list(timings)
        least = LONG_SUITE * sum(each.seconds for each in timings.values()) / processes
        ranked = sorted(timings, key=timings.__getitem__, reverse=True)[leaving:]
        self._long = {x: timings[x].seconds for x in ranked if timings[x].seconds > least}

    def start_suite(self, suite: Any, result: object) -> None:
        suite.suites = sorted(suite.suites, key=self._longest, reverse=True)

    def _longest(self, suite: Any) -> float:
        return max((self._long.get(each.source, 0) for each in leaves(suite)), default=0)


def _joined(outputs: Sequence[Path], order: Sequence[Path]) -> Any:
    """Robot's result of the first output, in `order`, with its empty suites from the others."""
    whole, *others = map(ExecutionResult, outputs)
    ran = {suite.source: suite for other in others for suite in leaves(other.suite)}
    places = {source: place for place, source in enumerate(order)}

    def first_place(suite: Any) -> int:
        return min((places[each.source] for each in leaves(suite)), default=0)

    def fill(suite: Any) -> None:
        inners = [ran.get(inner.source, inner) for inner in suite.suites]
        for inner in inners:
            fill(inner)
        suite.suites = sorted(inners, key=first_place)

    fill(whole.suite)
    end = max(each.suite.end_time for each in (whole, *others))
    whole.suite.elapsed_time, whole.suite.end_time = end - whole.suite.start_time, end
    known = {message.message for message in whole.errors}
    for other in others:
        whole.errors.messages.extend(each for each in other.errors if each.message not in known)
    return whole
