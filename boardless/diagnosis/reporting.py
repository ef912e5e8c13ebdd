"""Ends the run at a finding, unless the user has suppressed it."""

import struct
from dataclasses import replace
from itertools import filterfalse

from boardless.diagnosis import findings
from boardless.diagnosis.bit_updates import is_bit_update
from boardless.diagnosis.ending import Ending
from boardless.diagnosis.findings import Finding
from boardless.diagnosis.places import Place, backtrace, culprit_of, ending_at
from boardless.diagnosis.snapshot import Snapshot
from boardless.hardware.cortex_m import code_address
from boardless.image import symbols
from boardless.project.suppressions import Suppressions

RECORD_WORDS = 5  # the kind, the caller and three details; the host's answer follows
WRAPPER = "__wrap_"
UNSET_WORD = b"\xfe" * 4  # as in firmware/sanitizer/comparisons.c
LONGEST_CALL = 4  # bytes
LIBRARY_CALLS = (findings.Kind.OVERLAP, findings.Kind.BAD_ROUNDING)


def sanitizer_finding(snapshot: Snapshot, suppressions: Suppressions) -> Ending | None:
    record = snapshot.image.symbols[symbols.FINDING].address
    kind, caller, *details = snapshot.words(record, RECORD_WORDS)
    trace = backtrace(snapshot)
    access = range(details[1], details[1] + details[2])
    sets_bits = kind == findings.Kind.UNWRITTEN_READ and is_bit_update(snapshot, caller, access)
    if sets_bits or _is_librarys_own(findings.Kind(kind), trace, suppressions):
        let_always_pass(snapshot)
        return None
    finding = findings.describe(snapshot, findings.Kind(kind), details)
    culprit = culprit_of(snapshot, trace)
    if (called := _library_call(trace, culprit)) and finding.kind != "bad-free":
        finding = replace(finding, headline=f"{finding.headline} by {called}")
    ending = judge(snapshot, finding, list(filterfalse(_is_check, trace)), suppressions)
    # A call from within a library may next be made for code that is not suppressed.
    if not ending and culprit and 0 < code_address(caller) - culprit.address <= LONGEST_CALL:
        let_always_pass(snapshot)
    if ending and kind == findings.Kind.UNSET_LOCAL and details[0]:
        return replace(ending, met_the_fill=True)
    return ending


def judge(
    snapshot: Snapshot, finding: Finding, trace: list[Place], suppressions: Suppressions
) -> Ending | None:
    place = culprit_of(snapshot, trace)
    if place and suppressions.let_pass(finding.kind, place.function, place.file, place.line):
        return None
    ending = ending_at(snapshot, f"{finding.headline}\n{finding.detail}", trace)
    return replace(ending, stray_address=finding.stray_address)


def _is_librarys_own(kind: findings.Kind, trace: list[Place], suppressions: Suppressions) -> bool:
    """A library's header is compiled with the checks, where the user's code includes it.

    A bad address there may well come from the user. Its arithmetic and its idioms do not.
    """
    caller = next(filterfalse(_is_check, trace), Place(0))
    if kind in LIBRARY_CALLS and not (caller.line and caller.is_users):
        return True  # a prebuilt library's calls come through the same wrappers
    return kind >= findings.Kind.UNSET_LOCAL and suppressions.is_vendors(caller.file)


def holds_the_fill(snapshot: Snapshot) -> bool:
    """Four int8 weights of -2, or four pixels of 254, are the same word as an unset integer."""
    variables = (each for each in snapshot.image.symbols.values() if not each.is_function)
    unset = snapshot.image.ram_sections.get(".noinit", range(0))
    return any(
        UNSET_WORD in snapshot.read(each.address, each.size)
        for each in variables
        if each.size >= len(UNSET_WORD) and each.address not in unset
    )


def let_always_pass(snapshot: Snapshot) -> None:
    """The finding at which the chip stands, each time that the same call makes it."""
    record = snapshot.image.symbols[symbols.FINDING].address
    snapshot.emulator.write(record + 4 * RECORD_WORDS, struct.pack("<I", True))


def _library_call(trace: list[Place], culprit: Place | None) -> str:
    """The function of a library that the culprit has called, if the access is made there."""
    called = trace[trace.index(culprit) - 1] if culprit and culprit in trace[1:] else None
    if called is None or (_is_check(called) and not called.function.startswith(WRAPPER)):
        return ""
    return called.function.removeprefix(WRAPPER)


def _is_check(place: Place) -> bool:
    return "firmware/sanitizer/" in place.file
