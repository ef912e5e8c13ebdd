"""What `init` writes for a project that exists already: a suite for its own network."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from boardless.build.own_projects import own_projects
from boardless.frontends.model_search import find_model
from boardless.model import keras_files, onnx_files
from boardless.model.importers import c_array
from boardless.project.project import SETTINGS_FILE, Project, find_project
from boardless.util.errors import InputError

EXTRAS = dict.fromkeys(keras_files.SUFFIXES, "keras") | dict.fromkeys(onnx_files.SUFFIXES, "onnx")
OTHER_PROJECTS = ("*.uvprojx", "*.uvproj", "*.ewp", "platformio.ini", "*.ioc")  # Keil, IAR, ...
SUITE_FILE = "robot_tests/network.robot"
SUITE = """\
*** Settings ***
Documentation       The network on the chip against the one that was trained.

Library             boardless.Keywords


*** Test Cases ***
"""
WITH_MODEL = """\
The Network Is The {title}
    # With inputs=x.npy and labels=y.npy, Model Accuracy Should Be At Least can follow.
    Network Should Match Model    model={path}
"""
WITHOUT_MODEL = """\
The Firmware Reaches Main
    Boot Firmware
    Run To    main
    # To check a prediction, add one of these:
    # Network Should Match Model    model=net.tflite
    # Function Should Match Reference    predict    reference.py
"""
NO_MODEL = (
    "\nThere is no model file here, so the suite checks no prediction yet. "
    f"{SUITE_FILE} shows how to add one."
)
OWN_COPY = f"\nThat is the firmware's own copy. Name the trained model in {SUITE_FILE} if you can."


@dataclass(frozen=True)
class Adoption:
    files: dict[str, bytes]
    extra: str  # of the package, that reading the model needs
    note: str


def adopt(folder: Path, model: str) -> Adoption | None:
    """None if the folder has no firmware of its own."""
    files = {}
    if (folder / SETTINGS_FILE).is_file():
        if not _names_firmware(find_project(folder)):
            return None
    elif found := own_projects(folder) if folder.is_dir() else []:
        files[SETTINGS_FILE] = _settings(folder, found).encode()
    else:
        _refuse_other_projects(folder)
        return None
    file = _given_model(folder, model) if model else find_model(folder)
    if file is None:
        return Adoption(files | {SUITE_FILE: (SUITE + WITHOUT_MODEL).encode()}, "", NO_MODEL)
    path = os.path.relpath(file, folder)
    is_source = file.suffix.lower() in c_array.SUFFIXES
    title = "One In Its Source" if is_source else "Trained Model"
    files[SUITE_FILE] = (SUITE + WITH_MODEL.format(title=title, path=_as_robot_text(path))).encode()
    note = f"\nThe suite compares the firmware's network with {path}."
    note += OWN_COPY if is_source and not model else ""
    return Adoption(files, EXTRAS.get(file.suffix.lower(), ""), note)


def _refuse_other_projects(folder: Path) -> None:
    """The example would pass there, and say nothing about the firmware beside it."""
    patterns = ("*/" * depth + name for depth in range(3) for name in OTHER_PROJECTS)
    if found := next((file for pattern in patterns for file in folder.glob(pattern)), None):
        raise InputError(
            f"Boardless cannot build {found}, but it can test the image that your own build makes. "
            f'Name that in {folder / SETTINGS_FILE}, as in image = "out/app.elf" (or .axf, .out '
            "or .hex), and run init again.\nFor an example project, give init a new folder."
        )


def _names_firmware(project: Project) -> bool:
    return bool(project.sources or project.image or project.folder or own_projects(project.root))


def _settings(folder: Path, projects: list[Path]) -> str:
    names = [os.path.relpath(each, folder) for each in projects]
    lines = ['folder = "{}"'.format(re.sub(r'["\\]', r"\\\g<0>", name)) for name in names]
    if len(lines) > 1:
        listed = "".join(f"\n  {line}" for line in lines)
        raise InputError(
            f"There are several projects here. Put one of these lines in {folder / SETTINGS_FILE}, "
            f"and run init again:{listed}"
        )
    return f'{lines[0]}\n# stubs = ["MX_USB_HOST_Init"]  # functions that return at once\n'


def _given_model(folder: Path, model: str) -> Path:
    file = Path(model).expanduser()
    if not file.is_file():
        raise InputError(f"The model {model} does not exist.")
    if Path(os.path.relpath(file, folder)).parts[0] == "..":
        raise InputError(f"CI will not have {model}. Copy it into {folder.resolve()} first.")
    return file


def _as_robot_text(text: str) -> str:
    """So that it stays one argument, and names no variable."""
    return re.sub(r"[\\$@&%]|(?<= ) ", r"\\\g<0>", text)
