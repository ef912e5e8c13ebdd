"""Which file of a repository is the model in its firmware."""

import os
import re
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from boardless.build.sources import NOT_SOURCES
from boardless.build.standalone import is_vendors
from boardless.model import keras_files, onnx_files
from boardless.model.importers.cube_ai.declarations import MARK
from boardless.model.importers.cube_ai.importer import import_cube_ai
from boardless.util.errors import InputError
from boardless.util.paths import files_under

SUFFIXES = (".tflite", ".lite", *keras_files.SUFFIXES, *onnx_files.SUFFIXES)  # .lite: Edge Impulse
_REPORTED_MODEL = re.compile(r"(?m)^model file *: *(.*\S)")


def find_model(folder: Path) -> Path | None:
    """The trained model, or else the C that Cube.AI has generated from it, if that can be read."""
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
    return models[0] if models else _generated_code(files)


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


def _generated_code(files: list[Path]) -> Path | None:
    weights = (file for file in files if file.name.endswith(("_data.c", "_data_params.c")))
    named = {file.with_name(re.sub(r"_data(_params)?\.c$", ".c", file.name)) for file in weights}
    networks = [file for file in named if file.is_file() and MARK in file.read_bytes()]
    if len(networks) != 1:
        return None
    try:
        import_cube_ai(networks[0])
    except InputError:
        return None
    return networks[0]
