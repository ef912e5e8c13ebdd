"""Loads a Keras file, or says which of its layers stand in the way. See keras_process.py."""

import importlib
import json
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from boardless.util.errors import ToolError
from boardless.util.temporary import swept_prefix

OTHER_FLOATS = re.compile(r'"((?:mixed_)?b?float16|float64)"')
# Keras 2 keeps these outside keras.layers, and Keras 3 names the module of each.
INTERNAL_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
ADVICE = "Replace them with standard layers, or convert the model to .tflite yourself."


def imported(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ToolError(f"{error}. Install it with: pip install tensorflow tf-keras") from None


def load(file: Path) -> tuple[Any, Any]:
    """The Keras that wrote the file, and the model."""
    tf = imported("tensorflow")
    version, config = _version_and_config(file)
    keras = imported("tf_keras" if version.startswith(("1.", "2.")) else "keras")
    # Users give these as activations, and Keras saves them under names that it cannot load.
    known = {f.__name__: f for f in (tf.nn.relu6, tf.nn.leaky_relu, tf.nn.softmax)}
    if '"function_type": "lambda"' in config:  # which Keras 2 would run without asking
        raise ValueError(_problems(keras, config) or f"it has a Lambda layer. {ADVICE}")
    with tempfile.TemporaryDirectory(prefix=swept_prefix("keras")) as folder:
        # The converter has no kernels for a model of mixed precision, or of doubles.
        if (plain := OTHER_FLOATS.sub('"float32"', config)) != config:
            file = _with_config(file, plain, Path(folder, file.name))
        try:
            return keras, keras.models.load_model(file, known, compile=False, safe_mode=True)
        except Exception as error:  # Keras raises errors of any class
            cause = str(error).rpartition("Exception encountered: ")[2]  # after the whole config
            raise ValueError(_problems(keras, config) or cause) from None


def _with_config(file: Path, config: str, copy: Path) -> Path:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy, "w") as target:
            for name in source.namelist():
                target.writestr(name, config if name == "config.json" else source.read(name))
    else:
        with imported("h5py").File(shutil.copyfile(file, copy), "r+") as stored:
            stored.attrs["model_config"] = config
    return copy


def _version_and_config(file: Path) -> tuple[str, str]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            version = json.loads(archive.read("metadata.json")).get("keras_version", "")
            return version, archive.read("config.json").decode()
    with imported("h5py").File(file) as stored:
        if "model_config" not in stored.attrs:
            raise ValueError("it holds weights, but no model. Save the model with model.save().")
        texts = (stored.attrs.get(name, "") for name in ("keras_version", "model_config"))
        version, config = (text.decode() if isinstance(text, bytes) else text for text in texts)
        return version, config


def _layers(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A model's entry in the file, and those of the layers inside it."""
    yield entry
    config = entry["config"]
    inside = config if isinstance(config, list) else config.get("layers") or [config.get("layer")]
    for layer in inside:
        if isinstance(layer, dict) and "class_name" in layer:
            yield from _layers(layer)


def _problems(keras: Any, config: str) -> str:
    """The layers that Keras cannot load from the file alone, if there are any."""
    standard = {*dir(keras.layers), *INTERNAL_LAYERS, "Sequential", "Functional", "Model"}
    names = defaultdict(list)
    for layer in _layers(json.loads(config)):
        kind, is_keras_own = layer["class_name"], str(layer.get("module")).startswith("keras.")
        if kind == "Lambda" and "lambda" in json.dumps({**layer["config"], "name": ""}):
            names["Lambda, whose Python code is not safe to run"].append(layer["config"]["name"])
        elif kind not in standard and not is_keras_own:
            names[f"{kind}, whose code is not in the file"].append(layer["config"].get("name", ""))
    lines = [f"  {problem}: {', '.join(layers)}" for problem, layers in names.items()]
    return "\n".join(["it has layers that cannot be loaded.", *lines, ADVICE]) if lines else ""
