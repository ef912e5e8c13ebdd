import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from images import POOL

from boardless import Bench
from boardless.util import text

ROOT = Path(__file__).resolve().parent.parent
QEMU = ("--emulator", "qemu")  # for a command whose emulator does not matter: it starts far sooner

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def copy_course(folder):
    """As in a project from `init --course`, the runtime stays in the package."""
    for name in ("firmware/lessons", "firmware/nn", "reference", "robot_tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def keep_lessons(project, *numbers):
    """Deletes the others and their suites, which take time to build and to run."""
    for lesson in project.glob("firmware/lessons/*"):
        if int(lesson.name[:2]) not in numbers:
            shutil.rmtree(lesson)
            (project / f"robot_tests/{lesson.name}.robot").unlink()


@pytest.fixture(scope="session", autouse=True)
def shared_emulators():
    """Hundreds of tests make a bench, and each would start its own Renode."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("boardless.bench.Pool", lambda: POOL)
        yield


@pytest.fixture(autouse=True)
def notes_not_yet_told():
    text._print_once.cache_clear()


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A copy of the lessons that no test edits."""
    return copy_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def project(tmp_path):
    """A copy of the lessons for one test to edit, at a path that is awkward on purpose."""
    return copy_course(tmp_path / "mon répertoire $1 [a]")


@pytest.fixture(scope="session")
def bench(course):
    return Bench(course)


@pytest.fixture(params=["renode", "qemu"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def write_c(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("programs"), itertools.count()

    def write(source, name="main.c"):
        file = folder / str(next(numbers)) / name
        file.parent.mkdir()
        file.write_text(source)
        return file

    return write


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes a network, or the bytes of a file, and returns its path."""
    folder, numbers = tmp_path_factory.mktemp("models"), itertools.count()

    def save(network):
        file = folder / f"{next(numbers)}.tflite"
        file.write_bytes(network if isinstance(network, bytes) else network.file())
        return file

    return save


@pytest.fixture(scope="session")
def cli(course):
    """Runs `boardless`. The result's `output` has both of its streams."""

    def run(*arguments, cwd=course, input="", env=None, program="boardless"):
        ran = subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=cwd,
            input=input,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        ran.output = ran.stdout
        assert "Traceback (most recent" not in ran.output, ran.output
        return ran

    return run
