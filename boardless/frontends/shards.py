"""Splits the suites over CI jobs, and joins their results."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from boardless.build.folder import BuildFolder
from boardless.build.languages import SOURCE_SUFFIXES
from boardless.build.sources import HEADER_SUFFIXES, NOT_SOURCES
from boardless.build.workspace import Workspace
from boardless.frontends.outcome import REPORTS, Outcome, Result, write_reports
from boardless.project.project import SETTINGS_FILE, Project
from boardless.tools import host
from boardless.util import paths
from boardless.util.errors import BoardlessError, InputError
from boardless.util.sharding import parse_shard

RECORD = "shard.json"
CODE = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".ld", ".py", ".robot", ".resource", ".toml", ".tflite")
# In these a new or a missing file is a change. Elsewhere it may be the output of the project's own
# build, which the job that merges does not have.
OWN_FOLDERS = ("firmware", "reference", "robot_tests", "sim", SETTINGS_FILE)
SYSTEM_FOLDERS = ("/usr/bin", "/usr/include", "/usr/lib", "/usr/libexec", "/usr/share")


@dataclass(frozen=True)
class Record:
    """What a shard found, and in which sources."""

    board: str
    code: dict[str, str]  # the digest of each file, by its path from the root
    data: dict[str, str]  # the same, for the other files that the run read, and its flags
    results: list[Result]


def take_shard(suites: Sequence[Path], shard: str) -> tuple[Sequence[Path], str]:
    """The suites of a shard such as "2/4", and the name of its folder."""
    parsed = parse_shard(shard)
    return suites[parsed.part], parsed.folder


def reports_folder(project: Project, name: str = ".") -> Path:
    """build/reports/, or a shard's folder in it, where the reports may be written."""
    reports = BuildFolder(project, "reports")
    reports.claim(str(Path(name, report)) for report in (*REPORTS, RECORD))
    return reports.path / name


def code_digests(project: Project) -> dict[str, str]:
    files = paths.files_under(project.root, skipped=NOT_SOURCES)
    return _digests(project, (file for file in files if file.suffix.lower() in CODE))


def save_shard(
    workspace: Workspace,
    folder: Path,
    code: dict[str, str],
    read: set[Path],
    outcome: Outcome,
    flags: dict[str, str] | None = None,
    folders: Mapping[str, Path] | None = None,
) -> None:
    """`code` is from before the run, and `read` is what Python read during it.

    `flags` must be the same in every shard. `folders` are where some of them point.
    """
    project = workspace.project
    files = read | {project.root / file for file in workspace.files_read}
    digests = _digests(project, files, folders)
    data = {name: digest for name, digest in digests.items() if name not in code}
    record = Record(
        workspace.board.name, code, data | (flags or {}), list(outcome.results.values())
    )
    (folder / RECORD).write_text(json.dumps(asdict(record)))


def merge_shards(project: Project, folder: str, minimum: float = 0) -> int:
    """Write one report, and return the exit status of the whole. `minimum` is for coverage."""
    from robot.api import ExecutionResult
    from robot.errors import DataError

    from boardless.frontends.coverage_report import merged
    from boardless.frontends.shard_scores import merged_scores

    shards = _all_shards(Path(folder) if folder else project.build / "reports")
    records = {shard.name: _read_record(shard) for shard in shards}
    _require_same_sources(project, records)
    measured = merged(shards, minimum)
    try:
        whole, *others = (ExecutionResult(shard / "output.xml") for shard in shards)
    except DataError as error:
        raise InputError(str(error)) from None
    for other in others:
        whole.suite.suites.extend(other.suite.suites)
    whole.suite.suites.sort(key=lambda suite: Path(suite.source).name)
    write_reports(whole, reports := reports_folder(project))

    outcome = Outcome()
    results = (Result(*result) for record in records.values() for result in record.results)
    for number, result in enumerate(sorted(results, key=lambda r: r.name.partition(":")[0])):
        outcome.add(str(number), result)
    if scores := merged_scores(shards):
        print(scores)
    status = outcome.conclude(reports)
    try:
        if measured:
            measured.report(project)
    except BoardlessError:
        if not status:  # a failed test is the one to report
            raise
    return status


def _all_shards(folder: Path) -> list[Path]:
    shards = [file.parent for file in sorted(folder.glob("**/shard-*-of-*/output.xml"))]
    names = [shard.name for shard in shards]
    count = int(re.sub(r"\D", "", names[0].rpartition("-")[2]) or 0) if names else 0
    wanted = [f"shard-{number}-of-{count}" for number in range(1, count + 1)]
    if not names or sorted(names) != sorted(wanted):
        raise InputError(
            f"{folder} must hold each shard of one run once. "
            f"It holds: {', '.join(names) or 'none'}."
        )
    return shards


def _read_record(shard: Path) -> Record:
    try:
        return Record(**json.loads((shard / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise InputError(
            f"{shard} has no readable {RECORD}, so its run did not finish. Run that shard again."
        ) from None


def _require_same_sources(project: Project, records: dict[str, Record]) -> None:
    """As each other, and as the project here, if there is one."""
    if len(boards := {record.board for record in records.values()}) > 1:
        raise InputError(f"The shards ran on different boards: {', '.join(sorted(boards))}.")
    if len({"--inputs" in record.data for record in records.values()}) > 1:
        raise InputError("Some shards are of suites, and some of a data set. Merge them apart.")
    (first, shard), *_ = records.items()
    read = (project.root / name for record in records.values() for name in record.data)
    if (project.root / "robot_tests").is_dir():
        source, code, files = "the project", code_digests(project), _digests(project, read)
    else:
        source, code, files = first, shard.code, {}
    files |= code
    for name, record in records.items():
        changed = [file for file in code.keys() ^ record.code.keys() if _is_own(file)]
        for file, digest in (record.code | record.data).items():
            if files.setdefault(file, digest) != digest:
                changed.append(file)
        if changed:
            raise InputError(
                f"{name} is a result of other sources than {source} has: {min(changed)} differs. "
                "Run every shard again."
            )


def _is_own(file: str) -> bool:
    return file.partition("/")[0] in OWN_FOLDERS


def _digests(
    project: Project, files: Iterable[Path], folders: Mapping[str, Path] | None = None
) -> dict[str, str]:
    """Of the user's files among these, but for the output in build/.

    Jobs may keep a file in different places, so it is listed under each name that they may share:
    its path from the root, from the folder of each flag, and in full if it is outside the project.
    """
    folders = folders or {}
    tools = (*map(Path, SYSTEM_FOLDERS), host.cache(), paths.PACKAGE, paths.FIRMWARE, paths.SIM)
    given_in_build = [folder for folder in folders.values() if project.build in folder.parents]
    digests: dict[str, str] = {}
    for file in (file.resolve() if ".." in file.parts else file for file in files):
        is_outside = not file.is_relative_to(project.root)
        is_tool = is_outside and any(map(file.is_relative_to, tools))
        is_built = file.is_relative_to(project.build)
        is_output = is_built and not any(map(file.is_relative_to, given_in_build))
        if is_tool or is_output or not file.is_file():
            continue
        names = [] if is_built else [os.path.relpath(file, project.root)]
        names += [str(file)] if is_outside else []
        real = file.resolve()
        names += [f"{os.path.relpath(real, at)} (from {flag})" for flag, at in folders.items()]
        with file.open("rb") as stream:
            digests |= dict.fromkeys(names, hashlib.file_digest(stream, "sha256").hexdigest())
    return digests
