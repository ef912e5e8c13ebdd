"""./invoke, in a checkout whose pip is a stand-in."""

import shutil
import subprocess
import sys

import pytest
from conftest import QEMU, ROOT

from boardless.frontends.starting import start_project

PYTHON = f"""#!/bin/sh
case "$*" in
*"pip install"*)
    echo 'Collecting numpy>=1.26 (from boardless==0.1.0)'
    echo 'Collecting mdurl~=0.1 (from rich->boardless==0.1.0)'
    echo 'Collecting capstone<6,>=5'  # Debian 12's pip does not say who asked
    echo 'ERROR: or a warning' >&2
    echo 'Installing collected packages: numpy, mdurl'
    exit $PIP_STATUS ;;
*"pip --version") ;;
*) exec {sys.executable} "$@" ;;
esac
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    start_project(folder)
    for name in ("invoke", "pyproject.toml", "tasks.py"):
        shutil.copy(ROOT / name, folder)
    python = folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(PYTHON)
    python.chmod(0o755)
    return folder


def run(*command, cwd, pip_status=0):
    command = ["env", f"PIP_STATUS={pip_status}", *command]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_pips_own_text_is_shown_only_if_it_fails(checkout):
    failed = run("./invoke", "--version", cwd=checkout, pip_status=1)
    assert (failed.returncode, "ERROR: or a warning" in failed.stderr) == (2, True)
    first, second = (run("./invoke", "--version", cwd=checkout) for _ in range(2))
    assert first.stderr.splitlines()[1:] == [
        "  fetching numpy",
        "  fetching capstone",
        "  unpacking",
    ]
    assert (first.returncode, second.returncode, second.stderr) == (0, 0, "")


def test_outside_any_project_it_runs_its_own_and_paths_start_here(checkout, tmp_path):
    (tmp_path / "tasks.py").write_text("raise SystemExit('not these tasks')")
    (tmp_path / "link").symlink_to(checkout / "invoke")
    ran = run("./link", "build", cwd=tmp_path)
    assert (ran.returncode, f"so {checkout} is used" in ran.stderr) == (0, True), ran.stderr
    assert (checkout / "build/01_network").is_dir()

    (tmp_path / "null.c").write_text("int main(void) { *(volatile int *)0 = 1; }")
    ran = run("./link", "sim", "--firmware", "null.c", *QEMU, cwd=tmp_path)
    assert (ran.returncode, "./link debug --firmware null.c" in ran.stderr) == (1, True), ran.stderr


def test_in_another_project_it_runs_that_one(checkout, tmp_path):
    ran = run("a checkout/invoke", "init", "mine", cwd=tmp_path)
    assert f"run: '{checkout}/invoke' build sim test" in ran.stdout
    assert run("../../a checkout/invoke", "build", cwd=tmp_path / "mine/firmware").returncode == 0
    assert [(top / "build").is_dir() for top in (tmp_path / "mine", checkout)] == [True, False]


def test_help_lists_the_tasks_and_no_option_that_they_ignore(checkout):
    shown = run("./invoke", "--help", cwd=checkout).stdout
    assert ("selftest" in shown, "--dry" in shown) == (True, False)
    assert run("./invoke", "--help", "no_such_task", cwd=checkout).returncode == 2


def test_a_dry_run_is_refused_and_not_run_for_real(checkout):
    refused = run("./invoke", "--dry", "init", "demo", cwd=checkout)
    assert (refused.returncode, (checkout / "demo").exists()) == (2, False)
