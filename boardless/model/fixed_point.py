"""tflite-micro's integer arithmetic. Qn means that n of an int32's bits are the fraction.

Values travel as int64 arrays, so that nothing overflows unless the chip's would.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from boardless.model.tensor import Array

ONE = 2**31 - 1  # the nearest to 1 in Q31
INT16_RANGE = (-(2**15), 2**15 - 1)


def round_away(values: ArrayLike) -> Array:
    exact = np.asarray(values, np.float64)
    return np.asarray(np.trunc(exact + np.copysign(0.5, exact)))


def split(real: ArrayLike) -> tuple[Array, Array]:
    """A real factor as (Q31 fraction from 0.5 to 1, power of two). A tiny one becomes 0."""
    mantissa, exponent = np.frexp(np.asarray(real, np.float64))
    fraction = round_away(mantissa * 2**31).astype(np.int64)
    carry = fraction >> 31
    fraction, power = fraction >> carry, exponent + carry
    return np.where(power < -31, 0, fraction), np.where(power < -31, 0, power)


def multiply(a: ArrayLike, b: ArrayLike) -> Array:
    """The product over 2^31, with halves rounded up."""
    product = np.asarray(np.asarray(a, np.int64) * np.asarray(b, np.int64))
    product += 2**30
    product >>= 31
    return product


def round_shift(values: Array, bits: ArrayLike) -> Array:
    """Divides by 2^bits, with halves rounded away from zero."""
    bits = np.asarray(bits, np.int64)
    rounded = np.asarray(values + ((1 << bits) >> 1))
    rounded -= (values < 0) & (bits > 0)  # or a negative half would go up
    rounded >>= bits
    return rounded


def rescale(values: Array, fraction: Array, power: Array) -> Array:
    """Multiplies by a split factor. It rounds twice, and that is what sets tflite-micro apart."""
    raised = values.astype(np.int32)  # which wraps, as on the chip
    if np.any(power > 0):
        raised = raised << np.maximum(power, 0).astype(np.int32)
    return round_shift(multiply(raised, fraction), np.maximum(-power, 0))


def _q(real: float, bits: int = 31) -> int:
    return round(math.ldexp(real, bits))


def _double(values: Array, times: int) -> Array:
    return np.asarray(np.clip(values << times, -(2**31), ONE))


def exp_negative(values: Array, bits: int) -> Array:
    """e^x in Q31, for x of 0 or under in Q`bits`."""
    quarter = 1 << (bits - 2)
    part = values % quarter - quarter
    # A Taylor series about -1/8 covers the part from -1/4 to 0.
    x = _double(part, 31 - bits) + _q(1 / 8)
    square = multiply(x, x)
    higher = round_shift(multiply(square, square), 2) + multiply(square, x)
    series = x + round_shift(multiply(higher, _q(1 / 3)) + square, 1)
    result = _q(math.exp(-1 / 8)) + multiply(_q(math.exp(-1 / 8)), series)
    # Each bit of the whole quarters that remain brings one more factor.
    for power in range(-2, 31 - bits):
        present = (part - values) >> (bits + power) & 1
        result = np.where(present, multiply(result, _q(math.exp(-(2.0**power)))), result)
    return np.where(values == 0, ONE, result)


def _two_over_one_plus(x: Array) -> Array:
    """In Q29, by Newton's method, for x from 0 to 1 in Q31."""
    half = (x + ONE + 1) >> 1
    guess = _q(48 / 17, 29) + multiply(half, _q(-32 / 17, 29))
    for _ in range(3):
        guess = guess + _double(multiply(guess, _q(1, 29) - multiply(half, guess)), 2)
    return guess


def one_over_one_plus(x: Array) -> Array:
    return _double(_two_over_one_plus(x), 1)


def logistic(values: Array) -> Array:
    """From Q27 to Q31."""
    upper = one_over_one_plus(exp_negative(-np.abs(values), 27))
    return np.select([values > 0, values < 0], [upper, ONE - upper], _q(1 / 2))


def tanh(values: Array) -> Array:
    """From Q27 to Q31. Reading the value as Q26 doubles it."""
    upper = _two_over_one_plus(exp_negative(-np.abs(values), 26)) - _q(1, 29)
    return np.asarray(np.sign(values) * _double(upper, 2))


def inverse_square_root(values: Array) -> tuple[Array, Array]:
    """Of integers from 1 to 2^29, as a Q31 fraction and a power of two. Newton's method, in Q28."""
    pairs = (31 - np.frexp(values)[1].astype(np.int64)) // 2 - 1  # of bits that it moves up by
    half = round_shift((values << 2 * pairs) >> 1, 1)
    guess = np.full(values.shape, _q(1, 28))
    for _ in range(5):
        cube = _double(multiply(multiply(guess, guess), guess), 6)
        guess = _double(multiply(_q(1.5, 28), guess) - multiply(half, cube), 3)
    fraction, power = multiply(guess, _q(math.sqrt(0.5))), pairs - 11
    fraction, power = fraction << np.maximum(power, 0), np.minimum(power, 0)
    return np.where(values > 1, fraction, ONE), np.where(values > 1, power, 0)
