"""Makes Python code round at random, to show how far rounding can move its results.

This is Monte Carlo arithmetic. `with_noise` rewrites a module so that its operators and calls go
through a `Noise`, which moves each float result by about as much as rounding may have.
"""

import ast
import copy
import math
import operator
import random
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from boardless.data.loop_sums import error_of_product, error_of_sum
from boardless.data.tolerance import Precision, epsilon

NOISE = "__noise__"  # what rewritten code calls its `Noise`
EXACT_BITS = 16  # a result with no more significant bits is taken to be exact, as 3 and 0.25 are
ROUNDINGS = 2  # in one operation, with those of storing its operands
WALK = 1 / 6  # a sum's roundings add up as a random walk, on partial sums that may not yet cancel
# Equal terms all round one way, so a sum's error can also grow with their number.
DRIFT_PER_TERM = 1 / 32
LOOP_SHARE = 1 / 2  # of the error that a plain loop really has; several deviations are allowed

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
_ADDING = {"add", "iadd", "sub", "isub", "subtract"}
_MULTIPLYING = {"mul", "imul", "multiply", "truediv", "itruediv", "divide", "pow", "ipow", "power"}
# Each is a sum of terms that are linear in every argument.
_SUMMING_ONE_ARRAY = {"sum", "nansum", "fsum", "cumsum", "mean", "nanmean", "trace"}
_SUMMING = {
    *_SUMMING_ONE_ARRAY,
    *("convolve", "correlate"),
    *("matmul", "imatmul", "dot", "vdot", "vecdot", "matvec", "inner", "tensordot", "einsum"),
}
_EXACT = {
    *("floor", "ceil", "rint", "trunc", "sign", "copysign", "absolute", "fabs", "negative"),
    *("positive", "maximum", "minimum", "fmax", "fmin", "heaviside", "floor_divide", "remainder"),
    *("fmod", "ldexp", "isclose", "equal", "not_equal", "less", "less_equal", "greater"),
    "greater_equal",
}
_COMPOSITE = {"var", "std", "prod", "cumprod", "polyval", "interp", "diff", "cov", "average"}
_COMPOSITE_MODULES = ("numpy.fft", "numpy.linalg", "numpy.polynomial")
_KNOWN_PACKAGES = {*sys.stdlib_module_names, "numpy", "boardless", "__main__", ""}

Function = Callable[..., Any]


class Noise:
    """`size` is the relative size of one rounding. Its sign turns every change the other way."""

    def __init__(self, size: float, seed: int, precision: Precision) -> None:
        self._size, self._precision = size, precision
        self.has_seen_float32 = False  # as the type of a result
        self._draw_array = np.random.default_rng(seed).standard_normal
        self._draw = random.Random(seed).gauss

    def operate(self, name: str, left: Any, right: Any) -> Any:
        """Stands for an operator; `name` is its function in the module `operator`."""
        step = self._sum if name in _SUMMING else self._arithmetic
        return step(getattr(operator, name), left, right)

    def calling(self, function: Any) -> Any:
        """What to call in place of `function`."""
        name = str(getattr(function, "__name__", ""))
        module = str(getattr(function, "__module__", None) or "")
        is_own = NOISE in getattr(function, "__builtins__", ()) or module.startswith("reference_")
        if is_own or name in _EXACT:
            return function
        if isinstance(array := getattr(function, "__self__", None), np.ndarray):
            if name in _SUMMING | _COMPOSITE:
                return partial(self.calling(getattr(np, name)), array)
            return function
        if module.partition(".")[0] not in _KNOWN_PACKAGES:
            return partial(self._opaque, function)
        if name in _SUMMING:
            return partial(self._sum, function)
        if name in _COMPOSITE or module.startswith(_COMPOSITE_MODULES):
            return partial(self._opaque, function)
        if isinstance(function, np.ufunc) and name in _ADDING | _MULTIPLYING:
            return partial(self._arithmetic, function)
        if isinstance(function, np.ufunc) or module == "math":
            return partial(self._elementary, function)
        return function

    def _arithmetic(self, function: Function, *operands: Any, **options: Any) -> Any:
        left, right = operands[:2]
        if function.__name__ in _ADDING and (_is_float(left) or _is_float(right)):
            sizes = _where_inexact(left) + _where_inexact(right)  # before `+=` overwrites one
        else:
            sizes = 0
        result = function(*operands, **options)
        if not _is_float(result):
            return result
        # 1 + 1e-20 looks exact, and is not.
        if isinstance(result, np.ndarray):
            own = np.where(sizes > 0, abs(result), _where_inexact(result))
        else:
            own = abs(result) if sizes else _where_inexact(result)
        return self._moved(result, sizes + ROUNDINGS * own)

    def _elementary(self, function: Function, *arguments: Any, **options: Any) -> Any:
        """Such as exp: a library may miss even a result of exactly 1."""
        stored = [self._stored(argument, 1) for argument in arguments[:1]]
        result = function(*stored, *arguments[1:], **options)
        return self._moved(result, ROUNDINGS * abs(result)) if _is_float(result) else result

    def _sum(self, function: Function, *arguments: Any, **options: Any) -> Any:
        """The chip may add the terms in any order, and they may cancel."""
        if function in (sum, math.fsum):
            arguments = (list(arguments[0]), *arguments[1:])  # it may be a generator
        settings = {name: option for name, option in options.items() if name != "out"}
        is_product = function.__name__ not in _SUMMING_ONE_ARRAY
        factors = len(arguments) if function.__name__ == "einsum" else 2 if is_product else 1
        arrays = [_as_array(each) if n < factors else None for n, each in enumerate(arguments)]
        if not any(map(_is_float, arrays)):
            return function(*arguments, **options)

        def of_each(change: Function) -> Any:
            pairs = zip(arguments, arrays, strict=True)
            return function(
                *(a if f is None else change(f.astype(float)) for a, f in pairs), **settings
            )

        magnitude, count = abs(of_each(abs)), abs(of_each(np.ones_like))
        of_loop = self._loop_error(function, arrays, arguments, options)
        result = function(*arguments, **options)
        if not _is_float(result):
            return result
        if is_mean := "mean" in function.__name__:
            count = np.size(arguments[0]) / max(1, np.size(result))
        sizes = (1 + WALK * np.sqrt(count)) * magnitude + DRIFT_PER_TERM * count * abs(result)
        if of_loop is not None and of_loop.size == np.size(result):
            error = of_loop.reshape(np.shape(result)) / (count if is_mean else 1)
            # The drift above allows for the part of a sum that does not cancel.
            error *= 1 - abs(result) / np.where(magnitude > 0, magnitude, 1)
            sizes = np.maximum(sizes, LOOP_SHARE * error / (epsilon(self._precision) / 2))
        return self._moved(result, sizes)

    def _loop_error(
        self, function: Function, arrays: list[Any], arguments: Any, options: dict[str, Any]
    ) -> Any:
        name, (first, *others) = function.__name__, arrays
        if first is not None and name in ("sum", "mean"):
            axis = options.get("axis", arguments[1] if others else None)
            return error_of_sum(first, 0 if function is sum else axis, self._precision)
        if first is not None and others and others[0] is not None:
            return error_of_product(name, first, others[0], self._precision)
        return None

    def _opaque(self, function: Function, *arguments: Any, **options: Any) -> Any:
        """Another library's steps are hidden, so its arguments move as if it summed them."""
        moved = [
            self._stored(each, math.sqrt(max(each.shape, default=1)))
            if isinstance(each, np.ndarray)
            else each
            for each in arguments
        ]
        return function(*moved, **options)

    def _stored(self, number: Any, roundings: float) -> Any:
        if not _is_float(number):
            return number
        return self._moved(copy.copy(number), roundings * _where_inexact(number))

    def _moved(self, result: Any, sizes: Any) -> Any:
        """An array changes in place, as it may be the target of `+=` or `out=`."""
        self.has_seen_float32 |= getattr(result, "dtype", None) == "float32"
        if not isinstance(result, np.ndarray):
            change = self._size * self._draw() * float(sizes)
            return result + change if math.isfinite(change) else result
        changes = self._size * self._draw_array(result.shape) * sizes
        result += np.where(np.isfinite(changes), changes, 0)
        return result


def _is_float(number: Any) -> bool:
    if isinstance(number, np.ndarray):
        return bool(number.dtype.kind == "f")
    return isinstance(number, float | np.floating)


def _as_array(argument: Any) -> Any:
    """As an array, if it is an array or a list of real numbers; else None."""
    if isinstance(argument, list | tuple):
        try:
            argument = np.asarray(argument)
        except (TypeError, ValueError):
            return None
    return argument if isinstance(argument, np.ndarray) and argument.dtype.kind in "biuf" else None


def _where_inexact(number: Any) -> Any:
    """Each float's magnitude, or 0 where it needs no rounding."""
    if not _is_float(number):
        return 0
    if not isinstance(number, np.ndarray):
        return 0 if (math.frexp(number)[0] * 2**EXACT_BITS).is_integer() else abs(number)
    scaled = np.ldexp(np.frexp(number)[0], EXACT_BITS)
    return np.where(scaled == np.trunc(scaled), 0, abs(number))


class _Rewriter(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not (name := _OPERATORS.get(type(node.op))):
            return node
        return _call("operate", ast.Constant(name), node.left, node.right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not (name := _OPERATORS.get(type(node.op))):
            return node
        before = copy.copy(node.target)
        before.ctx = ast.Load()
        result = _call("operate", ast.Constant(f"i{name}"), before, node.value)
        return ast.copy_location(ast.Assign([node.target], result), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = _call("calling", node.func)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern allows only literals


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(NOISE, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])


def with_noise(module: ast.Module) -> ast.Module:
    rewritten: ast.Module = _Rewriter().visit(module)
    return ast.fix_missing_locations(rewritten)
