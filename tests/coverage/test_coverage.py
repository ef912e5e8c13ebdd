import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import QEMU
from hypothesis import given
from hypothesis import strategies as st
from images import convert, prebuilt

from boardless import Bench, FirmwareError, InputError, tools
from boardless.coverage.figures import Coverage, FileCoverage, Function, Share, read_lcov
from boardless.coverage.html import html_pages
from boardless.coverage.sources import Sources, uncounted_lines
from boardless.emulators.qemu.executed import translated
from boardless.frontends.coverage_report import Measured
from boardless.hardware import thumb
from boardless.project.coverage_flags import parse_minimum
from boardless.project.project import Project
from boardless.util import paths

SOURCES = {
    "main.c": r"""#include <stdio.h>
#include "net.h"

static int classify(int x)
{
    switch (x) {
    case 0:
        return 10;
    case 1:
        x += 2;
        break;
    default:
        x = -x;
    }
    return x;
}

int main(void)
{
    float w[3] = {1, 2, 3};
    volatile int n = 3;
    float sum = 0;
    for (int i = 0; i < n; i++) {
        if (w[i] > 10)
            continue;
        sum += relu(w[i]);
    }
    while (n > 5)
        n--;
    printf("%d\n", twice((int)sum) + classify(n - 2));
    if (getchar() == 'c')
        printf("%d\n", clamp(200));
    return 0;
}
""",
    "net.h": """float relu(float x);
int clamp(int x);
static inline int twice(int x)
{
    return 2 * x;
}
""",
    "net.c": """#include "net.h"
float relu(float x)
{
    if (x < 0)
        x = 0;
    return x;
}

int clamp(int x)
{
    if (x > 127)
        return 127;
    return x;
}

int dropped(int x)
{
    return x - 1;
}
""",
    "unused.c": "int unused(int x)\n{\n    x *= 2;\n    return x + 1;\n}\n",
}
SUITE = """*** Settings ***
Library    boardless.Keywords

*** Test Cases ***
It Answers
    Boot Firmware
    Write To Uart    {}
    Wait For Line    {}
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("covered")
    for name in ("src", "robot_tests"):
        (folder / name).mkdir()
    for name, text in SOURCES.items():
        (folder / "src" / name).write_text(text)
    (folder / "boardless.toml").write_text('sources = ["src"]\n')
    (folder / "robot_tests/a.robot").write_text(SUITE.format("x", 15))
    (folder / "robot_tests/b.robot").write_text(SUITE.format("c", 127))
    return folder


def measured(home, typed, **settings):
    bench = Bench(home, coverage=True, **settings)
    with bench.boot() as chip:
        chip.write(typed)
        chip.finish()
    return bench.coverage()


@pytest.fixture(scope="module")
def by_gcov(home, tmp_path_factory):
    """The same program on this computer: each file's lines and functions, and whether they ran."""
    folder = tmp_path_factory.mktemp("gcov")
    sources = sorted((home / "src").glob("*.c"))
    subprocess.run(["gcc", "--coverage", *sources, "-o", "a"], cwd=folder, check=True)
    subprocess.run(["./a"], cwd=folder, input=b"x", check=True)
    command = ["gcov", "--json-format", "--stdout", *folder.glob("*.gcno")]
    listing = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    return {
        f"src/{Path(file['file']).name}": FileCoverage(
            {line["line_number"]: line["count"] > 0 for line in file["lines"]},
            {
                Function(f["start_line"], f["name"]): f["execution_count"] > 0
                for f in file["functions"]
            },
        )
        for report in listing.splitlines()
        for file in json.loads(report)["files"]
    }


def test_it_agrees_with_gcov(home, by_gcov, engine):
    """Also on a function and a whole file that the linker drops. A label has no code here."""
    expected = {name: FileCoverage(dict(f.lines), f.functions) for name, f in by_gcov.items()}
    for label in (7, 9, 12):
        del expected["src/main.c"].lines[label]
    coverage = measured(home, "x", emulator=engine)
    assert coverage.files == expected
    assert coverage.files["src/unused.c"].missed == [1, 3, 4]
    assert coverage.functions == (4, 7)


def test_an_earlier_boot_leaves_no_trace_in_the_next(home):
    assert 12 not in measured(home, "c").files["src/net.c"].missed
    assert 12 in measured(home, "x").files["src/net.c"].missed


def test_a_call_counts_and_a_stub_does_not(home, engine):
    bench = Bench(home, engine, coverage=True, stub=["relu=1.0"])
    with bench.boot() as chip:
        chip.write("x")
        chip.wait_for_line("9")
        assert chip.call("clamp", 3) == 3
    assert bench.coverage().files["src/net.c"].missed == [2, 4, 5, 6, 12, 16, 18]


def test_shards_merge_and_the_minimum_decides(home, cli):
    ran = cli("test", "--shard", "1/2", "--coverage-min", "99", cwd=home)
    assert ran.returncode == 0, ran.output
    assert cli("test", "--shard", "2/2", "--coverage", cwd=home).returncode == 0
    ran = cli("merge", cwd=home)
    assert ran.returncode == 1, ran.output
    assert "below the minimum of 99%" in ran.output
    assert "Never called: dropped, unused." in ran.output
    merged = read_lcov((home / "build/reports/lcov.info").read_text())
    assert merged.files["src/net.c"].missed == [5, 13, 16, 18]
    assert ">net.c<" in (home / "build/reports/coverage/index.html").read_text()

    (home / "build/reports/shard-2-of-2/coverage.json").unlink()
    ran = cli("merge", cwd=home)
    assert (ran.returncode, "shard-2-of-2 has no coverage" in ran.output) == (2, True)


def test_pytest_gathers_what_its_workers_ran(home, cli):
    (home / "test_it.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize(('typed', 'answer'), [('x', '15'), ('c', '127')])\n"
        "def test_it(boardless, typed, answer):\n"
        "    chip = boardless.boot()\n"
        "    chip.write(typed)\n"
        "    chip.wait_for_line(answer)\n"
    )
    options = ("--boardless-emulator=qemu", "--boardless-coverage-exclude=unused.c,main.c")
    ran = cli("-n1", *options, "--boardless-coverage-min=70", cwd=home, program="pytest")
    assert (ran.returncode, "2 passed" in ran.output) == (1, True), ran.output
    assert "8 of 12 lines ran, and 9 must" in ran.output


CPP = """#include <cstdio>
#include <vector>
namespace nn {
template <class T> T relu(T x) {
    return x < 0 ? 0 : x; }
struct Layer { int run(float x); };
int Layer::run(float x) {
    return relu(x); }
}
int main() {
    std::vector<int> v{3};
    auto never = [](int a) {
        return a + 1; };
    printf("%d\\n", v[0] > 5 ? never(1) : nn::relu(v[0]));
}
"""


def test_cpp_counts_without_its_library(tmp_path):
    (tmp_path / "main.cpp").write_text(CPP)
    bench = Bench(tmp_path, coverage=True)
    bench.boot(firmware=tmp_path / "main.cpp").wait_for_line("3")
    coverage = bench.coverage()
    assert (list(coverage.files), coverage.notes) == (["main.cpp"], [])
    assert coverage.files["main.cpp"].missed == [7, 8, 13]
    assert re.search(r"Never called: .*nn::relu<float>.*nn::Layer::run", str(coverage))


PREBUILT = """volatile int input = 5;
static inline int never(int x) {
    return printf("%d", x); }
__attribute__((noinline)) int limit(int x) {
    if (x > 9)
        x = input;
    return x; }
int dropped(int x) {
    return x - 1; }"""


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O0", "-gdwarf-4"), ("-Os", "-gdwarf-3")])
def test_a_prebuilt_image_from_another_machine(tmp_path, flags):
    body = 'uart_init(); if (limit(input) == 9)\nnever(1);\nputs("done");'
    elsewhere = f"-fdebug-prefix-map={tmp_path}=C:\\Users\\me\\app"
    dropping = ("-ffunction-sections", "-Wl,--gc-sections", "-include", "stdio.h")
    image = prebuilt(tmp_path, body, *flags, *dropping, elsewhere, top=PREBUILT)
    (tmp_path / "gone.c").write_text("int gone(void) { return 0; }")
    bench = Bench(tmp_path, coverage=True)
    bench.boot(firmware=image).wait_for_line("done")
    coverage = bench.coverage(exclude="prebuilt.*")
    file = coverage.files["main.c"]
    assert list(coverage.files) == ["main.c"]
    assert {each.name: has_run for each, has_run in file.functions.items()} == {
        "main": True, "limit": True, "never": False, "dropped": False
    }  # fmt: skip
    assert {2, 3, 8, 9, 12} <= set(file.missed) <= {2, 3, 6, 8, 9, 12}
    assert ("optimised" in str(coverage)) == (flags[0] != "-O0")
    assert "Not counted, as no image has any part of them: gone.c." in coverage.notes
    assert not file.lines.get(6)


def test_an_image_with_no_debug_information_is_refused(tmp_path):
    image = prebuilt(tmp_path, "")
    stripped = shutil.copy(image, tmp_path / "stripped.elf")
    subprocess.run([tools.binutil("strip"), "-g", stripped], check=True)
    for file in (stripped, convert(image, "ihex", "main.hex")):
        with pytest.raises(InputError, match="needs debug information"):
            Bench(tmp_path, coverage=True).boot(firmware=file)


@pytest.mark.parametrize(
    ("path", "include", "exclude", "counts"),
    [
        ("Core/Src/main.c", (), (), True),
        ("drivers/lis3dh.c", (), (), True),
        ("Drivers/STM32F4xx_HAL_Driver/Src/stm32f4xx_hal.c", (), (), False),
        ("Middlewares/ST/AI/a.c", (), (), False),
        ("Middlewares/ST/AI/a.c", ("ST/AI",), (), True),
        ("X-CUBE-AI/App/network.c", (), (), False),
        ("X-CUBE-AI/App/app_x-cube-ai.c", (), (), True),
        ("unity/unity.c", (), (), False),
        ("build/models/net.c", (), (), False),
        ("tests/test_a.c", (), ("tests/",), False),
        ("contests/a.c", (), ("tests",), True),
        ("src/test_a.c", (), ("test_*.c",), False),
        ("src/a.c", ("app",), (), False),
    ],
)
def test_whose_code_counts(tmp_path, path, include, exclude, counts):
    root = tmp_path / "third_party"
    (root / path).parent.mkdir(parents=True)
    (root / path).touch()
    sources = Sources(Project(root), root / "a.elf", include, exclude)
    assert sources.name(str(root / path)) == (path if counts else None)


def test_the_courses_library_counts_only_in_the_project_that_holds_it(tmp_path):
    library = str(paths.FIRMWARE / "nn/learning.c")
    names = [
        Sources(Project(root), root / "a.elf", (), ()).name(library)
        for root in (tmp_path, paths.SHIPPED)
    ]
    assert names == [None, "firmware/nn/learning.c"]


def test_lines_that_do_not_count(tmp_path):
    lines = ["a();", "} // end", "b(); // LCOV_EXCL_LINE", "} else {", "// LCOV_EXCL_START", "c();"]
    (tmp_path / "a.c").write_text("\r\n".join([*lines, "// LCOV_EXCL_STOP", "d();"]))
    assert uncounted_lines(tmp_path / "a.c") == {2, 3, 5, 6}


LINES = st.integers(1, 999)
FUNCTIONS = st.builds(Function, LINES, st.from_regex(r"[a-z_]\w{0,5}", fullmatch=True))
FILES = st.builds(
    FileCoverage, st.dictionaries(LINES, st.booleans()), st.dictionaries(FUNCTIONS, st.booleans())
)


@given(st.dictionaries(st.text("ab /:,.", min_size=1), FILES, max_size=3))
def test_lcov_is_read_as_it_was_written(files):
    assert read_lcov(Coverage(files).lcov()).files == files


def test_the_minimum_is_exact():
    coverage = Coverage({"a.c": FileCoverage({line: line > 0 for line in range(10_000)})})
    coverage.require(99.99)
    with pytest.raises(FirmwareError, match=re.escape("is 99.9%, below the minimum of 100%")):
        coverage.require(100)
    assert str(Share(0, 0)) == "-"
    assert parse_minimum(" 80% ") == 80
    for typed in ("0.8", "101", "-1", "nan", "most"):
        with pytest.raises(InputError, match="percentage"):
            parse_minimum(typed)


def test_the_table_names_a_long_folder_once():
    file = FileCoverage({1: True, 2: False, 5: False, 7: True, 9: False})
    names = ("/home/someone/projects/app/a/x.c", "/home/someone/projects/app/ab/x.c")
    _, first, *_, last = str(Coverage(dict.fromkeys(names, file))).splitlines()
    assert first.split() == ["a/x.c", "2/5", "40.0%", "-", "2-5,", "9"]
    assert last == "The files are in /home/someone/projects/app/."


def test_the_html_has_sources_from_anywhere_as_text(tmp_path):
    inside, outside = tmp_path / "my [app]/a é.c", tmp_path / "lib/b.c"
    for file in (inside, outside):
        file.parent.mkdir()
        file.write_bytes(b"int f; // <script>caf\xe9</script>\r\n")
    file = FileCoverage({1: True, 7: False}, {Function(1, "f"): True})  # the source has shrunk
    coverage = Coverage({"a é.c": file, str(outside): file, "C:/gone.c": file})
    pages = html_pages(coverage, inside.parent)
    assert "a é.c" in pages["index.html"].decode()
    assert sum(b"&lt;script&gt;caf" in page for page in pages.values()) == 2


def test_verify_of_one_function(home, cli):
    (home / "relu.py").write_text("def predict(x): return max(x, 0)")
    ran = cli(
        *("verify", "--firmware", "src/net.c", "--function", "relu", "--expect", "relu.py"),
        *QEMU,
        *("--coverage-min", "40", "--coverage-exclude", "*.h"),
        cwd=home,
    )
    assert ran.returncode == 0, ran.output
    assert re.search(r"total +4/10 +40.0% +1/3 ", ran.output), ran.output


def test_a_failed_run_has_its_report_with_the_projects_keys(tmp_path, cli):
    source = (
        "int main(void)\n{\n    volatile int n = 1;\n    if (n)\n        return 3;\n    n++;\n}\n"
    )
    (tmp_path / "main.c").write_text(source)
    (tmp_path / "left.c").write_text("void left(void) {}")
    (tmp_path / "out.txt").write_text("done")
    (tmp_path / "boardless.toml").write_text('sources = ["."]\ncoverage_exclude = ["left.c"]')
    ran = cli("verify", "--expect", "out.txt", "--coverage", *QEMU, cwd=tmp_path)
    assert (ran.returncode, "main returned 3" in ran.output) == (1, True), ran.output
    coverage = read_lcov((tmp_path / "build/reports/lcov.info").read_text())
    assert {name: file.missed for name, file in coverage.files.items()} == {"main.c": [6]}
    with pytest.raises(FirmwareError, match="below the minimum of 90%"):
        Measured(coverage).report(Project(tmp_path, coverage_min=90))


def test_the_report_says_when_the_release_build_took_over(tmp_path, monkeypatch):
    monkeypatch.setattr("boardless.runs.console.MOST_EXTRA_TIME", 0)
    loop = "for (int i = 0; i < 50000; i++) sum += i & 1;"
    source = f'#include <stdio.h>\nvolatile int sum;\nint main(void) {{ {loop} puts("done"); }}'
    (tmp_path / "main.c").write_text(source)
    bench = Bench(tmp_path, coverage=True, time_limit=0.04)
    bench.boot(firmware=tmp_path / "main.c").wait_for_line("done")
    assert "may have run more than this shows: the checks are too slow" in str(bench.coverage())


def test_qemus_log_with_and_without_a_disassembler():
    log = "IN: \n0x08000100:  f8df d034  ldr.w sp, [pc]\n0x08000104:  beef       bkpt #0xef\n\n"
    assert sorted(translated(log)) == [(0x08000100, 4), (0x08000104, 2)]
    log = f"IN: \n0x08000200:  \nOBJD-T: {'00bf' * 16}\nOBJD-T: 7047\n\n"
    assert translated(log) == [(0x08000200, 34)]


def test_it_blocks():
    code = bytes.fromhex("00bf acbf 0120 4ff00000 7047")  # nop; ite ge; mov; mov.w; bx lr
    assert list(thumb.it_blocks(code, 0x100)) == [0x102, 0x104, 0x106]
