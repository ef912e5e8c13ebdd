"""A model's accuracy or errors over a whole data set, from the outputs that its shards kept."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from boardless.build.folder import BuildFolder
from boardless.frontends.outcome import SCORES
from boardless.model.tensor import Array
from boardless.modelcheck.result import Scored
from boardless.project.project import Project
from boardless.util.errors import InputError
from boardless.util.sharding import Shard


class _Whole(Scored):
    """The shards' rows together, in any order."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays, self.labels = arrays, arrays.get("labels")

    @property
    def all_real_outputs(self) -> list[Array]:
        return [self._arrays["outputs"]]

    @property
    def targets(self) -> Array | None:
        return self._arrays.get("targets")

    def __str__(self) -> str:
        warnings = [f"WARNING  {self.warning}"] if self.warning else []
        return "\n\n".join(self._scores() + warnings)


def save_scores(project: Project, shard: Shard, result: object) -> None:
    if not isinstance(result, Scored):
        return
    given = {"labels": result.labels, "targets": result.targets}
    if kept := {name: array for name, array in given.items() if array is not None}:
        file = BuildFolder(project, "reports").file(f"{shard.folder}/{SCORES}")
        np.savez(file, allow_pickle=False, outputs=result.real_outputs, **kept)


def merged_scores(shards: Sequence[Path]) -> str:
    """Nothing, unless every shard has passed with something to score its outputs against."""
    if not all((shard / SCORES).is_file() for shard in shards):
        return ""
    try:
        kept = [dict(np.load(shard / SCORES)) for shard in shards]
        return str(_Whole({name: np.concatenate([x[name] for x in kept]) for name in kept[0]}))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"A shard's {SCORES} is damaged. Run every shard again.") from None
