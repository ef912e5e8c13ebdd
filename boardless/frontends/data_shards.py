"""Records a check of one shard of a data set as a suite of one test, so that `merge` takes it."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from boardless.bench import Bench
from boardless.build.languages import SOURCE_SUFFIXES
from boardless.build.workspace import Workspace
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
    digests, folders = _describe(bench.workspace, given)
    read = opened.read - opened.written
    save_shard(bench.workspace, folder, code, read, outcome, digests, folders)
    if failure:
        raise failure


def _write_robot_output(result: Result, folder: Path) -> None:
    from robot import result as robot

    root = robot.TestSuite(name="Data Set")
    suite = root.suites.create(name=result.name, source=folder.with_name(result.name))
    suite.tests.create(name=result.name, status=result.status, message=result.message)
    write_reports(robot.Result(suite=root), folder)


def _describe(
    workspace: Workspace, given: Mapping[str, object]
) -> tuple[dict[str, str], dict[str, Path]]:
    """What each flag stands for, and the folder of each that names a file or a folder."""
    digests, folders = {}, {}
    for name, value in given.items():
        flag, path = f"--{name.replace('_', '-')}", Path(str(value)).expanduser()
        if not (value and name in FILE_FLAGS and path.exists()):
            digests[flag] = repr(value)
            continue
        path = path.resolve()
        folders[flag] = path if path.is_dir() else path.parent
        if name == "firmware" and path.is_dir():  # which may hold build output
            digests[flag] = repr([path.name, *_sources_built(workspace, path)])
        else:
            digests[flag] = _digest(path)
    return digests, folders


def _sources_built(workspace: Workspace, folder: Path) -> list[str]:
    """Their names show a file that only one shard has. Contents are compared file by file."""
    project = workspace.project
    files = {(project.root / file).resolve() for file in workspace.files_read}
    if not folder.is_relative_to(project.build):
        files = {file for file in files if not file.is_relative_to(project.build)}
    sources = (file for file in files if file.suffix.lower() in SOURCE_SUFFIXES)
    return sorted(str(file.relative_to(folder)) for file in sources if file.is_relative_to(folder))


def _digest(path: Path) -> str:
    """Of a file's or a folder's contents, wherever each job keeps it."""
    digest = hashlib.sha256()
    for file in sorted(files_under(path)) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
