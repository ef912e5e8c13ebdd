"""Installing Boardless, starting a project, and testing one from pytest and in CI."""

import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from conftest import QEMU, ROOT, copy_course, keep_lessons

from boardless import Bench, FirmwareError, InputError
from boardless.frontends.starting import start_project


def run(*command, cwd=None):
    left_out = ("PYTEST", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    ran = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_a_new_environment_outside_the_checkout(tmp_path):
    pip, boardless = tmp_path / "env/bin/pip", tmp_path / "env/bin/boardless"

    def requirement_of_a_new_project(name):
        run(boardless, "init", name, cwd=tmp_path)
        said = run(boardless, "build", "sim", "test", cwd=tmp_path / name)
        assert said.endswith("1 passed, 0 failed\n")
        return (tmp_path / name / "requirements.txt").read_text().strip()

    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(pip, "install", "--no-compile", wheel)
    copy = tmp_path / "from_wheel" / requirement_of_a_new_project("from_wheel")
    assert copy.read_bytes() == wheel.read_bytes()
    (shipped,) = tmp_path.glob("env/lib/*/site-packages/boardless/shipped")
    for name in ("firmware", "sim", "reference", "robot_tests", "docs/lessons"):
        run("diff", "--recursive", "--exclude=__pycache__", ROOT / name, shipped / name)
    run(boardless, "init", "--course", "course", cwd=tmp_path)
    # It needs the most of what a wheel ships: a chip, a sensor and the model's kernels.
    said = run(boardless, "test", "--lesson=17", cwd=tmp_path / "course")
    assert said.endswith("4 passed, 0 failed\n")

    url = f"git+{ROOT.as_uri()}"
    run(pip, "install", "--no-compile", "--force-reinstall", "--no-deps", url)
    requirement = requirement_of_a_new_project("from_git")
    assert re.fullmatch(rf"boardless @ {re.escape(url)}@[0-9a-f]{{40}}", requirement)


def test_init_overwrites_nothing(cli, tmp_path):
    for name in ("requirements.txt", "reference"):
        (tmp_path / name).write_text("mine")
    ran = cli("init", tmp_path)
    assert (ran.returncode, "reference" in ran.output) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine", "mine"]


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_init_adds_to_a_gitignore_and_to_requirements(tmp_path, end):
    ignored, required = b"# caf\xe9" + end + b"/build/" + end + b"*.o", b"numpy # boardless" + end
    (tmp_path / ".gitignore").write_bytes(ignored)
    (tmp_path / "requirements.txt").write_bytes(required)
    assert "added to its .gitignore and requirements.txt" in start_project(tmp_path)
    ours = [b"", b"__pycache__/", b"/log.html", b"/report.html", b"/output.xml", b""]
    assert (tmp_path / ".gitignore").read_bytes() == ignored + end.join(ours)
    after = (tmp_path / "requirements.txt").read_bytes()
    assert re.fullmatch(required + rb"[^\r\n]*boardless[^\r\n]*" + end, after)


@pytest.mark.parametrize(
    ("line", "names_it"),
    [
        ("Boardless[keras] @ git+https://example.com/a", True),
        ("./wheels/boardless-0.1.0-py3-none-any.whl", True),
        ("git+https://example.com/boardless.git@v1", True),
        ("-e ../boardless/", True),
        ("boardless-extras==1", False),
        ("-e ../boardless/other", False),
    ],
)
def test_init_keeps_the_boardless_that_is_already_required(tmp_path, line, names_it):
    (tmp_path / "requirements.txt").write_text(f"numpy\n{line}\n")
    start_project(tmp_path)
    assert (tmp_path / "requirements.txt").read_text().count("\n") == (2 if names_it else 3)


def test_init_does_not_damage_a_file_in_utf_16(tmp_path):
    (tmp_path / "requirements.txt").write_text("numpy\n", "utf-16")
    with pytest.raises(InputError, match=r"(?s)Nothing was written.*requirements\.txt"):
        start_project(tmp_path)


def test_the_lessons_pages_hold_in_the_new_project(tmp_path):
    start_project(tmp_path, course=True)
    for page in tmp_path.glob("docs/lessons/*.md"):
        text = page.read_text()
        assert "./invoke" not in text
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_exercises_turn_green_one_lesson_at_a_time(cli, tmp_path):
    assert cli("init", "--exercises", tmp_path).returncode == 0
    sentence = r"^Write single_in_single_out_nn next, at simple_neural_networks\.c:\d+; [\w ]+\.$"
    for emulator in ("renode", "qemu"):
        with pytest.raises(FirmwareError, match=sentence):
            Bench(tmp_path, emulator).boot(lesson=1).finish()

    library = tmp_path / "firmware/nn/simple_neural_networks.c"
    library.write_text(
        re.sub(r"assert\(.*", "return weight * input;", library.read_text(), count=1)
    )
    passed = re.findall(r"PASS  (\d+)", cli("test", cwd=tmp_path).output)
    assert [number for number in passed if number <= "10"] == ["01"]

    shutil.copytree(ROOT / "firmware/nn", tmp_path / "firmware/nn", dirs_exist_ok=True)
    assert cli("test", cwd=tmp_path).returncode == 0


USERS_TESTS = """
import pytest

@pytest.mark.parametrize("sadness", range(6))
def test_right(boardless, sadness):
    assert boardless.boot(lesson=3).exchange(sadness)["prediction"][1] == 95 * sadness

def test_late_fault(boardless):
    boardless.boot(firmware="late.c").wait_for_line("ok")

def test_no_rng(boardless):
    assert boardless.boot(lesson=11).read("draws").any()
"""


@pytest.mark.parametrize(
    ("emulator", "totals"),
    [("renode", "1 failed, 7 passed"), ("qemu", "1 failed, 6 passed, 1 skipped")],
)
def test_the_fixture_under_xdist(cli, tmp_path, emulator, totals):
    project = copy_course(tmp_path)
    (project / "late.c").write_text(
        '#include <stdio.h>\nint main() { puts("ok"); *(volatile int *)0 = 1; }'
    )
    (project / "test_chip.py").write_text(USERS_TESTS)
    ran = cli("-n3", f"--boardless-emulator={emulator}", cwd=project, program="pytest")
    assert totals in ran.output
    assert re.search(
        r"(?s)null pointer.*late.c:2.*To debug: boardless debug --firmware late.c", ran.output
    )


def test_the_plugin_costs_nothing_when_unused(cli, tmp_path):
    test = "import sys\ndef test():\n"
    test += "    assert not {'numpy', 'robot', 'boardless.bench'} & set(sys.modules)\n"
    (tmp_path / "test_plain.py").write_text(
        test + "    assert 'boardless.pytest_plugin' in sys.modules\n"
    )
    assert cli(cwd=tmp_path, program="pytest").returncode == 0


def test_the_suites_under_pabot(cli, project):
    path = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}  # noqa: PTH120
    suites = sorted(project.glob("robot_tests/0[1-4]*"))
    ran = cli(
        "--no-pabotlib",
        "--processes",
        4,
        *(s.name for s in suites),
        cwd=suites[0].parent,
        program="pabot",
        env=path,
    )
    assert (ran.returncode, "8 tests, " in ran.output) == (0, True), ran.output


def test_shards_merge_into_one_report_and_none_may_be_missing(cli, project):
    keep_lessons(project, *range(1, 6))
    source = project / "firmware/lessons/04_weight_matrix/main.c"
    source.write_text(source.read_text().replace("0.45", "0.455"))
    shards = [("test", "--shard", f"{n}/3", *QEMU) for n in (1, 2, 3)]
    assert [cli(*shard, cwd=project).returncode for shard in shards[:2]] == [1, 0]
    ran = cli("merge", cwd=project)
    assert (ran.returncode, "each shard of one run once" in ran.output) == (2, True)

    assert cli(*shards[2], cwd=project).returncode == 0
    assert cli("merge", cwd=project).returncode == 1
    junit = ElementTree.parse(project / "build/reports/junit.xml").getroot()
    suites = len(list(project.glob("robot_tests/*.robot")))
    assert (len(junit.findall("testsuite")), junit.get("failures")) == (suites, "1")
    assert "prediction[2] is wrong" in (project / "build/reports/summary.md").read_text()


def test_a_folder_with_no_project_is_told_a_command_that_starts_one(cli, tmp_path):
    refused = cli("build", cwd=tmp_path)
    advice = re.search(r"`boardless (init.*)`", refused.output)[1]
    assert (refused.returncode, cli(*advice.split(), cwd=tmp_path).returncode) == (2, 0)
    assert cli("build", cwd=tmp_path).returncode == 0


def test_a_shard_with_no_suites_passes(cli, tmp_path):
    cli("init", tmp_path)
    for shard in ("1/2", "2/2"):
        assert cli("test", "--shard", shard, *QEMU, cwd=tmp_path).returncode == 0
    assert cli("merge", cwd=tmp_path).output.endswith("1 passed, 0 failed\n")


def test_pytest_names_a_wrong_setting_without_our_source(cli, tmp_path):
    (tmp_path / "test_it.py").write_text("def test_it(boardless):\n    pass\n")
    ran = cli("--boardless-board=nope", cwd=tmp_path, program="pytest")
    assert (ran.returncode, "There is no board 'nope'" in ran.output) == (1, True)
    assert "board.py" not in ran.output
