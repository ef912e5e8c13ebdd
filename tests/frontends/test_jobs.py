"""Suites in several processes give what they give in one."""

import json
import re
import signal
import time
from xml.etree import ElementTree

import pytest
from running import are_gone, read_until, started

from boardless import Bench
from boardless.frontends.schedule import Schedule, Timing
from boardless.frontends.suite_files import find_suites


def write(root, suites):
    for name, text in suites.items():
        file = root / "robot_tests" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text if "***" in text else f"*** Test Cases ***\nA\n    {text}\n")
    return root


def record_timings(root, seconds):
    project = Bench(root).workspace.project
    timings = {root / "robot_tests" / name: Timing(each) for name, each in seconds.items()}
    Schedule(project, Bench(root).settings, []).record(timings)


def junit(root):
    tree = ElementTree.parse(root / "build/reports/junit.xml")
    shown = ("name", "classname", "tests", "failures", "skipped", "message")
    return [(each.tag, *map(each.get, shown)) for each in tree.iter()]


SETTINGS = "*** Settings ***\n{}\n"
MARKS = "Evaluate    open('{}', 'w').write(str(os.getpid()))    modules=os"
WAITS = "Wait Until Keyword Succeeds    60s    0.05s    Evaluate    open('{}').close()"


def test_results_their_order_and_the_reports_are_those_of_one_job(cli, tmp_path):
    suites = {
        "02__first.robot": f"{MARKS.format('first')}\n    {WAITS.format('longest')}",
        "b/fails.robot": "Fail    wrong",
        "b/mistake.robot": "No Such Keyword",
        "c.robot": "Skip    not here",
        "d.robot": SETTINGS.format("Suite Teardown  Fail  late\n*** Test Cases ***\nA\n  Log  1"),
        "e.robot": f"{MARKS.format('longest')}\n    {WAITS.format('first')}\n    Fail    at last",
        "_off.robot": "Fail",
    }
    record_timings(write(tmp_path, suites), {"e.robot": 9, "d.robot": 8})

    def run(jobs):
        ran = cli("test", "--jobs", jobs, cwd=tmp_path)
        reports = tmp_path / "build/reports"
        files = sorted(file.name for file in reports.iterdir())
        summary = (reports / "summary.md").read_text()
        return ran.returncode, ran.output, summary, junit(tmp_path), files

    several = run(3)
    assert (tmp_path / "first").read_text() != (tmp_path / "longest").read_text()
    assert "1 passed, 4 failed, 1 skipped, 1 suite not run" in several[1]
    assert several == run(1)


def test_a_shard_records_what_its_helpers_read(cli, tmp_path):
    reads = f"Evaluate    open('gain.dat').close()\n    {MARKS.format('read')}"
    write(tmp_path, {"a.robot": WAITS.format("read"), "b.robot": reads})
    (tmp_path / "gain.dat").write_text("1")
    record_timings(tmp_path, {"b.robot": 9})
    assert cli("test", "--shard", "1/1", "--jobs", 2, cwd=tmp_path).returncode == 0
    record = json.loads((tmp_path / "build/reports/shard-1-of-1/shard.json").read_text())
    assert "gain.dat" in record["data"]


def test_a_helper_that_dies_is_no_pass(cli, tmp_path):
    dies = f"{MARKS.format('began')}\n    Evaluate    os._exit(0)    modules=os"
    write(tmp_path, {"a.robot": WAITS.format("began"), "b.robot": dies})
    record_timings(tmp_path, {"b.robot": 9})
    ran = cli("test", "--jobs", 2, cwd=tmp_path)
    assert (ran.returncode, "A parallel job stopped" in ran.output) == (2, True), ran.output


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_run(tmp_path, monkeypatch, ending):
    sleeps = f"{MARKS.format('began')}\n    Sleep    200"
    write(tmp_path, {"a.robot": WAITS.format("began"), "b.robot": "Sleep  200", "c.robot": sleeps})
    record_timings(tmp_path, {"c.robot": 9})
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with started("test", "--jobs", 2, cwd=tmp_path) as process:
        read_until(process, "PASS")
        family = process.children(recursive=True)
        assert len([each for each in family if re.search("dotnet|renode", each.name())]) == 2
        assert len(list(temporary.iterdir())) == 2
        time.sleep(0.2)
        process.send_signal(ending)
        process.wait(60)
        assert are_gone(family)
    deadline = time.monotonic() + (20 if ending == signal.SIGKILL else 0)
    while list(temporary.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("seconds", "other", "jobs", "processes"),
    [
        ([2, 2, 2, 2], {}, 0, 4),
        ([1, 1, 1, 0.2], {}, 0, 2),
        ([0.3, 0.3, 0.3, 0.3], {}, 0, 1),
        ([0.3, 0.3, 0.3, 0.3], {}, 3, 3),
        ([2, 2, 2, 2], {}, 1, 1),
        ([20, 1, 1, 1], {}, 0, 2),
        ([2] * 4, {"x.resource": SETTINGS.format("Library    Collections")}, 0, 4),
        ([2] * 4, {"x.resource": SETTINGS.format("Library    Process")}, 0, 1),
        ([2] * 4, {"x.resource": SETTINGS.format("Library    Process")}, 2, 2),
        ([2] * 4, {"x.resource": SETTINGS.format("Library    StringTools.py")}, 0, 1),
        ([2] * 4, {"x.resource": SETTINGS.format("Resource    ../x.resource")}, 0, 1),
        ([2] * 4, {"x.resource": "set_global variable    ${X}    1"}, 0, 1),
        ([2] * 4, {"x.resource": "VAR    ${X}    1    scope=GLOBAL"}, 0, 1),
        ([2] * 4, {"__init__.robot": SETTINGS.format("Suite Setup    Log    1")}, 2, 1),
    ],
)
def test_suites_are_spread_if_that_pays_and_they_share_nothing(
    tmp_path, monkeypatch, seconds, other, jobs, processes
):
    monkeypatch.setattr("boardless.project.settings.own_cores", lambda: 4)
    names = {f"{number}.robot": each for number, each in enumerate(seconds)}
    record_timings(write(tmp_path, dict.fromkeys(names, "No Operation") | other), names)
    bench = Bench(tmp_path, jobs=jobs)
    project = bench.workspace.project
    assert Schedule(project, bench.settings, find_suites(project)).processes() == processes
