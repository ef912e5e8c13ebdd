"""The same device through the command line, boardless.toml, Robot, pytest, GDB and the profiler."""

import re
import shutil

import pytest
from conftest import ROOT
from devices.wiring import Puppet, image

from boardless import Bench, FirmwareError, InputError

BODY = """write_part(0, 0x68, 0x6B, 0);
for (uint8_t b[2];;) {
    read_part(0, 0x68, 0x3B, b, 2); printf("class: %s\\n", b[0] ? "up" : "flat"); }"""
SUITE = """*** Settings ***
Library    boardless.Keywords

*** Test Cases ***
From The Settings File
    Boot Firmware
    Accuracy Should Be At Least    1    labels.txt    pattern=class: (.+)

From A Keyword
    Attach Device    mpu6050    data/other.csv    unit=mg
    Boot Firmware
    ${played} =    Play Devices
    Should Be Equal    ${played[0].counts[:, 0].tolist()}    ${{[16384, 8192]}}
    Samples Should Be Read Once
    Run Keyword And Expect Error    *under 90.00%: 1 of 2 right*
    ...    Accuracy Should Be At Least    0.9    labels.txt    pattern=class: (.+)

Too Slow For The Data
    Attach Device    mpu6050    data/other.csv    unit=mg    rate=1000000
    Boot Firmware
    Run Keyword And Expect Error    *does not read each row*1 missed*    Samples Should Be Read Once
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    shutil.copy(image(BODY), folder / "app.elf")
    files = {
        "boardless.toml": 'image = "app.elf"\ndevice = ["mpu6050=data/tilt.csv"]\n',
        "data/tilt.csv": "0,0,1\n1,0,0\n",
        "data/other.csv": "1000,0,0\n500,0,0\n",
        "labels.txt": "flat\nup\n",
        "robot_tests/app.robot": SUITE,
        "test_app.py": "def test(boardless):\n"
        "    assert list(boardless.boot().lines()) == ['class: up', 'class: up']\n"
        "    assert boardless.test.chips[0].text\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_flag_takes_the_place_of_the_settings_file(cli, app):
    ran = cli(
        "sim", "--device", "mpu6050=other.csv,unit=mg", "--device", "display", cwd=app / "data"
    )
    assert ran.returncode == 0 and "class: up\nclass: up\n" in ran.output
    assert (
        "mpu6050 on I2C1 at 0x68: 2 of 2 rows read.\nThe firmware never used the disp" in ran.output
    )


def test_sim_counts_the_rows_of_the_run_that_it_showed(cli, tmp_path):
    lesson = ROOT / "firmware/lessons/17_gestures"
    for driver in lesson.glob("lis3dsh.*"):
        shutil.copy(driver, tmp_path)
    body = 'lis3dsh_start(); for (int n = 0; n < 12; n++) lis3dsh_read(g); puts("done");'
    top = '#include <stdio.h>\n#include "lis3dsh.h"\nfloat g[3];'
    (tmp_path / "main.c").write_text(f"{top}\nint main(void) {{ {body} }}")
    ran = cli("sim", "--firmware", tmp_path, "--device", f"lis3dsh={lesson / 'recording.csv'}")
    assert ": 12 of " in ran.output, ran.output


def test_robot(cli, app):
    ran = cli("test", cwd=app / "data")
    assert "3 passed, 0 failed" in ran.output, ran.output
    assert "true \\ predicted" in (app / "build/reports/output.xml").read_text()


def test_pytest(cli, app):
    flag = "--boardless-device=mpu6050=data/other.csv,unit=mg"
    assert "1 passed" in cli("-q", flag, cwd=app, program="pytest").output


def test_gdb_stops_at_the_end_of_the_data(cli, app):
    ran = cli("debug", input="continue\nbacktrace\n", cwd=app)
    before, _, _ = ran.output.partition("Detaching")
    assert re.findall(r"class: (\w+)", before) == ["flat", "up"] and "read_part (" in before


def test_a_profile_covers_the_data(app):
    profile = Bench(app).profile()
    assert not profile.cut_short and profile.functions["i2c_call"].calls == 1 + 3 * 2


def test_a_mistake_is_refused_before_anything_is_built(project):
    with pytest.raises(InputError, match="There is no part 'lis3dhs'"):
        Bench(project, device="lis3dhs").boot(17)
    assert not list(project.glob("build/**/*.o"))
    with pytest.raises(InputError, match="--device or --port, not both"):
        Bench(project, device="lis3dsh", port="loop://")


def test_the_documented_part_works(tmp_path):
    text = re.search(r"(?s)```toml\n(i2c.*?)```", (ROOT / "docs/sensors.md").read_text())[1]
    (tmp_path / "mma8452q.toml").write_text(text)
    puppet = Puppet(str(tmp_path / "mma8452q.toml"), address=0x1C)
    puppet.write(0x2A, 1)
    assert puppet.read(0, 7) == bytes([0x08, 0, 0, 0, 0, 0x40, 0])


def test_lesson_17_fails_with_the_wrong_range(project):
    driver = project / "firmware/lessons/17_gestures/lis3dsh.c"
    driver.write_text(driver.read_text().replace("RANGE_4_G = 0x08", "RANGE_4_G = 0"))
    with pytest.raises(FirmwareError, match=r"features\[0\]"):
        Bench(project).verify(lesson=17)
