"""`profile` on 30 million instructions of each kind, as a whole process from cold."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

TARGET = "target: 30 million instructions in under 10 s and 500 MB"

DENSE = """
const T weights[16 * 784] = {[0 ... 16 * 784 - 1] = (T)3.14};
T inputs[784];
SUM outputs[16];
__attribute__((noipa)) void dense(const T *w, const T *x, SUM *y) {
    for (int o = 0; o < 16; o++) {
        SUM sum = 0;
        for (int i = 0; i < 784; i++) sum += w[o * 784 + i] * x[i];
        y[o] = sum;
    }
}
int main(void) {
    for (int i = 0; i < 784; i++) inputs[i] = (T)(i * 0.37 + 1);
    for (int i = 0; i < CALLS; i++) dense(weights, inputs, outputs);
}
"""
MACS = 16 * 784
SMALL_CALLS = """
__attribute__((noipa)) int step(int x) { return (x ^ x >> 3) * 5 + (x >> 7); }
volatile int result;
int main(void) { for (int i = 0; i < 3000000; i++) result += step(i); }
"""
LONG_LOOP = """
int main(void) {
    for (int i = 0; i < 10000; i++)
        __asm__ volatile(".rept 600\\n add.w r0, r0, #1\\n add.w r0, r0, #1\\n add.w r0, r0, #1\\n"
                         "add.w r0, r0, #1\\n b.w 1f\\n .space 8\\n 1:\\n .endr" ::: "r0");
}
"""


def dense(element: str, total: str, calls: int) -> str:
    return f"typedef {element} T; typedef {total} SUM; enum {{ CALLS = {calls} }};{DENSE}"


WORKLOADS = {
    "dense layer, double": dense("double", "double", 21),
    "dense layer, float": dense("float", "float", 400),
    "dense layer, int8": dense("signed char", "int", 480),
    "a call every 10 instructions": SMALL_CALLS,
    "a loop that outgrows the flash cache": LONG_LOOP,
}


def main(arguments: list[str]) -> None:
    print(f"profile; {TARGET}, Python's and Renode's together")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, source in WORKLOADS.items():
            if all(word in title for word in arguments):
                (folder / "main.c").write_text(source)
                print(f"  {title:38}{_measure(folder)}", flush=True)


def _measure(folder: Path) -> str:
    program, flags = Path(sys.executable).with_name("boardless"), ["--firmware", "main.c"]
    subprocess.run([program, "build", *flags], cwd=folder, check=True, capture_output=True)
    peaks: dict[int, int] = {}
    start, cpu_before = time.perf_counter(), sum(os.times()[2:4])
    with subprocess.Popen([program, "profile", *flags], cwd=folder, stdout=subprocess.PIPE) as run:
        while run.poll() is None:
            _note_peaks(run.pid, peaks)
            time.sleep(0.02)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu_before
    if run.returncode:
        raise SystemExit("profile failed")
    profile = json.loads(next(folder.glob("build/*/profile.json")).read_text())
    line = (
        f"{profile['cost']['instructions'] / 1e6:5.1f} million {seconds:5.1f} s "
        f"({cpu:4.1f} s of CPU) {sum(peaks.values()) / 1024:4.0f} MB"
    )
    if layer := profile["functions"].get("dense"):
        cycles = layer["total"]["estimated_cycles"] - layer["total"]["estimated_wait_cycles"]
        line += f"  {cycles / layer['calls'] / MACS:5.1f} est. cycles a MAC without wait states"
    return line


def _note_peaks(pid: int, peaks: dict[int, int]) -> None:
    """The most memory, in KB, that the process and its Renode have each held."""
    with contextlib.suppress(OSError, psutil.NoSuchProcess):
        for each in (pid, *(child.pid for child in psutil.Process(pid).children())):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each}/status").read_text()):
                peaks[each] = int(found[1])
