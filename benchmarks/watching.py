"""From a save to its verdict under `watch`, and its memory.

Arguments: how many saves, and a CubeIDE project's folder to use in place of lesson 5.
"""

import contextlib
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks import renode_test
from benchmarks.turns import BOARDLESS, copy_course, seconds
from benchmarks.verdicts import last_line
from boardless import Bench, Chip, InputError, ToolError
from boardless.emulators.base import Output

LESSON = "05_hidden_layer"
STOCK_PLATFORMS = {"stm32f4": "stm32f4", "stm32f7": "stm32f746"}
SUITE = """\
*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
It Prints
    Boot Firmware    cube
    Wait For Line    {line}
"""


def main(arguments: list[str]) -> None:
    saves = int(arguments[0]) if arguments else 100
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, flags, baseline = cube(folder, arguments[1]) if arguments[1:] else lesson(folder)
        theirs = []
        for number in range(1, 4):
            save(source, number)
            compiling = seconds([BOARDLESS, "build", *flags], folder)
            theirs.append(compiling + seconds(baseline, folder))
        ours, memory = watch(folder, source, saves)

    usual, before = statistics.median(ours), statistics.median(theirs)
    print(f"Save to verdict: {usual:.2f} s, at worst {max(ours):.2f} s")
    print(f"Compile and renode-test: {before:.2f} s, so {before / usual:.1f}x (target: 12x)")
    marks = (saves // 10 + 1, saves // 2 + 1, saves)
    print("Memory with Renode's:", ", ".join(f"{memory[n - 1]} MB after {n} saves" for n in marks))


def lesson(folder: Path) -> tuple[Path, list[str], list[str]]:
    """The file to edit, the flags that build it, and the baseline's command."""
    source = copy_course(folder) / "firmware/lessons" / LESSON / "main.c"
    text = source.read_text().replace(
        "    do {", '    board_uart_print("edit 000000\\n");\n    do {'
    )
    source.write_text(f'#include "board.h"\n{text}')
    seconds([BOARDLESS, "test", "--accept"], folder)
    with Bench(folder) as bench:
        return source, ["--lesson", LESSON], renode_test.command(folder, [last_line(bench, LESSON)])


def cube(folder: Path, project: str) -> tuple[Path, list[str], list[str]]:
    """The same for a copy of a project. Both sides wait for its first line."""
    copy = Path(shutil.copytree(project, folder / "cube", ignore=shutil.ignore_patterns(".git")))
    if not (source := min(copy.glob("**/Src/main.c*"), default=None)):
        raise InputError(f"{project} has no Src/main.c.")
    edit = r'\g<0> static const char *volatile edit = "edit 000000"; (void)edit;'
    source.write_text(
        re.sub(r"int main\s*\(\w*\)\s*\{", edit, source.read_text("latin-1")), "latin-1"
    )
    sent: list[Output] = []
    with Bench(folder) as bench:
        launch = replace(bench.launch(firmware=copy, variant="release"), on_output=sent.append)
        with contextlib.closing(Chip(launch)) as chip:
            line = chip.wait_for_pattern(r"[ -~]{4,}")[0]
    if not (platform := STOCK_PLATFORMS.get(launch.board.series)):
        raise InputError(f"Renode has no stock platform for the {launch.board.name}.")
    (folder / "robot_tests").mkdir()
    (folder / "robot_tests/cube.robot").write_text(SUITE.format(line=renode_test.escaped(line)))
    baseline = renode_test.command(folder, [(launch.image.path, line)], platform, sent[0].channel)
    return source, ["--firmware", str(copy)], baseline


def save(source: Path, number: int) -> None:
    """An edit that changes the image, and neither its values nor its budget."""
    source.write_bytes(re.sub(rb"edit \d{6}", b"edit %06d" % number, source.read_bytes()))


def watch(folder: Path, source: Path, saves: int) -> tuple[list[float], list[int]]:
    times, memory = [], []
    with subprocess.Popen(
        [BOARDLESS, "watch"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as run:

        def read_until(pattern: str) -> None:
            for line in run.stdout or ():
                if line.startswith("FAIL"):
                    break
                if re.search(pattern, line):
                    return
            raise ToolError("`watch` failed.")

        try:
            read_until("watching")
            for number in range(saves):
                began = time.perf_counter()
                save(source, 100 + number)
                read_until(r"passed, 0 failed")
                times.append(time.perf_counter() - began)
                read_until("watching")
                memory.append(resident_mb(run.pid))
        finally:
            run.terminate()
    return times, memory


def resident_mb(pid: int) -> int:
    process = psutil.Process(pid)
    return sum(int(each.memory_info().rss) for each in (process, *process.children())) >> 20
