"""This computer, and what a tool on it looks like."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from boardless.util.errors import ToolError
from boardless.util.processes import run_tool


@dataclass(frozen=True)
class Tool:
    command: tuple[str, ...]
    version: str
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def major_version(self) -> int:
        return int(self.version.partition(".")[0])


def require_supported_host() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ToolError(
            f"Boardless runs on x86-64 Linux, and this is {platform.system()} on "
            f"{platform.machine()}. On Windows use WSL2 with Ubuntu, and elsewhere a dev "
            "container: see docs/install.md."
        )


def cache() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("boardless", ensure_exists=True)


def version_of(program: str | Path) -> str | None:
    """The first dotted number outside brackets on the first line of `program --version`."""
    try:
        output = run_tool(
            [program, "--version"],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            env=os.environ | {"LC_ALL": "C"},
            timeout=30,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+(\.\d+)+", re.sub(r"\(.*\)", "", output.partition("\n")[0]))
    return found[0] if found else None


def announce(text: str) -> None:
    print(text, file=sys.__stderr__, flush=True)
