"""Finds the headers that a project from Windows spells with \\, or in another letter case.

Reading every #include of a HAL would be most of a build that has nothing to do. So it is done only
for a source that the compiler has failed on, and the answer is kept.
"""

import contextlib
import json
from collections.abc import Sequence
from functools import cache

from boardless.build.flags import Variant
from boardless.build.includes import Includes
from boardless.build.programs import Program
from boardless.build.standalone import Standalone
from boardless.build.standalone_plan import StandalonePlan
from boardless.build.steps import Steps


def compile_as_on_windows(
    plan: StandalonePlan,
    steps: Steps,
    program: Program,
    standalone: Standalone,
    variants: Sequence[Variant],
) -> None:
    """Compiles the objects, and leaves the names that they need in `plan.aliases`."""
    record = steps.folder.file(f"spelling-{program.name}.json")
    with contextlib.suppress(OSError, ValueError):
        plan.aliases = dict(json.loads(record.read_bytes()))
    compiles = {source: plan.compile(program, source, "release") for source in program.sources}
    others = [plan.compile(program, source, v) for source in program.sources for v in variants]
    steps.run([*compiles.values(), *others])  # so that one edited source keeps two cores busy
    includes, before = cache(Includes), dict(plan.aliases)
    for source, step in compiles.items():
        if (
            "No such file or directory" in steps.results[step].messages
            and source in standalone.units
        ):
            plan.aliases[str(source)] = includes(standalone.units[source].includes).aliases(source)
    if plan.aliases != before:
        record.write_text(json.dumps(plan.aliases))
        steps.run(plan.compile(program, source, "release") for source in program.sources)
