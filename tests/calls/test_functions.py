"""`verify --function`, and the Robot keywords."""

import re

import numpy as np
import pytest
from images import FIRMWARE

from benchmarks.mutants import suite_failure
from boardless import FirmwareError, InputError
from boardless.build.programs import Program
from boardless.checks.functions.declared import declared_lengths

ROOT = FIRMWARE.parent.parent
KERNELS = """
#include <stdint.h>
typedef struct { float low, high; } range;
float dot(const float *a, const float *b, int n)
{ float sum = 0; while (n--) sum += *a++ * *b++; return sum; }
static void relu(int8_t *x, unsigned length) { while (length--) x[length] *= x[length] > 0; }
void lazy_copy(const int16_t *x, int16_t *y, int n) { while (--n) y[n] = x[n]; }
void eager_copy(const int16_t *x, int16_t *y, int n) { do y[n] = 0; while (n--); }
range widen(range r, float by) { return (range){r.low - by, r.high + by}; }
int64_t shifted(int32_t x, uint8_t y) { return (int64_t)x * (1ll << 50) + (y | 1); }
#ifdef __SANITIZE_ADDRESS__
int ticks_to_ms(int ticks) { return 4 * ticks; }
#else
int ticks_to_ms(int ticks) { return 5 * ticks; }
#endif
"""
REFERENCE = """
import numpy as np
def dot(u, v): return u @ v
def relu(x): return np.maximum(x, 0)
def lazy_copy(x): return x
eager_copy = lazy_copy
def widen(r, by): return {"low": r["low"] - by, "high": r["high"] + by}
def shifted(x, y): return x * 2**50 + y
def ticks_to_ms(ticks): return 4 * ticks
"""
DENSE = """
def random_input(rng):
    return {"w": rng.normal(size=(3, 4)), "x": rng.normal(size=4), "rows": 3, "columns": 4}
def dense(w, x):
    return {"y": w @ x, "return": (w @ x).argmax()}
"""


@pytest.fixture(scope="module")
def verify(calling, folder):
    (folder / "kernels.c").write_text(KERNELS)

    def run(function, reference=REFERENCE, firmware=folder / "kernels.c", **options):
        file = folder / f"reference{abs(hash(reference))}.py"
        file.write_text(reference)
        return calling.verify_function(function, file, firmware=firmware, **options)

    return run


@pytest.mark.parametrize("function", ["dot", "relu", "widen"])
def test_a_file_without_main_passes(verify, function):
    verdict = verify(function)
    assert verdict.inputs == 100 and "passed in the release build" in str(verdict)


@pytest.mark.parametrize(
    ("function", "reference", "message"),
    [
        ("dot", REFERENCE.replace("u @ v", "u @ v * 1.001"), "the result is wrong"),
        ("lazy_copy", REFERENCE, r"y\[0\] is wrong"),
        ("eager_copy", REFERENCE, "past the end of y"),
        ("widen", REFERENCE.replace("+ by", "- by"), "the result.high is wrong"),
        ("shifted", REFERENCE, "the result is wrong"),
    ],
    ids=range(5),
)
def test_a_wrong_function_fails(verify, function, reference, message):
    with pytest.raises(FirmwareError, match=rf"(?s){message}.*On random input \d+ .* --call"):
        verify(function, reference)


def test_files_of_inputs(verify, folder, elf):
    (folder / "pairs.csv").write_text("a,b\r\n1,2\r\n-5,7\r\n")
    adding = "def predict(a, b): return a + b"
    assert verify("add", adding, elf, inputs=folder / "pairs.csv").numbers == 2
    np.savez(folder / "named.npz", a=np.ones((3, 5)), b=np.ones((3, 5)))
    assert verify("dot", inputs=folder / "named.npz").numbers == 3
    np.save(folder / "x.npy", np.eye(4))
    assert (
        verify(
            "dense", DENSE.replace('"x": rng.normal(size=4), ', ""), elf, inputs=folder / "x.npy"
        ).inputs
        == 4
    )


def test_what_is_not_compared_is_said(verify, elf):
    verdict = verify("dense", DENSE.replace(', "return": (w @ x).argmax()', ""), elf)
    assert verdict.numbers == 300 and "the result, which" in str(verdict)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("def dense(w, x): return w @ x", r"size of w is not known.*random_input\(rng\)"),
        ("def other(): pass", r"no function dense\(\) or predict\(\)"),
        ("def dense(a): pass", "Name its parameters"),
        (DENSE.replace('"y": w @ x, ', ""), 'must return {"return": ..., "y": ...}'),
        (DENSE.replace('"y": w @ x', '"y": w @ x * float("nan")'), "gives NaN for y"),
    ],
    ids=range(5),
)
def test_an_unusable_reference_is_refused(verify, elf, reference, message):
    with pytest.raises(InputError, match=message):
        verify("dense", reference, elf)


def test_the_task(cli, folder, elf):
    (folder / "dense.py").write_text(DENSE)
    flags = ["--function", "dense", "--expect", "dense.py", "--stub", "sensor", "--run-to", "step"]
    ran = cli("verify", "--firmware", elf, *flags, cwd=folder)
    assert ran.returncode == 0 and "PASS  400 numbers on 100 inputs" in ran.output, ran.output
    ran = cli("verify", "--firmware", elf, "--expect", "dense.py", "--count", "5", cwd=folder)
    assert ran.returncode == 2 and "--count goes with" in ran.output, ran.output


SUITE = """\
*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
Calls
    Boot Firmware    main.elf    sensor=4
    Run To    step
    Function Should Match Reference    dense    dense.py    count=5
    Write Variable    gain    2
    VAR    @{y}    0    0
    ${best} =    Call Function    dense    [1, 2, 3, 4]    [0.5, 2]    ${y}    2    2
    Should Be True    ${best} == 1 and ${y} == [9, 19]
    ${text} =    Call Function    name_of    WALK
    ${level} =    Read Variable    last.level
    Should Be Equal    ${text} ${level}    walk -2
    Wait For Line    step 0: 8
"""


def test_the_hypothesis_example_of_the_docs(verify, folder, cli):
    example = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/calls.md").read_text())[-1]
    (folder / "test_relu.py").write_text(example)
    ran = cli("test_relu.py", program="pytest", cwd=folder)
    assert "1 passed" in ran.output, ran.output


def test_robot(calling, folder, elf):
    (folder / "dense.py").write_text(DENSE)
    (folder / "calls.robot").write_text(SUITE)
    assert suite_failure(calling, folder / "calls.robot") == ""


def test_robot_leaves_out_the_columns_that_the_flag_names(calling, verify, folder):
    (folder / "kernels.py").write_text(REFERENCE)
    (folder / "labelled.csv").write_text("x,label,y\n3,7,1\n-2,8,5\n")
    (folder / "columns.robot").write_text(f"""*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
Columns
    Boot Firmware    {folder}/kernels.c
    Function Should Match Reference    shifted    {folder}/kernels.py
    ...    inputs={folder}/labelled.csv
""")
    assert suite_failure(calling.using(drop_columns="label"), folder / "columns.robot") == ""


@pytest.mark.parametrize(
    ("source", "lengths"),
    [
        (
            "#define W 4u // wide\r\n#define N (W * 3)\nint f(float x[N + 1], int y[2][W])\n{}",
            (13, 2),
        ),
        ("int f(float x[static 8], float *y) { if (f(x[3], y[1])) {} }", (8, None)),
        ("int f(float *x, float y[]) { while (1 * f(x[3], y[1])) {} }", (None, None)),
        ("#ifndef N\n#define N 4\n#endif\nint f(float x[N], float y[M]) {}", (None, None)),
        ("#if A\n#define N 4\n#else\n#define N 5\n#endif\nint f(float x[N]) {}", (None, None)),
        ("#define N N\nint f(float x[N]) {} /* int f(float x[2]) {} */", (None, None)),
    ],
    ids=range(6),
)
def test_a_declared_length_is_taken_only_if_it_is_certain(tmp_path, source, lengths):
    (tmp_path / "net.h").write_text(source)
    (tmp_path / "main.c").write_text('#include "net.h"\nint main(void) { return f(0, 0); }')
    found = declared_lengths(Program("f", sources=(tmp_path / "main.c",)), "f", "")
    assert (found.get("x"), found.get("y")) == lengths


def test_a_name_like_that_of_a_time_does_not_excuse_the_release_build(verify):
    with pytest.raises(FirmwareError, match=r"not in the release build.*\n.*of ticks_to_ms"):
        verify("ticks_to_ms", count=3)
