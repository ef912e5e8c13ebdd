"""Boardless's tasks, and the two that only this checkout has."""

import subprocess
import sys
from pathlib import Path

from invoke import Context, Exit

from boardless import tools
from boardless.tasks import namespace as boardless_tasks
from boardless.tasks.chain import plain
from boardless.tools import apt

ROOT = Path(__file__).parent
namespace = boardless_tasks()


def _run(program: str, *arguments: str) -> None:
    print("+", program, *arguments[:4], flush=True)
    command = [str(Path(sys.executable).with_name(program)), *arguments]
    if status := subprocess.run(command, cwd=ROOT).returncode:
        raise Exit(code=status)


@plain()
def selftest(context: Context) -> None:
    """Lint, types and every test."""
    tools.compiler(), tools.cpp_library(), tools.renode(), tools.gdb(), tools.qemu()
    apt.require(apt.HOST_COMPILER)
    _run("ruff", "check")
    _run("ruff", "format", "--check")
    files = (*ROOT.glob("firmware/**/*.[ch]"), *ROOT.glob("firmware/**/*.cpp"))
    sources = (str(file.relative_to(ROOT)) for file in files)
    _run("clang-format", "--dry-run", "--Werror", *sources)
    _run("lint-imports")
    _run("mypy")
    _run("robocop", "check", "robot_tests")
    _run("pytest", "-q", "-n", "auto", "--dist", "worksteal")  # which keeps a file's tests together


@plain(
    only="Run only the benchmark of this name.",
    models="Check each model in this folder, and list its cycles, flash and RAM.",
)
def bench(context: Context, only: str = "", models: str = "") -> None:
    """The benchmarks."""
    chosen = ["models", str(Path(models).absolute())] if models else only.split()
    _run("python", "-m", "benchmarks", *chosen)


namespace.add_task(selftest)
namespace.add_task(bench)
