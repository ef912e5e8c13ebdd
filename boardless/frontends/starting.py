"""`init`: writes a new project, or the tests and the workflow of one that exists."""

import json
import re
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from boardless.frontends.adopting import adopt
from boardless.image import symbols
from boardless.project.project import SETTINGS_FILE
from boardless.util import launcher, paths
from boardless.util.errors import InputError

STARTER = paths.PACKAGE / "starter"
NETWORK = ("firmware", "reference", "robot_tests")
WORKFLOW = ".github/workflows/firmware.yml"
CHECKOUT = b"      - uses: actions/checkout@v4\n"
COURSE = ("firmware/lessons", "firmware/nn", "reference", "robot_tests", "docs/lessons")
LISTS = (".gitignore", "requirements.txt")  # a folder's own get our lines at their end
# By name, or as the last part of a path or URL.
REQUIRES_BOARDLESS = re.compile(
    rb"(?im)^[^#\n]*?(?<![\w.-])boardless(-\d\S*\.whl|\.git)?/?(?![\w./-])"
)

UNWRITTEN = f"{{\n    assert({symbols.UNWRITTEN});\n}}\n"
EXERCISE_HEAD = """\
#include <assert.h>

/* So that the functions which you have not yet written still compile. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
"""


def start_project(
    folder: Path, course: bool = False, exercises: bool = False, model: str = ""
) -> str:
    """Write it, or write nothing if a file is in the way. Returns what to do next."""
    files = _files(STARTER, ".")
    files = {re.sub(r"^dot-", ".", name): data for name, data in files.items()}
    adopted = None if course or exercises else adopt(folder, model)
    if model and not adopted:
        raise InputError(
            f"--model is for a folder with an STM32Cube project, or with a {SETTINGS_FILE} that "
            "names the firmware."
        )
    if adopted or course or exercises:
        files = {name: data for name, data in files.items() if not name.startswith(NETWORK)}
    files |= adopted.files if adopted else _files(paths.SHIPPED, ".vscode")
    if (folder / ".gitmodules").is_file():
        with_submodules = CHECKOUT + b"        with: { submodules: recursive }\n"
        files[WORKFLOW] = files[WORKFLOW].replace(CHECKOUT, with_submodules)
    if course or exercises:
        files |= _files(paths.SHIPPED, *COURSE)
        files |= {name: _as_own_page(data) for name, data in files.items() if name.endswith(".md")}
    if exercises:
        files = _as_exercises(files)
    source, note = _installed_from(adopted.extra if adopted else "")
    files |= source
    additions = {
        name: _lines_to_add(folder / name, files.pop(name))
        for name in LISTS
        if _is_text_file(folder / name)
    }

    # A dangling link is in the way too, and so is a file where a folder must go.
    targets = [folder / name for name in files]
    taken = {path for path in targets if path.exists() or path.is_symlink()}
    taken |= {parent for path in targets for parent in path.parents if parent.is_file()}
    if taken:
        listed = "".join(f"\n  {path}" for path in sorted(taken))
        raise InputError(f"Nothing was written, because these exist already:{listed}")
    for path, data in zip(targets, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    for name, lines in additions.items():
        with (folder / name).open("ab") as file:
            file.write(lines)
    place = folder if folder.name else "this folder"
    extended = " and ".join(name for name, lines in additions.items() if lines)
    added = f", and added to its {extended}" if extended else ""
    # ./invoke puts no `boardless` on PATH, and a relative path to it would not hold there.
    program = str(launcher.current.checkout / "invoke") if launcher.current else "boardless"
    tasks = ["test"] if adopted else ["build", "sim", "test"]
    command, note = shlex.join([program, *tasks]), (adopted.note if adopted else "") + note
    what = "" if adopted or course or exercises else ", with an example network"
    return f"Wrote {len(files)} files in {place}{what}{added}. There, run: {command}{note}"


def _is_text_file(path: Path) -> bool:
    """Not a link, whose file others may share, nor UTF-16, which our lines would damage."""
    return path.is_file() and not path.is_symlink() and b"\0" not in path.read_bytes()


def _lines_to_add(path: Path, ours: bytes) -> bytes:
    """Those of our lines that the file lacks, with its own line ends."""
    theirs = path.read_bytes()
    if path.name == "requirements.txt" and REQUIRES_BOARDLESS.search(theirs):
        return b""
    present = {line.strip() for line in theirs.splitlines()}
    missing = [line for line in ours.splitlines() if line not in present]
    if missing and theirs and not theirs.endswith(b"\n"):
        missing.insert(0, b"")
    line_end = b"\r\n" if b"\r\n" in theirs else b"\n"
    return b"".join(line + line_end for line in missing)


def _files(root: Path, *folders: str) -> dict[str, bytes]:
    found = (file for folder in folders for file in sorted((root / folder).rglob("*")))
    return {
        str(file.relative_to(root)): file.read_bytes()
        for file in found
        if file.is_file() and "__pycache__" not in file.parts
    }


def _as_own_page(page: bytes) -> bytes:
    """The project has no ./invoke, no .venv, and no copy of the rest of the manual."""
    page = page.replace(b"./invoke ", b"boardless ").replace(b".venv/bin/python ", b"python ")
    elsewhere = rb"\[([^\]]+)\]\((?:\.\./([\w-]+\.md)|\.\./\.\./(firmware/board/))[^)]*\)"
    return re.sub(elsewhere, _without_link, page)


def _without_link(link: re.Match[bytes]) -> bytes:
    return b"%s (see Boardless's %s)" % (link[1], link[3] or b"docs/" + link[2])


def _as_exercises(files: dict[str, bytes]) -> dict[str, bytes]:
    changed = {}
    for name, data in files.items():
        if re.fullmatch(r"firmware/nn/[^/]+\.c", name):
            text = re.sub(
                r"(?ms)^(/\*(?:(?!\*/).)*\*/\n)?static [^;{]*\)\n\{\n.*?^\}\n\n", "", data.decode()
            )
            text = re.sub(r"(?ms)^\{\n.*?^\}\n", UNWRITTEN, text)
            head = list(re.finditer(r"(?m)^#include.*\n", text))[-1].end()
            changed[name] = (text[:head] + EXERCISE_HEAD + text[head:]).encode()
        elif name.endswith(".robot"):
            # The budgets are those of our functions, and the learner's may rightly cost more.
            changed[name] = re.sub(
                rb"\n+\S[^\n]*\n( {4}[^\n]*\n)*? {4}[^\n]*Budget.*\n", b"\n", data
            )
    return {name: data for name, data in (files | changed).items() if "budgets" not in name}


def _installed_from(extra: str) -> tuple[dict[str, bytes], str]:
    """The files that let CI install this same Boardless, and a note if it will not manage."""
    origin = json.loads(metadata.distribution("boardless").read_text("direct_url.json") or "{}")
    url, extras = origin.get("url", ""), f"[{extra}]" if extra else ""
    local = Path(url2pathname(urlparse(url).path)) if url.startswith("file:") else None
    if local and local.suffix == ".whl" and local.is_file():
        wheel = f"wheels/{local.name}"
        return {wheel: local.read_bytes(), "requirements.txt": f"./{wheel}{extras}\n".encode()}, ""
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    line = f"boardless{extras} @ {url}" if url else f"# boardless{extras} @ git+https://..."
    note = "\nFor CI, put a URL of Boardless that it can reach in requirements.txt."
    return {"requirements.txt": f"{line}\n".encode()}, note if local or not url else ""
