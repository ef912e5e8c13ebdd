"""The HTML report, which gcovr draws from its own JSON format."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from boardless.coverage.figures import Coverage, FileCoverage
from boardless.image.names import readable
from boardless.util.errors import ToolError
from boardless.util.processes import run_tool
from boardless.util.temporary import swept_prefix

INDEX = "index.html"
_OPTIONS = (
    *("--config", "/dev/null"),  # not a gcovr.cfg that the project has for its host tests
    *("--filter", ".*", "--merge-mode-functions", "separate", "--html-title", "Coverage"),
    *("--source-encoding", "utf-8", "--no-html-self-contained"),
)


def html_pages(coverage: Coverage, root: Path) -> dict[str, bytes]:
    """By name. There are none if no source file is here."""
    found = {root / name: each for name, each in coverage.files.items() if (root / name).is_file()}
    if not found:
        return {}
    root = Path(os.path.commonpath([file.parent for file in found]))  # gcovr takes none outside it
    files = [_file(str(file.relative_to(root)), each) for file, each in found.items()]
    with tempfile.TemporaryDirectory(prefix=swept_prefix("html")) as name:
        data, pages = Path(name, "coverage.json"), Path(name, "pages")
        pages.mkdir()
        data.write_text(json.dumps({"gcovr/format_version": _format_version(), "files": files}))
        command: list[str | Path] = [sys.executable, "-m", "gcovr", *_OPTIONS, "--root", root]
        command += ["--json-add-tracefile", data, "--html-details", pages / INDEX]
        ran = run_tool(command, capture_output=True, text=True, errors="replace", cwd=name)
        if ran.returncode:
            last_line = ran.stderr.strip().rpartition("\n")[2]
            raise ToolError(f"gcovr could not write the HTML report: {last_line}")
        return {page.name: page.read_bytes() for page in pages.iterdir()}


def _format_version() -> str:
    from gcovr.data_model.version import FORMAT_VERSION  # it reads no other

    return str(FORMAT_VERSION)


def _file(name: str, file: FileCoverage) -> dict[str, Any]:
    functions = sorted(file.functions.items())
    titles = readable([function.name for function, _ in functions])
    return {
        "file": name,
        "lines": [
            {"line_number": line, "count": int(has_run), "branches": []}
            for line, has_run in sorted(file.lines.items())
        ],
        "functions": [
            {
                "name": function.name,
                "demangled_name": title if title != function.name else None,
                "lineno": function.line,
                "execution_count": int(has_run),
                "blocks_percent": 0.0,
            }
            for (function, has_run), title in zip(functions, titles, strict=True)
        ],
    }
