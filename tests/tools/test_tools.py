"""Finding and installing tools, with stand-ins for the user's own."""

import itertools
import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT

from boardless import ToolError, tools
from boardless.tools import apt, host


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_doctor_shows_each_tool_and_how_to_install_it(cli, tmp_path):
    tools.cpp_library()
    well = cli("doctor")
    assert (well.returncode, well.output.count("ok  "), "1.16.1" in well.output) == (0, 6, True)
    bare = cli("doctor", env={"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    assert (bare.returncode, bare.output.count("missing")) == (2, 5)
    assert "sudo apt-get install -y gcc-arm-none-eabi libnewlib-arm-none-eabi" in bare.output


def test_where_apt_fails_the_command_is_printed(cli, tmp_path):
    script(tmp_path / "apt-get", "exit 100")
    (tmp_path / "env").symlink_to(shutil.which("env"))
    ran = cli("build", env={"PATH": str(tmp_path)})
    assert (ran.returncode, apt.COMPILER.install_command in ran.output) == (2, True), ran.output


@pytest.mark.parametrize("status", [0, 100])
def test_apts_own_text_is_shown_only_if_it_fails(cli, tmp_path, status):
    script(tmp_path / "apt-get", f'echo "Get:1 $1"; [ $1 = update ] || exit {status}')
    script(tmp_path / "sudo", 'shift; exec "$@"')
    (tmp_path / "env").symlink_to(shutil.which("env"))
    output = cli("build", env={"PATH": str(tmp_path)}).output
    assert "  reading the package lists\n  downloading and unpacking\n" in output
    assert re.findall("Get:1 (.*)", output) == (["install"] if status else [])


def test_an_old_or_partial_compiler_is_skipped(tmp_path, monkeypatch):
    script(tmp_path / "old/arm-none-eabi-gcc", "echo 'arm-none-eabi-gcc (15:13.3) 10.3.1 2021'")
    script(tmp_path / "bare/arm-none-eabi-gcc", "echo 'arm-none-eabi-gcc (x) 13.2.1'")
    real = apt.COMPILER.find()
    monkeypatch.setenv("PATH", f"{tmp_path}/old:{tmp_path}/bare:{os.environ['PATH']}")
    assert apt.COMPILER.find() == real


def test_a_compiler_that_is_a_wrapper_or_a_link_finds_its_binutils(cli, project, tmp_path):
    (gcc,) = tools.compiler().command
    script(tmp_path / "wrapper/arm-none-eabi-gcc", f'exec {gcc} "$@"')
    (tmp_path / "link").mkdir()
    (tmp_path / "link/arm-none-eabi-gcc").symlink_to(gcc)
    for folder, name in itertools.product(("wrapper", "link"), ("setpriv", "sh", "sleep")):
        (tmp_path / folder / name).symlink_to(shutil.which(name))
    for path in (f"{tmp_path}/wrapper:{os.environ['PATH']}", f"{tmp_path}/link"):
        ran = cli("build", "--lesson", 1, cwd=project, env={"PATH": path})
        assert ran.returncode == 0, ran.output
    ran = cli("build", "--lesson", 1, cwd=project, env={"PATH": f"{tmp_path}/wrapper"})
    assert (ran.returncode, "Add its folder to PATH" in ran.output) == (2, True), ran.output


def test_the_users_own_renode_is_used_if_it_is_our_version(cli, tmp_path):
    ours = tools.renode()
    script(tmp_path / "bin/renode", f'exec {" ".join(ours.command)} "$@"')
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}
    ran = cli("sim", "--lesson", 3, env=env)
    assert (ran.returncode, "Installing" in ran.output) == (0, False), ran.output
    script(tmp_path / "bin/renode", "echo Renode v1.15.3.1234")
    assert "missing  Renode" in cli("doctor", env=env).output


def test_an_interrupted_install_is_done_again(cli, tmp_path):
    half = tmp_path / "boardless/renode-1.16.1/libexec/renode-cli"
    half.mkdir(parents=True)
    (half / "Renode.dll").write_text("cut short")
    packages = os.environ.get("RATTLER_CACHE_DIR", str(tools.cache().parent / "rattler/cache"))
    ran = cli(
        "sim", "--lesson", 3, env={"XDG_CACHE_HOME": str(tmp_path), "RATTLER_CACHE_DIR": packages}
    )
    assert (ran.returncode, "Installing Renode" in ran.output) == (0, True), ran.output
    assert list(tmp_path.glob("boardless/jit-*/*.prof")), "the next start would be slow"


def test_another_host_gets_the_way_in(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(ToolError, match="WSL2"):
        host.require_supported_host()

    script(tmp_path / "bin/uname", "echo Darwin arm64")
    for name in ("invoke", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    ran = subprocess.run([tmp_path / "invoke", "build"], env=env, capture_output=True, text=True)
    assert (ran.returncode, "Darwin arm64" in ran.stderr) == (2, True)
