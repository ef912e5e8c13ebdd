"""Each feature through each interface, as whole processes, on a small input and on a large one.

Arguments: a feature, by default all; then any files of your own, as in `networks FIRMWARE MODEL`
and `onnx MODEL`. `--rounds=3` gives medians, and `--cpu` the seconds of CPU, children included.
"""

import inspect
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import features
from benchmarks.features import Check
from benchmarks.turns import BOARDLESS, in_turns, seconds
from boardless.util.errors import InputError
from boardless.util.tables import Cell, plain_text, table

FEATURES: dict[str, Callable[..., Iterator[Check]]] = {
    "values": features.values,
    "sensors": features.sensors,
    "calls": features.calls,
    "networks": features.networks,
    "coverage": features.coverage,
    "onnx": features.onnx,
}
HEADINGS = ["feature", "size", "task, with its builds", "task", "Robot", "pytest", "Python"]
SUITE = """\
*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
Check
    {lines}
"""
PYTHON = """\
from boardless import Bench, Checker

def test(boardless):
    {lines}

if __name__ == "__main__":
    with Bench(coverage={coverage}) as bench:
        test(bench)
        if {coverage}:
            print(bench.coverage())
"""


def main(arguments: list[str]) -> None:
    flags = dict(each.partition("=")[::2] for each in arguments if each.startswith("--"))
    name, *files = [each for each in arguments if not each.startswith("--")] or [""]
    if name and name not in FEATURES:
        raise InputError(f"The features are: {', '.join(FEATURES)}.")
    if files and len(files) != len(inspect.signature(FEATURES[name]).parameters) - 1:
        raise InputError("Files go with these: networks FIRMWARE MODEL, and onnx MODEL.")
    clock = _cpu_seconds if "--cpu" in flags else time.perf_counter
    rows: list[list[Cell]] = []
    for feature in [name] if name else FEATURES:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            for check in FEATURES[feature](folder, *(Path(file).resolve() for file in files)):
                commands = _commands(check, folder)
                first = seconds(commands["task"], folder, clock)
                times = in_turns(commands, folder, int(flags.get("--rounds", 1)), clock)
                rows.append([feature, check.size, *(f"{s:.1f}" for s in (first, *times.values()))])
    print(plain_text(table(HEADINGS, rows, text_columns=range(2))))
    print("In seconds of CPU." if "--cpu" in flags else "In seconds.")


def _commands(check: Check, folder: Path) -> dict[str, list[str]]:
    """Writes the suite and the test that they run."""
    (folder / "robot_tests").mkdir(exist_ok=True)
    (folder / "robot_tests/check.robot").write_text(SUITE.format(lines="\n    ".join(check.robot)))
    (folder / "test_check.py").write_text(
        PYTHON.format(lines="\n    ".join(check.python), coverage=check.has_coverage)
    )
    commands = {
        "task": [BOARDLESS, *check.task],
        "Robot": [sys.executable, "-m", "robot", "robot_tests/check.robot"],
        "pytest": [sys.executable, "-m", "pytest", "test_check.py"],
        "Python": [sys.executable, "test_check.py"],
    }
    if check.has_coverage:
        commands["task"].append("--coverage")
        commands["Robot"] = [BOARDLESS, "test", "--coverage"]  # plain robot has no such flag
        commands["pytest"].append("--boardless-coverage")
    return commands


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
