"""Boardless's own C is compiled once for all projects."""

import logging
import re
import shutil

import pytest

from boardless import Bench
from boardless.util import paths


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/boardless/objects"


@pytest.fixture
def build(tmp_path, caplog):
    """In a new project. Gives the names of the sources that it compiled, and the release image."""

    def build(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "main.c").write_text("int main(void) {}")
        workspace = Bench(tmp_path / name).workspace
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "boardless"):
            workspace.build(workspace.programs(firmware=tmp_path / name / "main.c"))
        (image,) = tmp_path.glob(f"{name}/build/*/firmware.elf")
        return set(re.findall(r" -c \S*?(\w+\.c) ", caplog.text)), image

    return build


def test_a_second_project_compiles_only_its_own_code(kept, build, tmp_path):
    compiled, first = build("first")
    assert compiled > {"main.c", "uart.c", "shadow.c"}
    compiled, second = build("second")
    assert compiled == {"main.c"}
    assert second.with_suffix(".bin").read_bytes() == first.with_suffix(".bin").read_bytes()
    assert bytes(tmp_path / "first") not in second.with_name("check.elf").read_bytes()

    damaged = next(file for file in kept.glob("*.o") if b"/board/uart.c" in file.read_bytes())
    damaged.write_bytes(damaged.read_bytes()[:-1])
    assert build("third")[0] == {"main.c", "uart.c"}


def test_an_upgrade_in_place_is_compiled(kept, build, tmp_path, monkeypatch):
    for name in ("board", "sanitizer", "nn"):
        shutil.copytree(paths.FIRMWARE / name, tmp_path / "package/firmware" / name)
    monkeypatch.setattr(paths, "SHIPPED", tmp_path / "package")
    monkeypatch.setattr(paths, "FIRMWARE", tmp_path / "package/firmware")
    build("first")
    with (paths.FIRMWARE / "board/uart.c").open("a") as source:
        source.write("int added;\n")
    assert build("second")[0] == {"main.c", "uart.c"}


def test_a_cache_that_cannot_be_written_is_done_without(kept, build):
    kept.parent.mkdir(parents=True)
    kept.touch()
    assert "uart.c" in build("first")[0]
