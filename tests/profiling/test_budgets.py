import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import robot
from robot.api import ExecutionResult

from boardless import Bench, FirmwareError, InputError, Unsupported
from boardless.profiling import costs
from boardless.profiling.baseline import Figures, read_baseline, store
from boardless.profiling.costs import ImageCosts

SOURCE = """
volatile char table[%(ram)d];
volatile double factor = 1.5;
__attribute__((noipa)) void filter(void) {
    volatile char scratch[%(stack)d];
    for (int i = 0; i < %(turns)d; i++) scratch[0] = table[0] = (char)(factor * i);
    (void)scratch[0];
    %(more)s
}
int main(void) { filter(); }
"""
BASE = {"ram": 64, "stack": 400, "turns": 100, "more": ""}
TOTALS = {"flash": 1, "ram": 2, "stack": 3, "cycles": 4}


class Project:
    def __init__(self, root):
        self.root, self.file = root, root / "robot_tests/budgets.json"

    def check(self, accept=False, board="", **changes):
        source, text = self.root / "main.c", SOURCE % (BASE | changes)
        if not source.exists() or source.read_text() != text:
            source.write_text(text)
        return Bench(self.root, accept=accept, board=board).check_budget(firmware=source)

    def edit(self, change):
        document = json.loads(self.file.read_text())
        change(document["boards"]["stm32f407"]["main.c"])
        self.file.write_text(json.dumps(document))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("budgets")


@pytest.fixture
def accepted(root):
    project = Project(root)
    project.file.unlink(missing_ok=True)
    project.check(accept=True)
    return project


def forbid_measuring(monkeypatch):
    monkeypatch.setattr(ImageCosts, "measure", lambda *_: pytest.fail("it was run again"))


@pytest.mark.parametrize(
    ("change", "culprit"),
    [
        ({"turns": 120}, r"cycles: .* Grew: filter \+"),
        ({"ram": 72}, r"ram: .* up 8 .* Grew: table \+8"),
        ({"stack": 408}, r"stack: .* up 8 .* Grew: filter \+8"),
        ({"more": '__asm__(".rept 32\\n nop\\n .endr");'}, r"flash: .* Grew: filter \+64"),
    ],
)
def test_growth_fails_with_its_name_until_it_is_accepted(accepted, change, culprit):
    before = accepted.file.read_bytes()
    with pytest.raises(FirmwareError, match=culprit):
        accepted.check(**change)
    assert accepted.file.read_bytes() == before
    assert accepted.check(accept=True, **change) == accepted.check(**change)


def test_what_is_unchanged_is_not_run_again(accepted, monkeypatch):
    smaller = accepted.check(turns=50)
    forbid_measuring(monkeypatch)
    assert accepted.check(turns=50) == smaller
    next(accepted.root.glob("build/*/cost.json")).unlink()
    assert accepted.check()["cycles"] > smaller["cycles"]


def test_a_budget_of_the_first_release_allows_for_the_runtime_and_no_more(project, capfd):
    entry = {  # as 0.1.0 recorded lesson 4, less most of its parts
        "compiler": "GCC: (15:12.2.rel1-1) 12.2.1 20221205",
        "totals": {"flash": 39192, "ram": 6360, "stack": 992, "cycles": 6092},
        "parts": {"ram": {"(stack)": 992, "(heap)": 2800}},
        "seal": "bf967a1f1e3753b45c4ba891b2283ac1",
    }
    stored = {"version": 1, "boards": {"stm32f407": {"04_weight_matrix": entry}}}
    file = project / "robot_tests/budgets.json"
    file.write_text(json.dumps(stored))
    Bench(project, accept=True).check_budget(1)  # which writes the old entry again
    assert Bench(project).check_budget(4)["ram"] > 1.1 * entry["totals"]["ram"]
    assert "older runtime" in capfd.readouterr().err

    main = project / "firmware/lessons/04_weight_matrix/main.c"
    grown = "volatile char spare[256];\nint main(void)\n{\n    spare[0] = 1;"
    main.write_text(main.read_text().replace("int main(void)\n{", grown))
    with pytest.raises(FirmwareError, match=r"ram: [\d,]+ bytes, up"):
        Bench(project).check_budget(4)


def test_a_total_that_was_lowered_by_hand_is_held(accepted):
    accepted.edit(lambda entry: entry["totals"].update(cycles=1000))
    next(accepted.root.glob("build/*/cost.json")).write_text("{ cut sh")
    with pytest.raises(FirmwareError, match="from 1,000"):
        accepted.check()


def test_under_another_compiler_the_budget_holds_with_a_margin(accepted, capfd):
    recorded = accepted.check()
    accepted.edit(lambda entry: entry.update(compiler="GCC: 9.9"))
    assert accepted.check(turns=105)["cycles"] > recorded["cycles"] * 1.02
    assert "may be exceeded by: flash 15%" in capfd.readouterr().err
    with pytest.raises(FirmwareError, match=r"(?s)cycles: .*recorded with GCC: 9\.9.*cycles 10%"):
        accepted.check(turns=120)


def test_a_change_to_the_cycle_model_breaks_the_seal(accepted, monkeypatch, tmp_path):
    copies = tuple(shutil.copytree(f, tmp_path / f.name) for f in costs.MODEL_FOLDERS)
    forbid_measuring(monkeypatch)
    monkeypatch.setattr(costs, "MODEL_FOLDERS", copies)
    accepted.check()
    with (tmp_path / "profiling/timing.py").open("a") as file:
        file.write("DIVIDE = 99")
    costs._model_digest.cache_clear()
    with pytest.raises(pytest.fail.Exception, match="run again"):
        accepted.check()


def test_no_budget_is_no_pass(accepted):
    with pytest.raises(Unsupported, match="no budget for the stm32f411"):
        accepted.check(board="stm32f411")
    accepted.file.unlink()
    with pytest.raises(FirmwareError, match="--accept"):
        accepted.check()


def test_firmware_that_stops_ending_fails(accepted):
    (accepted.root / "boardless.toml").write_text("time_limit = 0.01")
    try:
        with pytest.raises(FirmwareError, match=r"time limit|After 0\.01 s"):
            accepted.check(turns=1_000_000)
    finally:
        (accepted.root / "boardless.toml").unlink()


def test_a_lesson_is_measured_again_when_its_default_inputs_change(project):
    reference = project / "reference/05_hidden_layer.py"
    once = Bench(project, accept=True).check_budget(5)
    with reference.open("a") as file:
        file.write("\n\ndef default_inputs():\n    return [[1.5, 2.5, 3.5]]\n")
    with pytest.raises(FirmwareError, match=f"from {once['cycles']:,}. Grew: matrix_vector_mul"):
        Bench(project).check_budget(5)


def test_keywords(accepted):
    suite = accepted.root / "robot_tests/costs.robot"
    cases = {
        "Cost Should Be Within Budget  firmware=main.c": "",
        "Cost Should Be At Most  firmware=main.c  flash=65536  cycles=1_000_000": "",
        "Cost Should Be At Most  firmware=main.c  stack=100": "Largest: filter",
        "Cost Should Be At Most  firmware=main.c  speed=1": "Give a limit",
        "Function Should Take At Most  filter  100000  firmware=main.c": "",
        "Function Should Take At Most  filter  100  firmware=main.c": "the limit is 100",
        "Function Should Take At Most  abort  100  firmware=main.c": "abort",
    }
    tests = "".join(f"Case {number}\n  {call}\n" for number, call in enumerate(cases))
    suite.write_text(f"*** Settings ***\nLibrary  boardless.Keywords\n*** Test Cases ***\n{tests}")
    output = accepted.root / "output.xml"
    robot.run(suite, output=output, log=None, report=None, console="none")
    ran = ExecutionResult(output).suite.tests
    for test, problem in zip(ran, cases.values(), strict=True):
        assert problem in test.message and test.passed == (not problem)


def test_a_regression_fails_the_test_task(cli, project):
    assert cli("test", "--lesson", "1", "--accept", cwd=project).returncode == 0
    main = project / "firmware/lessons/01_single_input/main.c"
    start = "int main(void)\n{\n"
    slow = start + "    for (volatile int i = 0; i < 500; i++) {\n    }\n"
    main.write_text(main.read_text().replace(start, slow))
    ran = cli("test", "--lesson", "1", cwd=project)
    assert ran.returncode == 1 and "Grew: main +" in ran.output


def test_parallel_runs_lose_no_entry(tmp_path):
    file, figures = tmp_path / "budgets.json", Figures("GCC", TOTALS, {})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: store(file, "chip", str(number), figures), range(40)))
    assert len(read_baseline(file)["chip"]) == 40
    assert list(tmp_path.iterdir()) == [file]


def holding(entry):
    return json.dumps({"version": 1, "boards": {"chip": {"a": entry}}})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expecting value"),
        ("<<<<<<< HEAD\n{}", "line 1"),
        ("[]", "must be a JSON object"),
        ('{"version": 2}', "version is 2"),
        ('{"version": 1}', '"boards" must be'),
        (holding({"compiler": "", "totals": {"flash": 1}}), "must be flash, ram"),
        (holding({"compiler": "", "totals": TOTALS | {"ram": "2"}}), "whole numbers"),
        (holding({"totals": TOTALS}), "names no compiler"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_kept(tmp_path, text, cause):
    file = tmp_path / "budgets.json"
    file.write_text(text)
    with pytest.raises(InputError, match=cause):
        store(file, "chip", "b", Figures("GCC", TOTALS, {}))
    assert file.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_reads_the_same(tmp_path, encoding):
    file = tmp_path / "budgets.json"
    store(file, "chip", "é", Figures("GCC", TOTALS, {}))
    clean = read_baseline(file)
    file.write_text(file.read_text(), encoding, newline="\r\n")
    assert read_baseline(file) == clean
