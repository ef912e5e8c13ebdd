"""Keywords that call the firmware's functions, and use its variables."""

import contextlib
import sys
from typing import Any

from boardless.checks.verifying.numbers import Tolerance
from boardless.data.inputs import read_inputs
from boardless.data.references import Reference
from boardless.keywords.base import BootKeywords, keyword
from boardless.util.errors import InputError
from boardless.values import typed_array


class CallKeywords(BootKeywords):
    @keyword
    def run_to(self, place: str, timeout: float | None = None) -> None:
        """Runs until the CPU is about to enter this function, or to run this address."""
        self._live().run_to(place, timeout)

    @keyword
    def call_function(self, function: str, *arguments: Any, prototype: str = "") -> Any:
        """Calls a function of the firmware, and returns its result.

        Text is read as a Python literal if it is one, and is otherwise a string or an enum's name.
        A list or a NumPy array in a variable is filled in place.

        ```robotframework
        VAR    @{y}    0    0
        ${best} =    Call Function    dense    [1, 2, 3, 4]    [0.5, 2]    ${y}    2    2
        ```
        """
        return self._live().call(function, *map(_typed, arguments), prototype=prototype)

    @keyword
    def read_variable(self, name: str) -> Any:
        """Returns a variable of the firmware, or a part of one such as `layers[1].bias`."""
        return self._live().variables[name]

    @keyword
    def write_variable(self, name: str, value: Any) -> None:
        """Sets a variable of the firmware. Text is read as for `Call Function`."""
        self._live().variables[name] = _typed(value)

    @keyword
    def function_should_match_reference(
        self,
        function: str,
        reference: str,
        count: int = 100,
        inputs: str = "",
        rtol: float = 0,
        atol: float = 0,
        prototype: str = "",
    ) -> None:
        """Compares a function with the one of its name in a Python file, as `verify` does.

        It gets the rows of the file `inputs`, or else `count` seeded random inputs.
        """
        from boardless.checks.functions.check import FunctionCheck

        loaded, tolerance = Reference(self._path(reference)), Tolerance(rtol=rtol, atol=atol)
        pictures, columns = loaded.names.get("PICTURES"), self._live().launch.settings.input_columns
        rows = read_inputs(self._path(inputs), pictures, columns) if inputs else []
        with contextlib.redirect_stderr(sys.__stderr__):  # Robot would hold the progress back
            FunctionCheck(self._live(), function, loaded, tolerance, prototype).check(rows, count)


def _typed(given: Any) -> Any:
    """A list or dict stays the same object, so that the call can fill it."""
    if isinstance(given, list):
        given[:] = map(_typed, given)
    elif isinstance(given, dict):
        given.update({name: _typed(value) for name, value in given.items()})
    with contextlib.suppress(InputError):
        return typed_array(given)
    return given
