"""`verify --model` as a task, in Robot and in pytest, with labels and costs."""

import re

import numpy as np
import pytest
from conftest import QEMU
from networks.stand_ins import INPUTS
from robot import run
from threadpoolctl import threadpool_info, threadpool_limits

from boardless import Bench, FirmwareError, InputError
from boardless.frontends.pytest_bench import PytestBench
from boardless.util.sharding import Shard


@pytest.fixture(scope="module")
def data(tmp_path_factory, weights, cube, model):
    """A project with 20 inputs, of which 2 have a wrong label."""
    folder = tmp_path_factory.mktemp("data")
    x = np.random.default_rng(2).normal(size=(20, INPUTS)).astype(np.float32)
    y = weights.predict(x).argmax(1)
    y[:2] = (y[:2] + 1) % 4
    np.savetxt(folder / "x.csv", x, delimiter=",")
    np.save(folder / "y.npy", y)
    (folder / "app.elf").write_bytes(cube.read_bytes())
    (folder / "net.tflite").write_bytes(model.read_bytes())
    (folder / "boardless.toml").write_text('board = "stm32f407"\n')
    return folder


def test_the_task_reports_accuracy_and_both_costs(cli, data):
    flags = "--firmware", "app.elf", "--model", "net.tflite"
    ran = cli("verify", *flags, "--inputs", "x.csv", "--labels", "y.npy", cwd=data)
    assert ran.returncode == 0, ran.output
    assert "Accuracy: 90.00% (18 of 20)" in ran.output
    theirs, ours = (
        [
            int(n.replace(",", ""))
            for n in re.search(rf"{row}((?: +[\d,]+){{4}})", ran.output)[1].split()
        ]
        for row in ("this image", "compiled by Boardless")
    )
    weights_bytes, macs = 4 * (24 * 16 + 16 + 16 * 4 + 4), 24 * 16 + 16 * 4
    for flash, ram, instructions, cycles in (theirs, ours):
        assert weights_bytes < flash < weights_bytes + 4000
        assert 4 * (24 + 4) <= ram < 400
        assert macs < instructions < cycles < 100 * macs


def test_merged_shards_give_the_accuracy_of_one_run(cli, data):
    flags = "--firmware", "app.elf", "--model", "net.tflite", *QEMU
    flags += "--inputs", "x.csv", "--labels", "y.npy"
    for shard in ("1/2", "2/2"):
        assert "on 10 inputs matched" in cli("verify", *flags, "--shard", shard, cwd=data).output
    merged = cli("merge", cwd=data)
    assert (merged.returncode, "90.00% (18 of 20)" in merged.output) == (0, True), merged.output


def test_a_shard_names_a_wrong_input_by_its_place_in_the_whole(data, weights, tmp_path):
    x = np.zeros((6, INPUTS), np.float32)
    x[3] = 1
    (constant := tmp_path / "constant.py").write_text(
        f"def predict(x): return {weights.predict(x)[0].tolist()}"
    )
    first, second = (Bench(data, "qemu", shard=Shard(number, 2)) for number in (1, 2))
    passed = first.verify_model(data / "app.elf", constant, inputs=x)
    assert "Not checked: any state that the inputs outside shard 1 of 2" in str(passed)
    with pytest.raises(FirmwareError, match="On input 3, "):
        second.verify_model(data / "app.elf", constant, inputs=x)


def test_robot_has_the_keyword_and_the_limits(data):
    (data / "network.robot").write_text("""*** Settings ***
Library    boardless.Keywords
*** Test Cases ***
Network
    Network Should Match Model    app.elf    net.tflite    inputs=x.csv    labels=y.npy
    Model Accuracy Should Be At Least    0.9
    Model Cost Should Be At Most    cycles=50000
    Run Keyword And Expect Error    *over the limit*    Model Cost Should Be At Most    cycles=500
""")
    assert run(data / "network.robot", output=None, log=None, report=None) == 0


def test_pytests_paths_start_at_the_project(data):
    bench = PytestBench(data)
    result = bench.verify(
        "app.elf", model="net.tflite", inputs="x.csv", labels="y.npy", costs=False
    )
    assert result.accuracy == 0.9


def test_blas_keeps_to_one_thread_only_during_the_check(data, monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = []
    monkeypatch.setattr("boardless.networks.check.require_file", lambda _: seen.append(threads()))
    with threadpool_limits(2, "blas"):
        Bench(data, "qemu").verify(data / "app.elf", model=data / "net.tflite")
        assert (seen, threads()) == ([{1}], {2})


def test_qemu_runs_it_too(data):
    assert Bench(data, "qemu").verify(data / "app.elf", model=data / "net.tflite").costs is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "y.npy"}, "--labels needs --model"),
        ({"model": "net.tflite", "expect": "out.txt"}, "are for printed text"),
        ({"model": "absent.tflite"}, "does not exist"),
        ({"model": "net.tflite", "labels": "y.npy"}, "need real --inputs"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        PytestBench(data).verify(data / "app.elf", **options)
