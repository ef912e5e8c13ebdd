"""Times whole processes in turns, so that drift hits them alike."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path

from boardless.util import paths
from boardless.util.errors import ToolError

BOARDLESS = str(Path(sys.executable).with_name("boardless"))
Clock = Callable[[], float]


def seconds(command: Sequence[str], folder: Path, clock: Clock = time.perf_counter) -> float:
    began = clock()
    ran = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    if ran.returncode:
        said = (ran.stdout + ran.stderr).decode(errors="replace")
        raise ToolError(f"{' '.join(command)} failed:\n{said[-3000:]}")
    return clock() - began


def in_turns(
    commands: Mapping[str, Sequence[str]],
    folder: Path,
    rounds: int,
    clock: Clock = time.perf_counter,
) -> dict[str, float]:
    """The median of each."""
    times = [
        {name: seconds(each, folder, clock) for name, each in commands.items()}
        for _ in range(rounds)
    ]
    return {name: statistics.median(turn[name] for turn in times) for name in commands}


def copy_course(folder: Path, without: Container[int] = ()) -> Path:
    def left_out(_: str, names: list[str]) -> list[str]:
        return [name for name in names if name[:2].isdigit() and int(name[:2]) in without]

    for name in ("firmware", "reference", "robot_tests"):
        shutil.copytree(paths.SHIPPED / name, folder / name, ignore=left_out)
    return folder
