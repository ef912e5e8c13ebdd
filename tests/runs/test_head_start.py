"""A replay that has run beside its test gives the verdict of one that runs after it."""

import threading
import time
from contextlib import nullcontext
from itertools import islice

import psutil
import pytest
from running import are_gone

from boardless import Bench, FirmwareError
from boardless.emulators.pool import Pool
from boardless.runs.targets.emulated import EmulatedTarget

# 1 is answered rightly. 2 and 3 go wrong in the release build alone.
SOURCE = """\
#include "board.h"
#include "values.h"
int main(void)
{
    int32_t x[1];
    while (read_vector("x", x, 1)) {
#ifndef __SANITIZE_ADDRESS__
        if (x[0] == 2)
            x[0] = 20;
        if (x[0] == 3)
            __builtin_trap();
#endif
        if (x[0] == 4) {
            board_uart_print("key?\\n");
            x[0] = board_uart_get();
        }
        print_vector("y", x, 1);
    }
}
"""


@pytest.fixture(scope="module")
def firmware(write_c):
    return write_c(SOURCE)


@pytest.fixture
def boots(monkeypatch):
    """For each boot so far: whether it was in the test's own thread."""
    threads, start = [], EmulatedTarget.start

    def noting(self, boot):
        start(self, boot)
        threads.append(threading.current_thread() is threading.main_thread())

    monkeypatch.setattr(EmulatedTarget, "start", noting)
    return threads


def converse(bench, firmware, last, boots):
    """With two jobs, it lets the head start get through the first inputs."""
    with bench.boot(firmware=firmware) as chip:
        for x in (1, 1, last):
            chip.exchange([x])
        if last == 4:
            chip.write("A")
            assert chip.read("y") == [ord("A")]
        deadline = time.monotonic() + 120
        while bench.settings.jobs > 1 and all(boots) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.2 if bench.settings.jobs > 1 else 0)


@pytest.mark.parametrize(
    ("last", "failure"),
    [(1, None), (2, "changes from boot to boot"), (3, "but not in the release")],
)
def test_the_verdict_is_that_of_one_job(bench, engine, firmware, boots, last, failure):
    messages = []
    for jobs in (1, 2):
        boots.clear()
        with pytest.raises(FirmwareError, match=failure) if failure else nullcontext() as caught:
            converse(bench.using(emulator=engine, jobs=jobs), firmware, last, boots)
        messages.append(caught and str(caught.value))
        assert failure or sorted(boots) == [jobs == 1, True]
    assert messages[0] == messages[1]


def test_typed_input_is_replayed_on_a_new_boot(bench, firmware, boots):
    converse(bench.using(jobs=2), firmware, 4, boots)
    assert sorted(boots) == [False, True, True]


def test_a_head_start_past_the_time_limit_does_not_hide_a_late_release_build(bench, write_c, boots):
    late = write_c("""\
#include "board.h"
int main(void)
{
#ifndef __SANITIZE_ADDRESS__
    for (volatile int i = 0; i < 6000000; i++) {}
#endif
    board_uart_print("ready\\n");
    for (volatile int i = 0;; i++) {}
}
""")
    with (
        pytest.raises(FirmwareError, match="but not in the release build"),
        bench.using(jobs=2, time_limit=0.05).boot(firmware=late) as chip,
    ):
        chip.wait_for_line("ready", timeout=0.05)
        chip.console.allow(5)
        chip.console.longest_wait = 0.05
        for _ in range(6):
            chip.console.step()
        while all(boots):
            time.sleep(0.05)
        time.sleep(0.5)


def test_short_tests_take_two_boots_each_once_both_emulators_have_started(bench, firmware, boots):
    two = bench.using(jobs=2)
    converse(two, firmware, 1, boots)
    boots.clear()
    for _ in range(10):
        with two.boot(firmware=firmware) as chip:
            chip.exchange([1])
    assert sorted(boots) == [False] * 10 + [True] * 10


def test_closing_a_bench_ends_a_head_start_that_is_still_booting(course, firmware):
    before = set(psutil.Process().children())
    with Bench(course, pool=Pool(), jobs=2) as bench:
        chip = bench.boot(firmware=firmware)
        chip.exchange([1])
        started = set(psutil.Process().children()) - before
    assert len(started) == 2
    assert are_gone(started)


SLOW = """\
#include "values.h"
int main(void)
{
    int32_t x[1];
    while (read_vector("x", x, 1)) {
        for (volatile int i = 0; i < x[0]; i++) {
        }
        print_vector("y", x, 1);
    }
}
"""


@pytest.mark.parametrize(("count", "emulators"), [(30, 1), (100_000, 2)])
def test_a_second_emulator_starts_early_if_much_work_is_to_come(
    course, write_c, monkeypatch, count, emulators
):
    monkeypatch.setattr("boardless.project.settings.own_cores", lambda: 2)
    monkeypatch.setattr("boardless.project.settings.START_SECONDS", 100)
    with Bench(course, pool=Pool()) as bench, bench.boot(firmware=write_c(SLOW)) as chip:
        for row in islice(chip.counted([[2_000_000]] * count), 20):
            chip.exchange(row)
        assert bench.runner.pool.count("renode") == emulators
