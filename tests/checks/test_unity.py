from xml.etree import ElementTree

import pytest
from conftest import QEMU
from hypothesis import given
from hypothesis import strategies as st

from boardless import Bench, FirmwareError, InputError
from boardless.checks.unity import run_unity
from boardless.checks.unity_output import Counts, UnityTest, read_sections
from boardless.util.errors import Unsupported

SUMMARY = "\n-----------------------\n{} Tests {} Failures {} Ignored \nOK\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.c:3:test_a:PASS", ("test_a", "PASS", "a.c", 3, "")),
        ("a.c:3:test_a:\x1b[42mPASS\x1b[0m (12 ms)", ("test_a", "PASS", "a.c", 3, "")),
        ("a.c:3:test_a:\\x1B[41mFAIL\\x1B[00m: No", ("test_a", "FAIL", "a.c", 3, "No")),
        (
            "C:\\my app\\a.c:3:t:FAIL:b.c:1:u:PASS",
            ("t", "FAIL", "C:\\my app\\a.c", 3, "b.c:1:u:PASS"),
        ),
        ('a.c:3:t(1, "a:b"):IGNORE', ('t(1, "a:b")', "IGNORE", "a.c", 3, "")),
        ("a.c:3:adds two numbers:PASS", ("adds two numbers", "PASS", "a.c", 3, "")),
        ("(a.c:3) t:FAIL: No", ("t", "FAIL", "a.c", 3, "No")),
        ("file://a.c:3 t:PASS", ("t", "PASS", "a.c", 3, "")),
        ('<SRCREF line=3 file="a.c">t</SRCREF> FAIL: No', ("t", "FAIL", "a.c", 3, "No")),
        ("TEST(G, t) PASS (1 ms)", ("TEST(G, t)", "PASS", "", 0, "")),
        ("TEST(G, t)some text\n" + "x" * 9000 + " PASS", ("TEST(G, t)", "PASS", "", 0, "")),
        ("TEST(G, t)a.c:3::FAIL: No", ("TEST(G, t)", "FAIL", "a.c", 3, "No")),
        ("TEST(G, t)a.c:3::INFO: It may PASS\na.c:4::FAIL", ("TEST(G, t)", "FAIL", "a.c", 4, "")),
        ("IGNORE_TEST(G, t)", ("TEST(G, t)", "IGNORE", "", 0, "")),
        ("a.c:2:t:INFO: b.c:1:u:FAIL\r\na.c:3:t:PASS", ("t", "PASS", "a.c", 3, "")),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_each_form_is_read(line, expected):
    (section,) = read_sections(f"booting\n{line}\n")
    assert section.tests == [UnityTest(*expected)]


@given(
    st.lists(st.sampled_from(["PASS", "FAIL", "IGNORE"]), max_size=8),
    st.text("ab :(1)", max_size=12),
    st.sampled_from(["\n", "\r\n", "\n\r"]),
)
def test_no_result_is_lost_among_other_text(statuses, noise, end):
    counts = Counts(len(statuses), statuses.count("FAIL"), statuses.count("IGNORE"))
    lines = [f"{noise}\na.c:{n}:t{n}:{status}\n" for n, status in enumerate(statuses)]
    (section,) = read_sections(("".join(lines) + SUMMARY.format(*counts)).replace("\n", end))
    assert [test.status for test in section.tests] == statuses
    assert section.summary == section.counts == counts


# It prints as Unity does, and what is typed chooses the story.
FIRMWARE = r"""#include <stdio.h>
struct { const char *file, *volatile name; } Unity;
const char *volatile fixture[] = {"TEST(G, one)", "TEST(G, two)", "IGNORE_TEST(G, three)"};
static void result(const char *name, const char *outcome)
{
    printf("%s:%d:%s:%s\n", Unity.file = "main.c", 7, Unity.name = name, outcome);
}
static int end(int tests, int failures, int ignored)
{
    printf("\n-----\n%d Tests %d Failures %d Ignored \nOK\n", tests, failures, ignored);
    return failures;
}
int main(void)
{
    int story = getchar();
    if (story == 'e') return end(0, 0, 0);
    if (story == 'i') return result("test_a", "IGNORE"), end(1, 0, 1);
    if (story == 't') return printf("Unity test run 1 of 1\n..%.0s!\n", fixture[0]), end(3, 0, 1);
    printf("x=3");
    result("test_a", "PASS");
    if (story == 'f') {
        result("test_b", "FAIL: Expected ${1} Was <b>");
        result("test_c", "IGNORE: later");
        return end(3, 1, 1);
    }
    if (story == 'g') end(1, 0, 0);
    if (story == 'c' || story == 'h' || story == 'g') Unity.name = "test_b";
    if (story == 'c') *(volatile int *)0 = 1;
    while (story == 'h' || story == 'g') {}
    if (story == 's') return 0;
#ifndef __SANITIZE_ADDRESS__
    if (story == 'r') return result("test_b", "FAIL: No"), end(2, 1, 0);
#endif
    result("test_b", "PASS");
    end(story == 'm' ? 3 : 2, 0, 0);
    while (story == 'l') {
        result("test_a", "PASS");
        for (volatile int i = 0; i < 20000; i++) {}
        end(1, 0, 0);
    }
    return story == 'x';
}
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unity")
    (folder / "main.c").write_text(FIRMWARE)
    (folder / "boardless.toml").write_text('sources = ["main.c"]\n')
    return folder


def told(home, story):

    chip = Bench(home, time_limit=0.3).boot()
    chip.write(story)
    return run_unity(chip)


@pytest.mark.parametrize(
    ("story", "failed", "message"),
    [
        ("f", "test_b", "main.c:7: Expected ${1} Was <b>\nTo debug: boardless debug --at main.c:7"),
        ("c", "test_b", "null pointer"),
        ("h", "test_b", "stops before its summary"),
        ("g", "test_b", "stops before its summary"),
        ("r", "test_b", "It fails only in the release build"),
        ("s", "The Unity run", "stops before its summary"),
        ("m", "The Unity run", "says 3 Tests 0 Failures 0 Ignored"),
        ("e", "The Unity run", "Unity ran no test"),
        ("x", "The Unity run", "main returned 1"),
    ],
)
def test_what_goes_wrong_is_one_failed_test(home, story, failed, message):
    run = told(home, story)
    (failure,) = run.failures
    assert failure.name == failed
    assert message in str(failure)
    with pytest.raises(FirmwareError, match=failed):
        run.require_pass()


@pytest.mark.parametrize("story", ["p", "l"])
def test_a_pass_also_of_tests_that_repeat_for_ever(home, story):
    assert told(home, story).tests == [UnityTest(f"test_{x}", "PASS", "main.c", 7) for x in "ab"]


def test_the_terse_fixtures_names_come_from_the_image(home):
    statuses = {test.name: test.status for test in told(home, "t").tests}
    assert statuses == {"TEST(G, one)": "PASS", "TEST(G, two)": "PASS", "TEST(G, three)": "IGNORE"}


def test_only_ignored_tests_are_no_pass(home):
    with pytest.raises(Unsupported, match="ignored every test"):
        told(home, "i").require_pass()


def test_firmware_without_unity_is_refused(bench, write_c):
    with pytest.raises(InputError, match="has no Unity tests"):
        bench.unity(write_c("int main(void) { return 0; }"))


SUITE = """*** Settings ***
Library    boardless.Keywords

*** Test Cases ***
Units
    Boot Firmware
    Run Unity Tests

Next
    No Operation
"""


@pytest.mark.parametrize("has_suite", [False, True])
def test_each_result_is_a_junit_test(tmp_path, cli, has_suite):
    (tmp_path / "main.c").write_text(FIRMWARE.replace("getchar()", "'f'"))
    (tmp_path / "boardless.toml").write_text('sources = ["main.c"]\n')
    names = ["test_a", "test_b", "test_c"]
    if has_suite:
        (tmp_path / "robot_tests").mkdir()
        (tmp_path / "robot_tests/units.robot").write_text(SUITE)
        names = ["Units", *names, "Next"]
    ran = cli("test", *QEMU, cwd=tmp_path)
    assert ran.returncode == 1, ran.output
    junit = ElementTree.parse(tmp_path / "build/reports/junit.xml")
    assert [case.get("name") for case in junit.iter("testcase")] == names
    (failure,), (skipped,) = junit.iter("failure"), junit.iter("skipped")
    assert failure.get("message").startswith("main.c:7: Expected ${1} Was <b>\n")
    assert skipped.get("message") == "main.c:7: later"
