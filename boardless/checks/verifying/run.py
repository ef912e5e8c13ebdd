"""One verification, from boot to verdict."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from boardless.build.programs import LIBRARY
from boardless.checks.checker import RANDOM_INPUTS, Checker, needs_inputs, random_inputs, summary
from boardless.checks.samples import sample_arguments
from boardless.checks.verifying.answers import AnswerCheck, has_answers, is_copy_of
from boardless.checks.verifying.expectation import (
    Expectation,
    ExpectedWord,
    from_values,
    read_expectation,
)
from boardless.checks.verifying.labels import is_result
from boardless.checks.verifying.numbers import Tolerance
from boardless.checks.verifying.output import OutputCheck
from boardless.checks.verifying.verdict import Verdict
from boardless.checks.verifying.words import is_runtime_line, split
from boardless.data.inputs import Row, read_inputs
from boardless.data.references import Reference
from boardless.data.sensitivity import Sensitivity
from boardless.data.tolerance import coarsest
from boardless.image import symbols
from boardless.project.project import Project
from boardless.runs.chip import Chip
from boardless.runs.launch import Launch
from boardless.runs.runner import Runner
from boardless.util import paths
from boardless.util.errors import InputError, NotModelled
from boardless.util.text import counted

MOST_REPLIES_SHOWN = 5
_PRINT_HOOK = re.compile(r"\b(fputc|__io_putchar)\s*\([^;{()]*\)\s*\{")  # Keil's, and ST's


def verify(
    runner: Runner,
    firmware: Path | str,
    expect: Path | str,
    lesson: str | int,
    inputs: Path | str,
    tolerance: Tolerance,
    first_lines: bool,
) -> Verdict:
    if not expect and lesson == "":
        raise InputError(
            "Give --expect, a text file or a Python reference, or give --lesson. "
            "For Unity's tests, use `test --firmware`."
        )
    if expect and firmware and lesson != "":
        raise InputError("With --firmware, give --expect or --lesson, not both.")
    # A learner's folder need not hold the course.
    project = runner.workspace.project
    course = project if project.lessons() else Project(paths.SHIPPED)
    program = runner.workspace.program(lesson if course is project else "", firmware)
    source = expect or course.lesson(lesson).reference
    against = str(expect) or f"the lesson {course.lesson(lesson).name}"
    expectation = read_expectation(source, bool(inputs))
    names = expectation.reference.names if expectation.reference else {}
    columns = runner.settings.input_columns
    rows = read_inputs(inputs, names.get("PICTURES"), columns) if inputs else []
    if shard := runner.settings.shard:
        if not (inputs and "predict" in names) or expectation.text:
            raise InputError("--shard needs --inputs, and a Python reference with predict().")
        rows = rows[shard.rows_of(len(rows))]

    chip = Chip.under_test(runner.launch(program))
    answers = has_answers(names)
    if answers and not expect and expectation.reference and chip.launch.prints_values:
        answers = not is_copy_of(course.lesson(lesson), expectation.reference, chip.launch.image)
    if expect or program.lesson or inputs or (chip.launch.prints_values and not answers):
        verdict = check_output(chip, expectation, against, tolerance, first_lines, rows, inputs)
    elif answers:
        verdict = _check_text(chip, AnswerCheck(Reference(source), against, tolerance))
    else:
        raise InputError(f"{source} has no ANSWERS to compare plain text with: give --expect.")
    conclude(chip, verdict)
    return verdict


def check_output(
    chip: Chip,
    expectation: Expectation,
    against: str,
    tolerance: Tolerance,
    first_lines: bool,
    rows: Sequence[Any] = (),
    inputs: Path | str = "",
) -> Verdict:
    """Send the rows of the file `inputs`, and check all that the chip prints."""
    text, reference = expectation.text, expectation.reference
    if text and reference:
        if not _asks_for_input(chip):
            reference = None  # its `predict` only serves its own printing
        elif not _has_printed_a_number(chip):
            text = None  # what it prints is only a demonstration
    if reference and chip.launch.prints_values:
        if text:
            raise InputError(
                f"{against} has predict(), so give the values that the firmware prints before its "
                "first input in expected(), and not as printed text."
            )
        return _check_values(chip, reference, rows, tolerance, Verdict(against), first_lines)
    expected, count = text or [], len(rows)
    if reference:
        expected, count = _predicted(chip, reference, expected, rows)
    else:
        for _, row in _labelled(chip, rows):
            chip.send(row)
    flags = ("--inputs", str(inputs)) if inputs else ()
    check = OutputCheck(expected, against, tolerance, first_lines, bool(reference), flags)
    verdict = _check_text(chip, check)
    verdict.inputs = count
    return verdict


def _asks_for_input(chip: Chip) -> bool:
    """Runs it up to its first request, if it can make one."""
    image = chip.launch.image
    if symbols.READ_ARRAY in image.symbols or not image.symbols:
        deque(chip.lines(), maxlen=0)
    return chip.request is not None


def _has_printed_a_number(chip: Chip) -> bool:
    if chip.launch.prints_values:
        return chip.value_count > 0
    lines = (line for line in chip.console.text.splitlines() if not is_runtime_line(line))
    return any(is_result(word) for line in lines for word in split(line, 0))


def _check_text(chip: Chip, check: Callable[[Chip], Verdict]) -> Verdict:
    """Check now, and have the chip's other builds checked when it concludes."""
    verdict = check(chip)
    chip.text_checks.append(check)
    chip.was_checked = True
    return verdict


def _check_values(
    chip: Chip,
    reference: Reference,
    rows: Sequence[Any],
    tolerance: Tolerance,
    verdict: Verdict,
    first_lines: bool,
) -> Verdict:
    if first_lines:
        raise InputError(
            "--first-lines is for printed text, and this firmware prints named values."
        )
    checker = Checker(
        chip, reference, tolerance.rtol, tolerance.atol, precision=tolerance.precision
    )
    checker.check_start()
    for label, row in _labelled(chip, rows):
        checker.check_input(row, label)
        if len(rows) <= MOST_REPLIES_SHOWN:
            reply = list(chip.values)[-chip.values_since_inputs :]
            verdict.notes += [f"On {label}, {summary(value)}" for value in reply[-3:]]
    if not rows and chip.request and not reference.defines("predict"):
        verdict.unchecked.append(f"its reply to {chip.request}: define predict()")
    checker.check_end()
    verdict.numbers, verdict.inputs = checker.numbers, checker.inputs
    return verdict


def _predicted(
    chip: Chip, reference: Reference, script: list[ExpectedWord], rows: Sequence[Any]
) -> tuple[list[ExpectedWord], int]:
    """Send the rows or random inputs. Returns the numbers to expect, and the count of inputs."""
    sensitivity, count = Sensitivity(reference), 0
    expected = [each for each in script if each.written and is_result(each.written)]
    if reference.defines("expected"):
        samples = sample_arguments(chip, reference)
        expected = from_values(sensitivity.expectations("expected", samples, {}))
    inputs: Iterator[tuple[str, Any]] = _labelled(chip, rows)
    if not rows and reference.defines("predict"):
        _asks_for_input(chip)
        if needs_inputs(chip, reference):
            inputs = random_inputs(chip, reference, RANDOM_INPUTS)
    for label, row in inputs:
        chip.send(row)
        arrays = list(chip.inputs.values())
        precision = coarsest(*(array.dtype for array in arrays))
        reply = sensitivity.expectations("predict", arrays, {})
        expected += from_values(reply, f", on {label}", precision)
        count += 1
    if all(each.number is None for each in expected):
        raise InputError(f"{reference.path} expects no number, so nothing would be compared.")
    return expected, count


def _labelled(chip: Chip, rows: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    for row in chip.counted(rows):
        yield (row if isinstance(row, Row) else next(iter(row.values()))).label, row


def conclude(chip: Chip, verdict: Verdict) -> None:
    if shard := chip.launch.settings.shard:
        verdict.unchecked += shard.unchecked
    verdict.unchecked += chip.console.target.unchecked()  # while it still has its emulator
    verdict.unchecked += chip.launch.unchecked
    chip.conclude()
    verdict.notes += chip.notes + chip.launch.suppressions.notes
    verdict.notes += chip.launch.stub_notes
    _report_devices(chip, verdict)
    if chip.pause:
        state = chip.pause.text.splitlines()[0].replace("After", "after", 1)
        verdict.notes.append(f"At the end: {state}.")
    verdict.notes += [f"It also passed {other}." for other in chip.launch.alternatives()]
    _say_whose_code(chip.launch, verdict)


def _report_devices(chip: Chip, verdict: Verdict) -> None:
    """A pass says nothing of data that was not played."""
    for each in chip.played:
        if each.attachment.data and not each.was_used:
            raise NotModelled(
                f"Its output is as expected, but the firmware never used the {each.name}, so "
                f"{each.attachment.data.path} was not played."
            )
        if each.attachment.data and not each.reads:
            raise chip.stopped(f"The firmware read no sample of the {each.name}.")
        verdict.notes.append(str(each))
        if each.rows_left:
            verdict.unchecked.append(f"the last {counted(each.rows_left, 'row')} for {each.name}")


def _say_whose_code(launch: Launch, verdict: Verdict) -> None:
    """Nobody should take a pass of our code for a pass of theirs."""
    library = launch.project.own_or_shipped("firmware/nn")
    program = launch.program
    for source in () if program.lesson or program.standalone else program.sources:
        if source == library / f"{LIBRARY}.c":
            verdict.notes.append(f"It was built with the course's library, {source}.")
        hook = _PRINT_HOOK.search(source.read_text(errors="replace"))
        if hook and hook[1] not in launch.image.symbols:
            verdict.unchecked.append(
                f"{hook[1]} in {source.name} and its UART set-up, since printf uses the runtime's: "
                "to check them, give the image that your IDE builds"
            )
