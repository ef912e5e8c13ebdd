"""Gives a chip its inputs when nobody checks the replies: for `sim` and `debug`."""

from collections import deque
from typing import Any

import numpy as np

from boardless.data.inputs import read_inputs
from boardless.data.references import Reference
from boardless.project.project import Lesson
from boardless.runs.chip import Chip


def default_inputs(lesson: Lesson) -> Any:
    reference = Reference(lesson.reference)
    return reference.call("default_inputs") if "default_inputs" in reference.names else ()


def feed(chip: Chip, file: str = "") -> None:
    """The rows of `file`; or a lesson's `default_inputs()`; or for other firmware, zeros once."""
    lesson = chip.launch.program.lesson
    if file:
        known = Reference(lesson.reference).names if lesson and lesson.reference.is_file() else {}
        for row in read_inputs(file, known.get("PICTURES"), chip.launch.settings.input_columns):
            chip.send(row)
    elif lesson and lesson.reference.is_file():
        for row in default_inputs(lesson):
            chip.send(row)
    else:
        asked = set()
        deque(chip.lines(), maxlen=0)
        while chip.request and chip.request.name not in asked:
            asked.add(chip.request.name)
            chip.send(np.zeros(chip.request.shape))
            deque(chip.lines(), maxlen=0)
