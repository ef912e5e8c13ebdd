"""Nothing of the user's is lost, and nothing of ours is left."""

import signal
import time

import pytest
from conftest import QEMU
from running import are_gone, started

from boardless import Bench, FirmwareError, InputError


def test_clean_removes_our_files_and_no_others(cli, tmp_path):
    cli("init", tmp_path)
    (tmp_path / "app.c").write_text("#include <StdIO.h>")
    cli("build", "--firmware", "app.c", cwd=tmp_path)
    assert cli("build", "sim", "test", *QEMU, cwd=tmp_path).returncode == 0
    theirs = ["01_network/notes.txt", "objects/mine.o", "reports/old/log.html", "app/firmware.elf"]
    for name in theirs:
        (tmp_path / "build" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "build" / name).touch()
    assert cli("clean", cwd=tmp_path).returncode == 0
    left = {str(file.relative_to(tmp_path / "build")) for file in tmp_path.glob("build/**/*")}
    assert left == {*theirs, "01_network", "objects", "reports", "reports/old", "app"}


def test_clean_knows_the_files_of_the_first_release(cli, tmp_path):
    folder = tmp_path / "build/01_network"
    folder.mkdir(parents=True)
    for name in (".boardless", "firmware.elf", "sizes.txt", "notes.txt"):
        (folder / name).touch()
    cli("clean", cwd=tmp_path)
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


def test_a_file_of_somebody_else_is_not_overwritten(tmp_path):
    (tmp_path / "boardless.toml").write_text('sources = ["main.c"]')
    (tmp_path / "main.c").write_text("int main(void) {}")
    theirs = tmp_path / "build/firmware/firmware.elf"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("vendor")
    with pytest.raises(InputError, match=r"firmware\.elf, and the file that is there is not its"):
        Bench(tmp_path).launch()
    assert theirs.read_text() == "vendor"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_build_command_and_its_children_end_with_the_runner(tmp_path, ending):
    command = "(trap '' TERM; sleep 100) & sleep 100 & touch begun; wait"
    (tmp_path / "boardless.toml").write_text(f'command = "{command}"\nimage = "a.elf"')
    with started("build", cwd=tmp_path) as runner:
        while not (tmp_path / "begun").exists():
            assert runner.poll() is None
            time.sleep(0.02)
        family = runner.children(recursive=True)
        runner.send_signal(ending)
        assert len(family) >= 3 and are_gone(family)


def test_a_full_disk_is_not_blamed_on_the_firmware(cli, tmp_path):
    (tmp_path / "boardless.toml").write_text('command = "cp *.toml /dev/full"\nimage = "a.elf"')
    ran = cli("build", cwd=tmp_path, env={"LC_ALL": "C"})
    assert (ran.returncode, "The disk is full" in ran.output) == (2, True), ran.output


def test_a_report_that_finds_the_disk_full_exits_2(cli, tmp_path):
    (tmp_path / "robot_tests").mkdir()
    fill = "os.symlink('/dev/full', r'${OUTPUT_DIR}/summary.md')"
    (tmp_path / "robot_tests/a.robot").write_text(
        f"*** Test Cases ***\nA\n    Evaluate    {fill}\n"
    )
    ran = cli("test", *QEMU, cwd=tmp_path)
    assert (ran.returncode, "The disk is full" in ran.output) == (2, True), ran.output


def test_a_long_failure_of_a_build_command_is_cut_short(tmp_path):
    command = "seq 500; echo a.c:1: error: the cause; seq 500; exit 1"
    (tmp_path / "boardless.toml").write_text(f'command = "{command}"\nimage = "a.elf"')
    with pytest.raises(
        FirmwareError, match=r"failed:\na.c:1: error: the cause\n[\d.\n]{,60}The whole"
    ):
        Bench(tmp_path).launch()
    assert (tmp_path / "build/firmware/build.log").read_text().count("\n") == 1001
