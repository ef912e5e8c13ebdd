"""Names for temporary files and folders that cannot outlive this process, even after kill -9."""

import functools
import secrets
import tempfile
from pathlib import Path

from boardless.util.processes import after_our_end

# An emulator dies with us, but may create one more file first.
_SWEEP = 'rm -rf -- "$1"* || { sleep 1; rm -rf -- "$1"*; }'


def swept_prefix(kind: str) -> str:
    """For `tempfile`. What is needed for less than the whole run is for the caller to delete."""
    return f"{_own_prefix(tempfile.gettempdir())}{kind}-"


@functools.cache
def _own_prefix(folder: str) -> str:
    prefix = f"boardless-{secrets.token_hex(6)}-"
    after_our_end(_SWEEP, str(Path(folder, prefix)))  # our forks share it, so it waits for them
    return prefix
