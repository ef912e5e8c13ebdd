"""What Robot and pytest both do around a test, and the exit status that follows."""

import pytest
from conftest import QEMU, copy_course

PYTEST_TESTS = """
def test_nothing_compared(boardless):
    boardless.boot(lesson=1).finish()

def test_boot_then_profile(boardless):
    chip = boardless.boot(lesson=3)
    assert boardless.profile(lesson=1).cost.cycles > 0
    assert chip.exchange(2)["prediction"][1] == 190

def test_many_chips(boardless):
    for sadness in range(6):
        chip = boardless.using(emulator="qemu").boot(lesson=3)
        assert chip.exchange(sadness)["prediction"][1] == 95 * sadness
"""
MISSING = "Boot Firmware    missing.c"
WRONG = "    Boot Lesson    1\n    Wait For Line    never printed"
SUITES = {
    "test set-up": (2, "", f"    [Setup]    {MISSING}\n    No Operation"),
    "test teardown": (2, "", f"    No Operation\n    [Teardown]    {MISSING}"),
    "suite set-up": (2, f"Suite Setup    {MISSING}", "    No Operation"),
    "suite teardown": (2, f"Suite Teardown    {MISSING}", "    No Operation"),
    "unknown keyword": (2, "", "    Boot Lessen    1"),
    "caught error": (1, "", f"    Run Keyword And Expect Error    *    {MISSING}\n{WRONG}"),
    "look-alike message": (1, "", "    Fail    InputError: the firmware said so"),
}


def test_pytest_requires_a_comparison_and_allows_several_chips(cli, tmp_path):
    project = copy_course(tmp_path)
    (project / "test_chip.py").write_text(PYTEST_TESTS)
    ran = cli(cwd=project, program="pytest")
    assert "1 failed, 2 passed" in ran.output
    assert "The firmware was booted, and nothing was compared." in ran.output


@pytest.mark.parametrize("name", SUITES)
def test_the_exit_status_follows_the_errors_type(cli, project, name):
    status, settings, steps = SUITES[name]
    (project / "robot_tests/01_single_input.robot").write_text(
        f"*** Settings ***\nLibrary    boardless.Keywords\n{settings}\n\n"
        f"*** Test Cases ***\nIt Fails\n{steps}\n"
    )
    ran = cli("test", "--lesson", 1, *QEMU, cwd=project)
    assert (ran.returncode, "0 passed, 1 failed" in ran.output) == (status, True), ran.output
