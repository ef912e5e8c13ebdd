"""The commands, as users type them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import QEMU, ROOT, keep_lessons

from boardless import Bench

SUITE = "*** Settings ***\nLibrary    boardless.Keywords\n{settings}\n*** Test Cases ***\n{tests}"


def write_suite(project, tests, settings=""):
    keep_lessons(project, 1, 3, 4)
    for suite in project.glob("robot_tests/*.robot"):
        suite.unlink()
    for lesson in project.glob("firmware/lessons/*"):
        (project / f"robot_tests/{lesson.name}.robot").write_text("*** Comments ***\n")
    (project / "robot_tests/own.robot").write_text(SUITE.format(settings=settings, tests=tests))


def test_the_whole_course_passes_on_both_engines(cli, course):
    ran = cli("build", "sim", "test", "--emulator", "both")
    assert ran.returncode == 0, ran.output
    lessons = len(list(course.glob("firmware/lessons/*")))
    junit = ElementTree.parse(course / "build/reports/junit.xml").getroot()
    assert (len(junit.findall("testsuite")), junit.get("failures")) == (lessons, "0")
    # QEMU has no RNG and no devices.
    assert set(re.findall(r"SKIP  (\d+)", ran.output)) == {"11", "17"}
    assert (course / "build/reports/report.html").is_file()
    assert b"all yhat" in (course / "build/10_forward_propagation/uart.log").read_bytes()


def test_a_flag_holds_for_the_whole_chain_under_plain_invoke(cli, project):
    (project / "tasks.py").write_text((ROOT / "tasks.py").read_text())
    ran = cli("build", "sim", "test", "--lesson", "hidden-layer", cwd=project, program="invoke")
    assert ran.returncode == 0, ran.output
    assert set(re.findall(r"\b(\d\d)[_ ][a-zA-Z]", ran.output)) == {"05"}
    assert "515.6565" in ran.output


def test_a_stale_image_is_rebuilt_and_its_failure_can_be_debugged(cli, project):
    source = project / "firmware/lessons/04_weight_matrix/main.c"
    assert cli("build", "--lesson", 4, cwd=project).returncode == 0
    source.write_text(source.read_text().replace("0.45", "0.455"))
    ran = cli("test", "--lesson", 4, cwd=project)
    assert ran.returncode == 1
    assert "prediction[2] is wrong: expected 123.15, actual 123.585" in ran.output

    _, *arguments = shlex.split(re.search("To debug: (.*)", ran.output)[1])
    assert "= 123.58" in cli(*arguments, cwd=project, input="print prediction[2]\n").output


def test_the_suites_run_under_plain_robot_from_any_folder(cli, course, tmp_path):
    suite = course / "robot_tests/05_hidden_layer.robot"
    ran = cli("--variable", "EMULATOR:qemu", suite, cwd=tmp_path, program="robot")
    assert ran.returncode == 0, ran.output
    assert "check build on qemu" in (tmp_path / "output.xml").read_text()


def test_a_test_cannot_pass_by_checking_nothing_or_by_ending_early(cli, project):
    (project / "late.c").write_text(
        '#include <stdio.h>\nint main() { puts("ok"); *(volatile int *)0 = 1; }'
    )
    tests = "Idle\n    Boot Lesson    1\n"
    tests += "Unread\n    Boot Lesson    3\n    Firmware Should Finish\n"
    (project / "ref.py").write_text(
        "def expected(): return {'prediction': [-18, 85.5, 180.9]}\n"
        "def predict(x): return [0.5] * 3"
    )
    tests += "Unasked\n    Boot Lesson    3\n    Use Reference    ref.py\n"
    tests += "    Values Should Match Reference\n"
    tests += "Late\n    Boot Firmware    late.c\n    Wait For Line    ok\n"
    tests += (
        "Wrong\n    Boot Lesson    3\n    Values Should Be    prediction    -18    85.5    181\n"
    )
    write_suite(project, tests)
    ran = cli("test", cwd=project)
    assert (ran.returncode, "\n0 passed, 5 failed" in ran.output) == (1, True)
    assert "On random input 1" in ran.output
    for said in ("nothing was compared", "An extra value", "null pointer", "expected 181, actual"):
        assert said in ran.output


def test_a_late_fault_fails_a_suite_that_boots_in_its_setup(cli, project):
    (project / "late.c").write_text(
        '#include <stdio.h>\nint main() { puts("ok"); *(volatile int *)0 = 1; }'
    )
    write_suite(
        project, "Late\n    Wait For Line    ok\n", "Suite Setup    Boot Firmware    late.c"
    )
    ran = cli("test", cwd=project)
    assert (ran.returncode, "null pointer" in ran.output) == (1, True), ran.output
    assert 'failures="1"' in (project / "build/reports/junit.xml").read_text()
    assert cli("robot_tests/own.robot", cwd=project, program="robot").returncode == 1


def test_the_keywords_that_renode_test_users_look_for(cli, project):
    (project / "twice.c").write_text(
        '#include <stdio.h>\nint main() { int n; printf("Number: ");\n'
        'while (scanf("%d", &n) == 1) printf("twice is %d\\n", 2 * n); }'
    )
    steps = [
        "Boot Firmware    twice.c",
        "Wait For Line    Number:",
        "Write Line To Uart    21",
        r"${found} =    Wait For Pattern    twice is (\\d+)",
        "Should Be Equal    ${found}[1]    42",
        "${word} =    Execute Monitor Command    sysbus ReadDoubleWord 0x40004408",
        "Should Be Equal As Integers    ${word}    139",
        "Boot Lesson    4",
        "${reply} =    Exchange Arrays    weather=[1, 0, 0]",
        "Should Be Equal As Numbers    ${reply}[prediction][0]    -2",
    ]
    write_suite(project, "Talk\n" + "".join(f"    {step}\n" for step in steps))
    ran = cli("test", cwd=project)
    assert ran.returncode == 0, ran.output


def test_sim_passes_input_on_and_keeps_control_characters_as_text(cli, write_c, engine):
    source = write_c(
        '#include <stdio.h>\nint main() { int n; scanf("%d", &n);'
        'printf("\\x1b[2J%d\\n\\r", n + 1); }'
    )
    ran = cli("sim", "--firmware", source, "--emulator", engine, input="41\n")
    assert (ran.returncode, "\n\\x1b[2J42\n---" in ran.output) == (0, True), ran.output


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("test --lesson 99", "05_hidden_layer"),
        ("sim --emulator vice", "renode, qemu or both"),
        ("sim --board esp32", "stm32f411"),
        ("sim --uart uart9", "usart6"),
        ("sim --time-limit soon", "takes a number"),
        ("sim --time-limit -1", "above 0"),
        ("sim --time-limit 0", "above 0"),
        ("sim --speed 3", "--speed"),
        ("debug", "--lesson"),
        ("test --lesson 1 --inputs x.csv", "use `verify`"),
        ("test --shard 5/4", "such as 2/4"),
    ],
)
def test_an_unusable_flag_exits_2_and_says_what_would_do(cli, arguments, said):
    ran = cli(*arguments.split())
    assert (ran.returncode, said in ran.output) == (2, True), ran.output


def test_a_broken_reference_is_not_blamed_on_the_firmware(cli, project):
    (project / "reference/01_single_input.py").write_text("import no_such_module\n")
    ran = cli("test", "--lesson", 1, *QEMU, cwd=project)
    assert (ran.returncode, "01_single_input.py:1" in ran.output) == (2, True), ran.output


@pytest.mark.parametrize(
    ("text", "encoding", "said"),
    [
        ("*** Test Cases ***\nA\n    Fail\n", "utf-16", "a.robot"),
        ("*** Test Cases ***\n", "utf-8", "no tests"),
        ("Test Cases\nA\n    Fail\n", "utf-8", "a.robot has no tests"),
    ],
)
def test_a_suite_that_cannot_be_run_says_why(cli, tmp_path, text, encoding, said):
    (tmp_path / "robot_tests").mkdir()
    (tmp_path / "robot_tests/a.robot").write_text(text, encoding)
    ran = cli("test", *QEMU, cwd=tmp_path)
    assert (ran.returncode, said in ran.output) == (2, True), ran.output


@pytest.mark.parametrize("task", ["sim --lesson=1", "test --lesson=1", "--help sim"])
def test_a_reader_that_has_gone_ends_it_quietly(project, task):
    Bench(project, accept=True).check_budget(1)  # another compiler's would bring a note
    reader, writer = os.pipe()
    os.close(reader)
    program = Path(sys.executable).with_name("boardless")
    shell = ["sh", "-c", f'"$0" {task}; exit $?', program]
    ran = subprocess.run(shell, cwd=project, stdout=writer, stderr=subprocess.PIPE, timeout=300)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")
