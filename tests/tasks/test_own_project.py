"""Follows docs/own-project.md, on a small project around a stand-in for Cube.AI."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from ide_projects import SCRIPT, START_UP, configuration, cproject, description, linker, tool, write
from images import FIRMWARE
from model.cube_writer import generated
from networks.stand_ins import INPUTS, Weights
from robot import api

from boardless import InputError
from boardless.frontends import starting
from boardless.frontends.starting import start_project

PAGE = (ROOT / "docs/own-project.md").read_text()
MAIN = """#include <stdint.h>
void set_up(void), scale(const int16_t raw[24], float x[24]);
int16_t samples[24];
float features[24];
void MX_USB_HOST_Init(void) { while (*(volatile unsigned *)0x40023830 != 1) {} }
int ai_net_run(void *, void *, void *);
int main(void)
{
    MX_USB_HOST_Init();
    set_up();
    for (;;)
        if (*(volatile int16_t *)samples)
            scale(samples, features), ai_net_run(0, 0, 0);
}
"""
SCALE = """#include <stdint.h>
void scale(const int16_t raw[24], float x[24])
{
    for (int i = 0; i < 24; i++)
        x[i] = raw[i] / 16384.0f;
}
"""
SETTINGS = configuration(
    tool("c.compiler", defines=["VERSION=90"]) + linker(), {"Core": "", "X-CUBE-AI": ""}
)
IDE_FILES = {".cproject": cproject(SETTINGS), ".project": description(is_cpp=False)}


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


def arguments(command):
    program, *words = shlex.split(command)
    assert program == "boardless"
    return words


@pytest.fixture(scope="module")
def followed(tmp_path_factory, cli):
    """The repository after the page's steps, and what each of its commands printed."""
    root, weights = tmp_path_factory.mktemp("repository"), Weights.trained()
    runtime = FIRMWARE / "runtimes"
    files = {
        "a.ld": SCRIPT,
        "Core/Startup/startup_stm32f401retx.s": START_UP,
        "Core/Src/main.c": MAIN,
        "Core/Src/scale.c": SCALE,
        "X-CUBE-AI/App/net.c": (runtime / "cube_ai.h").read_text(),
        "X-CUBE-AI/App/kernels.h": (runtime / "kernels.h").read_text(),
        "X-CUBE-AI/App/weights.h": weights.header(),
    }
    write(root / "My Net", files | IDE_FILES)
    x = np.random.default_rng(0).normal(size=(10, INPUTS)).astype(np.float32)
    write(root, {"reference.py": blocks("python")[0], "ml/x.csv": ""})
    np.savetxt(root / "ml/x.csv", x, delimiter=",")
    np.save(root / "ml/y.npy", weights.predict(x).argmax(1))
    (root / "ml/net.tflite").write_bytes(weights.file())
    printed = []
    for command in "".join(blocks("sh")).splitlines():
        if command.startswith("boardless test"):
            with (root / "robot_tests/network.robot").open("a") as suite:
                suite.write(f"\n{blocks('robotframework')[0]}")
        ran = cli(*arguments(command), cwd=root)
        assert ran.returncode == 0, ran.output
        printed.append(ran.output)
    return root, printed


def test_each_step_checks_what_the_page_says(followed):
    root, (_, _, network, function, suite) = followed
    assert ("Accuracy: 100.00%" in network, "MX_USB_HOST_Init" in network) == (True, True)
    assert re.search(r"PASS .*100", function)
    assert ("3 passed" in suite, bool(re.search(r"scale\.c .*100\.0%", suite))) == (True, True)
    assert not (root / "firmware").exists()


def test_the_workflow_finds_a_stale_network_and_an_overrun_in_a_fresh_clone(
    followed, cli, tmp_path
):
    root, _ = followed
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True)
    jobs = tmp_path / "test", tmp_path / "report"
    for job in jobs:
        subprocess.run(["git", "checkout-index", "-a", f"--prefix={job}/"], cwd=root, check=True)
        assert not (job / "build").exists()
        write(job, {"My Net/Core/Src/scale.c": SCALE.replace("i < 24", "i <= 24")})
        retrained = Weights.trained().times(second_weights=1.01)
        (job / "ml/net.tflite").write_bytes(retrained.file())
    shutil.copytree(root / "build/objects", jobs[0] / "build/objects")  # as the cache has them
    workflow = re.sub(r"\$\{\{.*?\}\}", "1", (root / starting.WORKFLOW).read_text())
    test, merge = re.findall(r"run: (boardless .*)", workflow)
    assert cli(*arguments(test), cwd=jobs[0]).returncode == 1
    shutil.copytree(jobs[0] / "build/reports", jobs[1] / "shards/shard-1")
    ran = cli(*arguments(merge), cwd=jobs[1])
    assert (ran.returncode, ran.output.endswith("0 passed, 3 failed\n")) == (1, True), ran.output
    summary = (jobs[1] / "build/reports/summary.md").read_text()
    assert ("scale.c:5" in summary, "layer 1" in summary) == (True, True), summary


def steps(folder):
    (test,) = api.TestSuiteBuilder().build(folder / "robot_tests/network.robot").tests
    return [(step.name, *step.args) for step in test.body]


def test_init_asks_which_project_and_which_model(tmp_path):
    for project in ("one", "two"):
        write(tmp_path / project, IDE_FILES | {"net.tflite": "", "Middlewares/demo.tflite": ""})
    with pytest.raises(InputError, match=r'(?s)several projects.*folder = "two"'):
        start_project(tmp_path)
    write(tmp_path, {"boardless.toml": 'folder = "two"'})
    with pytest.raises(InputError, match=r"one of:\n.*one/net.tflite\n.*two/net.tflite$"):
        start_project(tmp_path)
    with pytest.raises(InputError, match="CI will not have"):
        start_project(tmp_path / "one", model=str(tmp_path / "two/net.tflite"))
    start_project(tmp_path, model=str(tmp_path / "two/net.tflite"))
    assert steps(tmp_path) == [("Network Should Match Model", "model=two/net.tflite")]


@pytest.mark.parametrize(
    "reported", ["C:\\Users\\A B\\repo\\v2\\net.h5   \r\n", "/home/a/v2/net.h5\n"]
)
def test_of_several_models_init_takes_the_one_in_cube_ais_report(tmp_path, reported):
    report = {"X-CUBE-AI/App/network_generate_report.txt": f"type : x\nmodel file  :  {reported}"}
    write(tmp_path, IDE_FILES | report | dict.fromkeys(["v1/net.h5", "v2/net.h5", "v2/b.h5"], ""))
    start_project(tmp_path)
    assert steps(tmp_path) == [("Network Should Match Model", "model=v2/net.h5")]


def test_without_a_model_init_takes_cube_ais_code_if_it_can_be_read(tmp_path):
    for name, change in {"float": ("", ""), "int8": ("LUT4_FLOAT", "S8")}.items():
        generated(write(tmp_path / name, IDE_FILES), change=change)
    assert "the firmware's own copy" in start_project(tmp_path / "float")
    assert steps(tmp_path / "float") == [("Network Should Match Model", "model=net.c")]
    assert "checks no prediction" in start_project(tmp_path / "int8")


def test_without_a_model_init_takes_the_one_array_that_holds_one(tmp_path):
    array = f"char model[] = {{{', '.join(map(hex, Weights.trained().file()))}}};"
    sources = {"Core/Src/model.cc": array, "Middlewares/tensorflow/example.cc": array}
    start_project(write(tmp_path / "one", IDE_FILES | sources))
    assert steps(tmp_path / "one") == [("Network Should Match Model", "model=Core/Src/model.cc")]
    two = write(tmp_path / "two", IDE_FILES | sources | {"Core/Inc/old.h": array})
    assert "checks no prediction" in start_project(two)


@pytest.mark.parametrize("file", ["USER/net.uvprojx", "a/EWARM/net.ewp", "platformio.ini"])
def test_init_puts_no_example_beside_a_project_that_it_cannot_build(tmp_path, file):
    write(tmp_path, {file: "", "net.tflite": ""})
    with pytest.raises(InputError, match=f"cannot build .*{file}, .*image = "):
        start_project(tmp_path)
    assert not (tmp_path / "robot_tests").exists()
    start_project(write(tmp_path, {"boardless.toml": 'image = "out/app.axf"'}))
    assert steps(tmp_path) == [("Network Should Match Model", "model=net.tflite")]


def test_ci_gets_what_reads_the_model_and_the_submodules(tmp_path):
    write(tmp_path, IDE_FILES | {"${a}  b.H5": "", ".gitmodules": ""})
    start_project(tmp_path)
    assert steps(tmp_path) == [("Network Should Match Model", r"model=\${a} \ b.H5")]
    assert "[keras]" in (tmp_path / "requirements.txt").read_text()
    assert (tmp_path / starting.WORKFLOW).read_text().count("submodules: recursive") == 2


def test_without_a_model_init_says_that_no_prediction_is_checked(tmp_path):
    assert "checks no prediction" in start_project(write(tmp_path, IDE_FILES))
    assert steps(tmp_path) == [("Boot Firmware",), ("Run To", "main")]
