"""Records a check of one shard of a data set as a suite of one test, so that `merge` takes it."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from boardless.bench import Bench
from boardless.frontends.outcome import REPORTS, SCORES, Outcome, Result, write_reports
from boardless.frontends.shard_scores import save_scores
from boardless.frontends.shards import RECORD, code_digests, reports_folder, save_shard
from boardless.frontends.suite_files import FOLDER
from boardless.util.errors import FirmwareError
from boardless.util.paths import files_under
from boardless.util.reads import files_opened
from boardless.util.sharding import Shard

FILE_FLAGS = ("file", "model", "inputs", "labels", "expect", "firmware")
SETTINGS = ("emulator", "seed", "stub", "columns", "drop_columns")


def run_shard(
    bench: Bench, shard: Shard, flags: Mapping[str, Any], check: Callable[[Bench], object]
) -> None:
    """`flags` are the task's, which every shard must have been given alike."""
    bench = bench.using(shard=shard)
    project = bench.workspace.project
    folder = reports_folder(project, shard.folder)
    for name in (*REPORTS, RECORD, SCORES):
        (folder / name).unlink(missing_ok=True)
    code = code_digests(project) if (project.root / FOLDER).is_dir() else {}
    failure = None
    with files_opened() as opened:
        try:
            result = check(bench)
        except FirmwareError as error:
            failure = error
    if not failure:
        save_scores(project, shard, result)
    name = f"Inputs {shard.number:0{len(str(shard.total))}} of {shard.total}"
    outcome, status = Outcome(), "FAIL" if failure else "PASS"
    outcome.results[name] = Result(status, name, str(failure or ""))
    _write_robot_output(outcome.results[name], folder)
    given = {**flags, **{name: getattr(bench.settings, name) for name in SETTINGS}}
    digests = {f"--{name.replace('_', '-')}": _digest(name, given[name]) for name in given}
    save_shard(bench.workspace, folder, code, opened.read - opened.written, outcome, digests)
    if failure:
        raise failure


def _write_robot_output(result: Result, folder: Path) -> None:
    from robot import result as robot

    root = robot.TestSuite(name="Data Set")
    suite = root.suites.create(name=result.name, source=folder.with_name(result.name))
    suite.tests.create(name=result.name, status=result.status, message=result.message)
    write_reports(robot.Result(suite=root), folder)


def _digest(flag: str, value: object) -> str:
    """Of a file's contents, wherever each job keeps it; or of any other value."""
    path = Path(str(value)).expanduser()
    if not (value and flag in FILE_FLAGS and path.exists()):
        return repr(value)
    if flag == "firmware" and path.is_dir():  # which may hold build output; its sources are listed
        return path.resolve().name
    digest = hashlib.sha256()
    for file in sorted(files_under(path)) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
