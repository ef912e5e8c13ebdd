"""A data set in shards gives, merged, what it gives whole."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import QEMU
from model.varied_networks import recurrent

from boardless import InputError
from boardless.util import paths
from boardless.util.sharding import Shard

DIGITS = paths.FIRMWARE / "lessons/15_trained_model/digits.tflite"
SOURCE = """\
#include "values.h"
int main(void)
{
    int32_t x[1];
    while (read_vector("x", x, 1)) {
        x[0] *= x[0] == 13 ? 3 : 2;
        print_vector("y", x, 1);
    }
}
"""
READS_OUTSIDE = """\
*** Settings ***
Library    OperatingSystem
*** Test Cases ***
Reads
    Get File    ${CURDIR}/../../limit.txt
"""
ONE_WRONG = """\
numbers = iter(range(1, 100))
def random_input(rng): return next(numbers)
def twice(x): return 2 * x + (x == 4)
"""


def test_the_merged_accuracy_is_that_of_the_whole(cli, tmp_path):
    random = np.random.default_rng(0)
    np.save(tmp_path / "x.npy", random.random((9, 64)))
    np.save(tmp_path / "y.npy", random.integers(0, 10, 9))
    model = ("model", "--file", DIGITS, "--inputs", "x.npy", "--labels", "y.npy", *QEMU)
    whole = cli(*model, cwd=tmp_path).output
    for shard, count in (("1/2", 5), ("2/2", 4)):
        assert f"on {count} inputs matched" in cli(*model, "--shard", shard, cwd=tmp_path).output
    merged = cli("merge", cwd=tmp_path)
    scores = re.search(r"(?s)Accuracy: .*?WARNING.*?\n", whole)[0]  # the labels are random
    assert (merged.returncode, scores in merged.output) == (0, True), merged.output


def test_a_wrong_row_fails_its_shard_and_the_merge(cli, tmp_path):
    (tmp_path / "main.c").write_text(SOURCE)
    (tmp_path / "twice.py").write_text("def predict(x): return {'y': 2 * x}")
    (tmp_path / "x.csv").write_text("10\n11\n12\n13\n14\n")
    verify = ("verify", "--firmware", "main.c", "--expect", "twice.py", "--inputs", "x.csv", *QEMU)
    first, second = (cli(*verify, "--shard", shard, cwd=tmp_path) for shard in ("1/2", "2/2"))
    assert (first.returncode, "on 3 inputs" in first.output) == (0, True), first.output
    assert (second.returncode, second.output) == (1, cli(*verify, cwd=tmp_path).output)
    merged = cli("merge", cwd=tmp_path)
    assert (merged.returncode, "x = [13]" in merged.output) == (1, True), merged.output
    junit = ElementTree.parse(tmp_path / "build/reports/junit.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("2", "1")

    assert cli(*verify, "--shard", "1/2", "--rtol", "0.01", cwd=tmp_path).returncode == 0
    merged = cli("merge", cwd=tmp_path)
    assert (merged.returncode, "--rtol differs" in merged.output) == (2, True), merged.output


@pytest.mark.parametrize("changed", ["", "src/twice.c", "src/more.c", "factor.h", "factor.py"])
def test_sources_outside_the_project_must_agree_wherever_each_job_has_them(cli, tmp_path, changed):
    files = {
        "src/twice.c": '#include "../factor.h"\nint twice(int x) { return FACTOR * x; }\n'
        "int main(void) { return 0; }\n",
        "factor.h": "#define FACTOR 2\n",
        "factor.py": "FACTOR = 2\n",
        "twice.py": "from factor import FACTOR\ndef twice(x): return FACTOR * x\n",
        "x.csv": "1\n2\n",
    }
    (job := tmp_path / "job").mkdir()
    for number in (1, 2):
        (place := tmp_path / f"machine{number}").joinpath("src").mkdir(parents=True)
        for name, text in files.items():
            (place / name).write_text(text)
        if changed and number == 2:
            (place / changed).write_text(files.get(changed, "int more;") + "\n")
        verify = ("verify", "--firmware", place / "src", "--expect", place / "twice.py")
        verify += ("--function", "twice", "--inputs", place / "x.csv", *QEMU)
        ran = cli(*verify, "--shard", f"{number}/2", cwd=job)
        assert ran.returncode == 0, ran.output
    merged = cli("merge", cwd=job)
    expected = (2, True) if changed else (0, False)
    assert (merged.returncode, "other sources" in merged.output) == expected, merged.output


def test_the_shards_of_suites_must_agree_on_a_file_outside_the_project(cli, tmp_path):
    (suites := tmp_path / "project/robot_tests").mkdir(parents=True)
    (tmp_path / "project/boardless.toml").touch()
    for name in ("first", "second"):
        (suites / f"{name}.robot").write_text(READS_OUTSIDE)
    for number in (1, 2):
        (tmp_path / "limit.txt").write_text(str(number))
        ran = cli("test", "--shard", f"{number}/2", *QEMU, cwd=suites.parent)
        assert ran.returncode == 0, ran.output
    merged = cli("merge", cwd=suites.parent)
    assert (merged.returncode, "../limit.txt differs" in merged.output) == (2, True), merged.output


def test_a_functions_shards_divide_the_random_inputs_of_one_run(cli, tmp_path):
    (tmp_path / "twice.c").write_text("int twice(int x) { return 2 * x; }")
    (tmp_path / "twice.py").write_text(ONE_WRONG)
    verify = ("verify", "--firmware", "twice.c", "--expect", "twice.py", "--function", "twice")
    verify += ("--count", "5", *QEMU)
    first, second = (cli(*verify, "--shard", shard, cwd=tmp_path) for shard in ("1/2", "2/2"))
    assert (first.returncode, "on 3 inputs" in first.output) == (0, True), first.output
    assert "any state that the inputs outside shard 1 of 2" in first.output
    merged = cli("merge", cwd=tmp_path)
    for ran in (second, merged):
        assert (ran.returncode, "random input 4 (seed 0): x = 4" in ran.output) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("model", "--file", DIGITS, "--shard", "1/11"), "11 shards, and only 10 inputs"),
        (("model", "--file", DIGITS, "--shard", "1/2", "--export", "c"), "not go with --export"),
        (("verify", "--lesson", "1", "--shard", "1/2"), "--shard needs --inputs"),
    ],
)
def test_what_cannot_be_sharded_is_refused(cli, arguments, message):
    ran = cli(*arguments, *QEMU)
    assert (ran.returncode, message in ran.output) == (2, True), ran.output


def test_a_model_with_state_keeps_its_rows_on_one_boot(bench, saved, monkeypatch):
    monkeypatch.setattr("boardless.modelcheck.harness.BLOCK_SECONDS", 0)  # a block for each row
    file = saved(recurrent("lstm", "float32", 0))
    one, two = (
        bench.using(emulator="qemu", jobs=jobs).check_model(file, stateful=True, costs=False)
        for jobs in (1, 2)
    )
    assert one.compiled.graph.states
    assert one.outputs.tolist() == two.outputs.tolist()
    with pytest.raises(InputError, match="carries state"):
        bench.using(shard=Shard(1, 2)).check_model(file, stateful=True)
