"""One verification of a function, from boot to verdict."""

import contextlib
from pathlib import Path

from boardless.checks.functions.check import FunctionCheck
from boardless.checks.verifying.numbers import Tolerance
from boardless.checks.verifying.run import conclude
from boardless.checks.verifying.verdict import Verdict
from boardless.data.inputs import read_inputs
from boardless.data.references import Reference
from boardless.runs.chip import Chip
from boardless.runs.launch import Launch
from boardless.util.errors import InputError


def verify_function(
    launch: Launch,
    function: str,
    expect: Path | str,
    inputs: Path | str,
    count: int,
    tolerance: Tolerance,
    prototype: str,
    run_to: str,
) -> Verdict:
    if Path(expect).suffix.lower() != ".py":
        raise InputError(f"--function needs --expect, a Python file that defines {function}().")
    reference, columns = Reference(Path(expect).expanduser()), launch.settings.input_columns
    rows = read_inputs(inputs, reference.names.get("PICTURES"), columns) if inputs else []
    with contextlib.closing(Chip(launch)) as chip:
        if run_to:
            chip.run_to(run_to)
        check = FunctionCheck(chip, function, reference, tolerance, prototype)
        check.check(rows, count)
        verdict = Verdict(str(expect), numbers=check.numbers, inputs=check.inputs)
        verdict.notes.append(f"The function: {check.prototype.text}")
        verdict.unchecked += [
            f"{name}, which {expect} does not give" for name in sorted(check.unchecked)
        ]
        conclude(chip, verdict)
    return verdict
