"""How many cores this process may really use."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_cores() -> int:
    """Those of its affinity, or fewer under a container's quota."""
    return max(int(min(len(os.sched_getaffinity(0)), _quota(OWN_GROUPS, GROUPS))), 1)


def own_cores() -> int:
    """Its share of them, where pytest-xdist runs others like it."""
    workers = os.environ.get("PYTEST_XDIST_WORKER_COUNT", "")
    return max(allowed_cores() // max(int(workers) if workers.isdecimal() else 1, 1), 1)


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a model's many small products. More threads would spin on the emulators' cores."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


@functools.cache
def _quota(own_groups: Path, groups: Path) -> float:
    """In cores: the least of its control group's, and of those around that."""
    quotas = [math.inf]
    for folder in _group_folders(own_groups, groups):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with contextlib.suppress(OSError, ValueError):  # "max" is no limit, and so is -1
                words = " ".join((folder / name).read_text() for name in names).split()
                allowed, period = map(int, words)
                quotas.append(allowed / period if allowed > 0 else math.inf)
    return min(quotas)


def _group_folders(own_groups: Path, groups: Path) -> Iterator[Path]:
    for line in own_groups.read_text().splitlines() if own_groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (groups / controllers / each for each in (group, *group.parents))
