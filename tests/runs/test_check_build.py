"""The check build is larger and slower, and the release build judges what fits and is in time."""

import re

import pytest

from boardless import Bench, FirmwareError, InputError

HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
TRAINING = """float w[64], x[64];
__attribute__((noipa)) void step(float *v, const float *by, int n) {
    for (int i = 0; i < n; i++) v[i] += by[i] + 1; }
int main(void) { for (int i = 0; i < %d; i++) step(w, x, 64);
    step(w, x, %d); printf("%%d\\n", (int)w[0]); }"""


@pytest.fixture
def verify(bench, write_c):
    def verify(source, expected, **settings):
        file = write_c(HEADERS + source)
        file.with_name("expected.txt").write_text(expected)
        return bench.using(**settings).verify(firmware=file, expect=file.with_name("expected.txt"))

    return verify


def test_thousands_of_small_blocks(verify, engine):
    source = """int main(void) { int sum = 0; puts("start");
        for (int i = 0; i < 7000; i++) { int *volatile p = malloc(8); *p = 1; sum += *p; }
        printf("%d\\n", sum); }"""
    verdict = verify(source, "start\n7000", emulator=engine)
    assert ("release build took over" in str(verdict)) == (engine == "qemu")


def test_a_program_that_fills_the_chip(verify, engine):
    source = """volatile char a[121000]; const volatile char __attribute__((section(".text.b")))
    b[980000] = {3}; int main(void) { a[120999] = b[0]; printf("%.1f %d\\n", a[120999] / 2.0,
    !*(void *volatile *)&(void *){malloc(8000)}); }"""
    verdict = verify(source, "1.5 1", emulator=engine)
    assert ("QEMU has no room for the checks" in str(verdict)) == (engine == "qemu")


def test_qemu_lists_the_constants_that_it_cannot_cover(verify):
    source = 'const char a[99000] = {4}; int main(void) { printf("%d\\n", a[rand() < 0]); }'
    assert "past the end of a constant" in str(verify(source, "4", emulator="qemu"))


def test_a_long_loop_near_the_limit_is_checked_to_its_end(verify, engine):
    steps = 7500  # 0.2 s on the chip
    assert not verify(TRAINING % (steps, 64), "7501", emulator=engine, time_limit=0.25).unchecked
    with pytest.raises(FirmwareError, match="ut-of-bounds read"):
        verify(TRAINING % (steps, 65), "7501", emulator=engine, time_limit=0.25)
    with pytest.raises(FirmwareError, match=r"After 0\.1 s: still running"):
        verify(TRAINING % (steps, 64), "7501", emulator=engine, time_limit=0.1)


def test_the_release_build_takes_over_from_checks_that_are_too_slow(verify, monkeypatch):
    monkeypatch.setattr("boardless.runs.console.MOST_EXTRA_TIME", 1)
    assert "too slow" in str(verify(TRAINING % (7500, 64), "7501", time_limit=0.25))


def test_it_takes_over_sooner_after_a_value_that_was_made_up(verify):
    source = """int main(void) {
    #ifdef __SANITIZE_ADDRESS__
        for (volatile int i = 0; i < 100000; i++) {}
    #endif
        printf("%%d\\n", %s); }"""
    assert not verify(source % "0", "0", time_limit=0.01).unchecked
    source = source.replace("void) {", "void) { int can = *(volatile int *)0x40006404;")
    assert "too slow" in str(verify(source % "can", "0", time_limit=0.01))


def test_sim_finds_a_stack_that_only_the_check_build_has_room_for(cli, write_c):
    source = 'int main(void) { volatile char a[150000]; a[0] = 1; printf("%d\\n", a[0]); }'
    ran = cli("sim", "--firmware", write_c(HEADERS + source))
    assert (ran.returncode, "stack overflow" in ran.output) == (1, True), ran.output


def test_the_verdict_lists_the_suppressions_that_were_used(tmp_path):
    (tmp_path / "boardless.toml").write_text('suppress = ["shift:vendor/*.c", "division:main"]')
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/scale.c").write_text("int scale(int x, int by) { return x >> by; }")
    (tmp_path / "main.c").write_text(
        HEADERS + "int scale(int, int); volatile int big = 2147483647;\n"
        "int main(void) { int s = 0; for (int i = 0; i < 50000; i++) s += scale(5, 32);\n"
        'big++; printf("%d\\n", s); }'
    )
    (tmp_path / "expected.txt").write_text("0")
    files = {"firmware": tmp_path, "expect": tmp_path / "expected.txt"}
    with pytest.raises(FirmwareError, match=r"igned overflow.*main\.c:6"):
        Bench(tmp_path).verify(**files)
    verdict = str(Bench(tmp_path).using(suppress=["signed-overflow:main.c:6"]).verify(**files))
    assert re.findall(r"Suppressed (\S+):", verdict) == [
        "shift:vendor/*.c",
        "signed-overflow:main.c:6",
    ]


@pytest.mark.parametrize("text", ["shift", "shift:", "everything:main.c"])
def test_a_suppression_needs_a_kind_and_a_place(bench, text):
    with pytest.raises(InputError, match="KIND:PLACE"):
        bench.using(suppress=[text])
