"""Which of a folder's sources make up its program. A folder has no list, so the compiler tells."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from boardless.build.flags import Variant
from boardless.build.languages import C, language_of
from boardless.build.plan import Plan
from boardless.build.programs import Program
from boardless.build.sources import with_companions
from boardless.build.steps import Steps
from boardless.util.errors import InputError

_TEST_FOLDER = re.compile(r"(?i)(test|example|demo|bench|benchmark)s?")
_MAIN = re.compile(rb"(?m)^[ \t]*(?:int|void)\s+main\s*\(")
_DEFINITION = re.compile(r"(?m)^(\S+) ([TBDR]) \w+ ?(\w*)")  # a name, its letter and its size
ZEROED, DATA = "B", "BDR"  # `nm`'s letters for a variable with no value, and for any


@dataclass
class Units:
    """The sources to link."""

    sources: list[Path]
    weak: dict[Path, set[str]] = field(default_factory=dict)  # see `Plan.compile`
    others: list[Path] = field(default_factory=list)  # the main sources of other programs
    notes: list[str] = field(default_factory=list)


class Definition(NamedTuple):
    source: Path
    kind: str
    size: int


def choose_units(plan: Plan, steps: Steps, program: Program, variants: Sequence[Variant]) -> Units:
    """Compiles the sources as it goes, so most of them need not be compiled again."""
    units = Units(list(program.sources))
    if program.lesson or len(units.sources) == 1:
        return units
    if program.standalone and program.standalone.settings_files:  # it has a list
        definitions = _definitions(plan, steps, program, units.sources)
        for name, found in definitions.items():
            _share_variable(plan, units, name, found)
        return units
    _drop_included(plan, steps, program, variants, units)
    definitions = _definitions(plan, steps, program, units.sources)
    mains = [each.source for each in definitions["main"]]
    for source in units.sources:  # a broken one has no symbols to tell
        is_broken = not steps.results[plan.compile(program, source, "release")].worked
        if is_broken and _MAIN.search(source.read_bytes()):
            mains.append(source)
    _drop_other_programs(plan, program, units, mains)
    for name, found in definitions.items():
        _share_variable(plan, units, name, [each for each in found if each.source in units.sources])
    return units


def _drop_included(
    plan: Plan, steps: Steps, program: Program, variants: Sequence[Variant], units: Units
) -> None:
    """A source that another one includes is a part of that one."""
    includes = plan.includes(program)
    files = includes.reached_from(units.sources)
    named = {header for file in files for header in includes.included_by(file)}
    root, read = plan.project.root, set[Path]()
    real = {source: source.resolve() for source in units.sources}
    names = {file.name for file in (*real, *real.values())}
    for maybe_included in (False, True):
        batch = [s for s in units.sources if (real[s] in named) == maybe_included]
        steps.run(plan.compile(program, s, v) for s in batch for v in ("release", *variants))
        for source in batch:
            result = steps.results[plan.compile(program, source, "release")]
            others = (root / file for file in result.read if file.rpartition("/")[2] in names)
            read |= {file.resolve() for file in others} - {real[source]}
        units.sources = [source for source in units.sources if real[source] not in read]


def _definitions(
    plan: Plan, steps: Steps, program: Program, sources: Sequence[Path]
) -> dict[str, list[Definition]]:
    """Of each global name."""
    objects = {plan.compile(program, source, "release"): source for source in sources}
    listings = {
        plan.list_symbols(step): source
        for step, source in objects.items()
        if steps.results[step].worked
    }
    definitions: dict[str, list[Definition]] = defaultdict(list)
    if len(listings) > 1:
        steps.run(listings)
        for listing, source in listings.items():
            for name, kind, size in _DEFINITION.findall(steps.results[listing].messages):
                definitions[name].append(Definition(source, kind, int(size or "0", 16)))
    return definitions


def _drop_other_programs(plan: Plan, program: Program, units: Units, mains: list[Path]) -> None:
    """Tests and examples have a main of their own. The program's is the nearest main.c."""
    if len(mains) < 2:
        return
    top = os.path.commonpath(mains)
    ranks = {source: _rank(source.relative_to(top)) for source in mains}
    chosen, *others = sorted(mains, key=ranks.__getitem__)
    if ranks[chosen] == ranks[others[0]]:
        listed = "".join(f"\n  {plan.relative(source)}" for source in mains)
        raise InputError(f"{program.title} holds several programs. Give --firmware one of:{listed}")
    includes = plan.includes(program)
    theirs = {file for source in others for file in with_companions(source, includes)}
    ours = (source for source in units.sources if source == chosen or source not in theirs)
    needed = {file for source in ours for file in with_companions(source, includes)} - {*others}
    units.sources = [source for source in units.sources if source in needed]
    units.others = others
    units.notes.append(
        f"The program is {plan.relative(chosen)}. Left out, for having a main too: "
        f"{', '.join(map(plan.relative, others))}. To build one of those, give it to --firmware."
    )


def _rank(main: Path) -> tuple[bool, bool, int]:
    """The lowest is most likely the program."""
    is_aside = any(_TEST_FOLDER.fullmatch(folder) for folder in main.parent.parts)
    return is_aside, main.stem.lower() != "main", len(main.parts)


def _share_variable(plan: Plan, units: Units, name: str, found: list[Definition]) -> None:
    """`double x[3];` in a header is one variable, as it was until GCC 10.

    -fcommon would do the same, and would hide every such variable from the address sanitizer.
    """
    with_value = [each for each in found if each.kind != ZEROED]
    if len(found) < 2 or len(with_value) > 1 or any(each.kind not in DATA for each in found):
        return
    if any(language_of(each.source) != C for each in found):
        return
    kept = max(with_value or found, key=lambda each: each.size)
    for each in found:
        if each is not kept:
            units.weak.setdefault(each.source, set()).add(name)
    places = " and ".join(plan.relative(each.source) for each in found)
    units.notes.append(
        f"warning: {name} is defined in {places}, or in a header of theirs. They share one "
        "variable here, and newer compilers refuse it. Write `extern` before it in the header, "
        "and define it in one .c file."
    )
