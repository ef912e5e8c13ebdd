"""Which file of a repository is the model in its firmware."""

import os
import re
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from boardless.build.sources import NOT_SOURCES
from boardless.build.standalone import is_vendors
from boardless.model import keras_files, onnx_files
from boardless.model.importers import c_array
from boardless.model.importers.cube_ai.declarations import MARK
from boardless.model.reader import import_file
from boardless.util.errors import InputError
from boardless.util.paths import files_under

SUFFIXES = (".tflite", ".lite", *keras_files.SUFFIXES, *onnx_files.SUFFIXES)  # .lite: Edge Impulse
_REPORTED_MODEL = re.compile(r"(?m)^model file *: *(.*\S)")
_MODEL_IN_SOURCE = re.compile(MARK + rb"|0x54,\s*0x46,\s*0x4[cC],\s*0x33")  # "TFL3"


def find_model(folder: Path) -> Path | None:
    """The trained model, or else the firmware's own copy of it."""
    files = list(files_under(folder, skipped=NOT_SOURCES))
    models = [
        file
        for file in files
        if file.suffix.lower() in SUFFIXES and not is_vendors(os.path.relpath(file, folder))
    ]
    if len(models) > 1:
        models = _most_like_those_reported(models, files)
    if len(models) > 1:
        listed = "".join(f"\n  {os.path.relpath(file)}" for file in models)
        raise InputError(f"Which model is in the firmware? Give --model one of:{listed}")
    return models[0] if models else _source_with_the_model(folder, files)


def _most_like_those_reported(models: list[Path], files: list[Path]) -> list[Path]:
    """Cube.AI's report on each network has the model's path on its author's computer."""
    reports = (file for file in files if file.name.endswith("_generate_report.txt"))
    chosen = set()
    for path in _REPORTED_MODEL.findall("\n".join(x.read_text(errors="replace") for x in reports)):
        likeness = {model: _parts_in_common(model, PureWindowsPath(path)) for model in models}
        most = max(likeness.values())
        chosen |= {model for model in models if likeness[model] == most}
    return [model for model in models if model in chosen] or models


def _parts_in_common(here: Path, there: PureWindowsPath) -> int:
    """At their ends."""
    pairs = zip(reversed(here.parts), reversed(there.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _source_with_the_model(folder: Path, files: list[Path]) -> Path | None:
    """Cube.AI's generated C, or a .tflite file as an array, if just one can be read."""
    found = []
    for file in (each for each in files if each.suffix.lower() in c_array.SUFFIXES):
        is_generated = file.with_stem(f"{file.stem}_data").is_file()
        if is_generated or not is_vendors(os.path.relpath(file, folder)):
            found += [file] if _MODEL_IN_SOURCE.search(file.read_bytes()) else []
    if len(found) != 1:
        return None
    try:
        import_file(found[0])
    except InputError:
        return None
    return found[0]
