"""Inputs that are spread over several boots give what one boot gives."""

import re
import signal
import time

import pytest
from running import are_gone, read_until, started

from boardless import Bench, FirmwareError
from boardless.networks import relay
from boardless.networks.costs import Inferences
from boardless.util import progress

COUNT = 60
# The stand-in calls expf four times in each inference.
HOOKED_EXPF = """\
#undef expf
float expf(float);
float hooked(float x) {{ static volatile int calls; {} return expf(x); }}
"""


@pytest.fixture(scope="module")
def bench(course):
    with Bench(course, board="stm32f407", time_limit=0.3) as bench:
        yield bench


@pytest.fixture
def run(bench, model, monkeypatch):
    """Gives the report or the failure, and how many inputs the first boot ran."""
    own, infer, start = [], Inferences.run, relay.Relay._start_helpers

    def counted(self, sample):
        own.append(sample)
        return infer(self, sample)

    def start_and_wait(self, seconds):
        start(self, 1)
        while self._legs_to_give and any(each.is_alive() for each in self._helpers):
            time.sleep(0.01)

    monkeypatch.setattr(progress, "SHORTEST_SAMPLE", 0)
    monkeypatch.setattr(Inferences, "run", counted)
    monkeypatch.setattr(relay.Relay, "_start_helpers", start_and_wait)

    def run(elf, jobs):
        own.clear()
        try:
            result = bench.using(jobs=jobs).verify(elf, model=model, count=COUNT, costs=False)
            return (str(result), result.real_outputs.tobytes()), len(own)
        except FirmwareError as error:
            return str(error), len(own)

    return run


@pytest.fixture
def hooked(build):
    return lambda code: build("-DVERSION=90", "-Dexpf=hooked", top=HOOKED_EXPF.format(code))


@pytest.mark.parametrize(("jobs", "own"), [(2, 32), (3, 22)])
def test_each_boot_takes_an_equal_part(run, cube, jobs, own):
    alone, count = run(cube, 1)
    assert count == COUNT
    assert run(cube, jobs) == (alone, own)


def test_a_network_that_remembers_runs_on_one_boot(run, hooked):
    elf = hooked("calls++;")
    report, count = run(elf, 2)
    assert ("PASS" in report[0], count) == (True, COUNT)


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("if (++calls > 4 * 50) return 1;", "On input 50"),  # which neither half would reach
        ("if (++calls > 4 * 50) *(volatile int *)0x30000000 = 1;", "0x30000000"),
        ("if (++calls > 4 * 10) *(volatile int *)0x30000000 = 1;", "0x30000000"),
    ],
)
def test_a_late_fault_is_found_as_on_one_boot(run, hooked, code, failure):
    elf = hooked(code)
    alone = run(elf, 1)
    assert failure in alone[0]
    assert run(elf, 2) == alone


def test_ctrl_c_ends_every_boot_without_a_traceback(hooked, model, tmp_path):
    elf = hooked("for (volatile int i = 0; i < 100000; i++) {}")
    flags = ("--firmware", elf, "--model", model, "--count", 20_000, "--jobs", 2)
    with started("verify", *flags, "--board", "stm32f407", cwd=tmp_path) as process:
        read_until(process, "of 20,000 inputs")
        family = process.children(recursive=True)
        assert len([each for each in family if re.search("dotnet|renode", each.name())]) == 2
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stdout.read()
        assert (process.wait(60), are_gone(family)) == (130, True)
