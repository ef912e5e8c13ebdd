"""The compiler's options."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from boardless.project.settings import has_spare_memory

# release is the image to flash. check adds run-time checks; debug has them too, unoptimised.
# The compact ones fit their checks into the chip's own memory, for QEMU.
Variant = Literal["release", "check", "debug", "check-compact", "debug-compact"]
_COMPACT_OF: dict[Variant, Variant] = {"check": "check-compact", "debug": "debug-compact"}
COMPACT = tuple(_COMPACT_OF.values())


def for_emulator(variant: Variant, emulator: str, for_coverage: bool = False) -> Variant:
    if for_coverage and variant == "check":  # the optimiser would blur which lines have run
        variant = "debug"
    return variant if has_spare_memory(emulator) else _COMPACT_OF.get(variant, variant)


CPU = ["-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]

# Every variant must compute the same bits: nothing is fused, and GCC does not work out a
# function for itself that the C library might round another way.
_LIBRARY_MATHS = ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh")
# newlib's <inttypes.h> has PRId64 only after these, which Debian's <stdint.h> leaves out.
_INT64 = [f"-D__{name}_t_defined=1" for name in ("int64", "int_least64", "int_fast64")]
OLDER_HEADERS = f"-isystem{Path(__file__).with_name('headers')}"
NEWLIB = [*_INT64, OLDER_HEADERS]  # as the IDEs' toolchains have it
# Other headers brought these until GCC 11 and 13, and TFLite Micro of that time relies on it.
ONCE_IMPLIED = ["-includelimits", "-includecstdint"]
NO_ABI_NOTES = "-Wno-psabi"  # on C++ containers, about linking with code from GCC 6
SECTIONS = ["-ffunction-sections", "-fdata-sections"]
COMMON = [
    "-g",
    *SECTIONS,
    "-ffp-contract=off",
    *_INT64,
    NO_ABI_NOTES,
    *(f"-fno-builtin-{name}{suffix}" for name in _LIBRARY_MATHS for suffix in ("", "f")),
]

_ROUNDING = ("lround", "lrint", "llround", "llrint")
RUN_TIME_CHECKS = [
    "-ftrivial-auto-var-init=pattern",
    "-fsanitize=bounds-strict,integer-divide-by-zero,signed-integer-overflow",
    "-fsanitize=shift-exponent,float-cast-overflow",  # GCC defines a left shift of any number
    "-fsanitize=kernel-address",
    "-fsanitize-address-use-after-scope",
    *(f"--param=asan-{name}=1" for name in ("globals", "stack", "instrument-allocas")),
    "-fno-delete-null-pointer-checks",  # or GCC drops a store through a pointer it knows is null
    # Or GCC drops a block that is never read, with its bugs.
    *(f"-fno-builtin-{name}" for name in ("malloc", "calloc", "realloc", "free")),
    # Or a message would name the memcpy that GCC has made of it.
    *(f"-fno-builtin-{name}" for name in ("memmove", "strcpy", "strcat", "sprintf", "snprintf")),
    # Or GCC rounds some numbers by a conversion of its own, which it does not check.
    *(f"-fno-builtin-{name}{suffix}" for name in _ROUNDING for suffix in ("", "f")),
]
# Without the last, GCC would copy a structure field by field, and so read the unset ones.
_OPTIMISED = ["-O1", "-fno-inline", "-fno-tree-sra", *RUN_TIME_CHECKS]
KEEP_LINES = f"-include{Path(__file__).with_name('headers')}/keep_lines.h"
_UNOPTIMISED = ["-O0", "-g3", KEEP_LINES, *RUN_TIME_CHECKS]
INLINE_CHECKS = "--param=asan-instrumentation-with-call-threshold=1000000"
_BY_CALLS = "--param=asan-instrumentation-with-call-threshold=0"
VARIANTS: dict[Variant, list[str]] = {
    "release": ["-O2"],
    "check": [*_OPTIMISED, INLINE_CHECKS],
    "debug": [*_UNOPTIMISED, INLINE_CHECKS],
    "check-compact": [*_OPTIMISED, _BY_CALLS],
    "debug-compact": [*_UNOPTIMISED, _BY_CALLS],
}

NO_STACK_CHECKS = [
    "-fno-sanitize-address-use-after-scope",
    *(f"--param=asan-{name}=0" for name in ("stack", "instrument-allocas")),
]

# Finds a comparison with an uninitialised local variable. It is the slowest of the checks, and a
# lesson does without it, since there GCC's warning of such a variable is an error.
UNSET_LOCALS = "-fsanitize-coverage=trace-cmp"
ZEROED_LOCALS = "-ftrivial-auto-var-init=zero"

STRICT_WARNINGS = [
    *("-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Wundef"),
    *("-Wstrict-prototypes", "-Wmissing-prototypes", "-Werror"),
]
# In other people's code, only a warning that proves a bug is an error. These go with the release
# build alone, so that each is shown once.
USER_WARNINGS = [
    "-Wall",
    "-Wno-main",
    *(f"-Werror={name}" for name in ("return-type", "uninitialized", "div-by-zero")),
    *(f"-Werror={name}" for name in ("return-local-addr", "aggressive-loop-optimizations")),
    "-Wno-error=maybe-uninitialized",
]

LINK = [*CPU, "-nostartfiles", "--specs=nosys.specs", "-Wl,--gc-sections,-z,noexecstack"]

_MACHINE = re.compile(r"-m[a-z].*|--?specs=nano\.specs|-f(no-)?short-(enums|wchar)")
_ONLY_ONCE = re.compile(r"-m(cpu|fpu|float-abi)=|--specs=.*")
_ONLY_C = re.compile(r"-std=(?!\w+\+\+).*|-W(no-)?(strict|missing)-prototypes")
_ONLY_CPP = re.compile(r"-std=\w+\+\+.*|-f(no-)?(rtti|use-cxa-atexit|threadsafe-statics)")


def machine(options: Iterable[str]) -> tuple[str, ...]:
    """Those on which all objects of a program must agree: the core, the ABI and the C library."""
    return tuple(filter(_MACHINE.fullmatch, options))


def fitting(options: Iterable[str], is_cpp: bool) -> list[str]:
    """Without those of the other language, and with only the last of those that may not repeat.

    GCC refuses a specs file twice. Given two float ABIs, it links the libraries of another core.
    """
    foreign = _ONLY_C if is_cpp else _ONLY_CPP
    words = [re.sub(r"^-specs=", "--specs=", word) for word in options]
    keys = [found[0] if (found := _ONLY_ONCE.match(w)) else at for at, w in enumerate(words)]
    last = {key: at for at, key in enumerate(keys)}
    return [w for at, w in enumerate(words) if last[keys[at]] == at and not foreign.fullmatch(w)]
