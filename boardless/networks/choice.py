"""Which of an image's networks is meant."""

import re

from boardless.image.image import Image
from boardless.image.names import readable
from boardless.networks.runtimes import find_networks
from boardless.networks.runtimes.base import Network, names_in
from boardless.networks.runtimes.tflite_micro import ALLOCATE, INVOKE
from boardless.util.errors import InputError
from boardless.util.text import printable

USE_FUNCTION = "verify --function NAME --expect reference.py checks any function that predicts."
KNOWN = "Cube.AI, TFLite Micro, Edge Impulse or Boardless's export"
PREDICTS = re.compile(r"predict|infer|classif|forward|neural|network|(\b|_)(nn|cnn|ai)(\b|_)", re.I)
LIBRARIES = re.compile(r"arm_|HAL_|ai_platform|_")
FUNCTIONS_LISTED = 8


def choose_network(image: Image, name: str) -> Network:
    networks = find_networks(image)
    if not networks:
        raise InputError(printable(_none_found(image)))
    chosen = [each for each in networks if name in ("", each.name)]
    if len(chosen) == 1:
        return chosen[0]
    problem = f"has no network {name!r}. It has" if name else f"has {len(networks)} networks"
    lines = [f"{image.path.name} {problem}:", *(f"  {each}" for each in networks)]
    raise InputError(printable("\n".join([*lines, "Pick one with --network NAME.", USE_FUNCTION])))


def _calls_in_order(image: Image) -> dict[str, str]:
    """For each function that may run a network, the one that initialises it."""
    cubes = names_in(image, r"(ai_\w+)_create") + names_in(image, r"(stai_\w+)_run")
    return {INVOKE: ALLOCATE} | {f"{name}_run": f"{name}_init" for name in cubes}


def _none_found(image: Image) -> str:
    if not image.symbols:
        return f"{image.path.name} has no symbols, and no Cube.AI network. Give the ELF file."
    for run, set_up in _calls_in_order(image).items():
        if run in image.symbols and set_up not in image.symbols:
            second, first = readable([run, set_up])
            return f"{image.path.name} has {second}, but no call of {first}, which must come first."
    lines = [
        f"{image.path.name} has no network of {KNOWN}.",
        "The linker leaves out one that the firmware never runs.",
    ]
    functions = sorted(
        (each for each in image.symbols.values() if each.is_function), key=lambda each: -each.size
    )
    names = dict.fromkeys(readable([each.name for each in functions]))
    if likely := [name for name in names if PREDICTS.search(name) and not LIBRARIES.match(name)]:
        lines.append(f"By their names, these may be one: {', '.join(likely[:FUNCTIONS_LISTED])}.")
    return "\n".join([*lines, USE_FUNCTION])
