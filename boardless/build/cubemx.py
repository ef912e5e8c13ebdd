"""A project of STM32CubeMX that has no .cproject to go by: it is built as CubeMX lays it out."""

import re
from pathlib import Path

from boardless.build import chips, flags, linker_scripts, runtime
from boardless.build.cubeide.document import folders_in
from boardless.build.languages import CPP, language_of, sources_among
from boardless.build.sources import HEADER_SUFFIXES, MOST_FILES, NOT_SOURCES, folders_above
from boardless.build.standalone import OwnProject, Standalone, Unit, is_vendors
from boardless.project.project import SETTINGS_FILE, Project
from boardless.util.errors import InputError
from boardless.util.paths import files_under

BUILD_FILES = {"CMake": "CMakeLists.txt", "Makefile": "Makefile"}  # by CubeMX's name for each
START_UP_FOLDERS = ("", "Core/Startup", "Startup", "startup")
CPP_OPTIONS = ("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
_FOR_OTHER_COMPILERS = "ewarm|mdk-arm|iar|keil"
_NOT_THE_PROGRAM = r"templates?|examples?|tests?|\w*testsuite|nn_lib_tests"  # the last two: CMSIS's
_SKIPPED = re.compile(f"{NOT_SOURCES.pattern}|{_FOR_OTHER_COMPILERS}|{_NOT_THE_PROGRAM}")
_TEMPLATE = re.compile(r"(?i)_template\.\w+$")
# CubeMX may copy all of CMSIS. Each of its libraries counts if the user's code names this header.
_CMSIS = re.compile(r"Drivers/CMSIS/(?!Include/|Device/)(\w+)/")
_CMSIS_LIBRARIES = {"DSP": (b"arm_math.h", b"arm_nn"), "NN": (b"arm_nn",)}


def projects_in(top: Path, deepest: int) -> list[Path]:
    """The nearest, in `top` or in a folder at most `deepest` levels below it."""
    level = [top]
    for _ in range(deepest + 1):
        if found := list(filter(_is_project, level)):
            return found
        level = [below for folder in level for below in folders_in(folder)]
    return []


def _is_project(folder: Path) -> bool:
    has_settings = any(folder.glob("*.ioc")) or any(folder.glob("Core/Inc/stm32*_hal_conf.h"))
    return bool(_scripts(folder) and _start_ups(folder) and has_settings)


def has_left_the_ide(folder: Path) -> bool:
    """Whether CubeMX last wrote it for another build system, so that a .cproject is stale."""
    tool = re.search(r"(?m)^ProjectManager\.TargetToolchain=(\w+)", _text(folder, "*.ioc"))
    build_file = BUILD_FILES.get(tool[1]) if tool else None
    return bool(build_file and (folder / build_file).is_file() and _is_project(folder))


def read_project(project: Project, folder: Path) -> OwnProject:
    builds = "".join(_text(folder, name) for name in (*BUILD_FILES.values(), "cmake/**/*.*"))
    start_up = _named_in(builds, _start_ups(folder))
    script = _named_in(builds, _scripts(folder))
    script = project.root / project.linker_script if project.linker_script else script
    board = chips.board_named_by([start_up], linker_scripts.regions(script), project.root)
    if board is None:
        raise InputError(f"{start_up} names no chip.")
    files = _files(folder)
    headers = [file for file in files if file.suffix.lower() in HEADER_SUFFIXES]
    sources = [file for file in sources_among(files) if not file.name.startswith("startup_stm32")]
    # The project's own headers first: a library may bring another copy of CMSIS.
    places = sorted({file.parent for file in headers}, key=lambda each: (len(each.parts), each))
    stated = (project.root / each for each in project.includes)
    includes = tuple(dict.fromkeys([*stated, *places, *folders_above(places, [folder])]))
    options = ("-Og", "-Wall", *flags.SECTIONS, *_defines(folder, start_up, headers))
    units = {
        source: Unit(
            options + (CPP_OPTIONS if language_of(source) == CPP else ()),
            includes,
            is_vendors(str(source.relative_to(folder))),
        )
        for source in (*sources, start_up)
    }
    machine = (*flags.CPU, *runtime.core_options(board), "--specs=nano.specs")
    return OwnProject(
        Standalone(units, folder, machine, board, is_inferred=True),
        script,
        tuple(file for file in files if _is_library_for(file, board.family.core)),
        ("-Wl,--gc-sections", "--specs=nosys.specs", "-u_printf_float"),
    )


def _scripts(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("*.ld")) if "flash" in file.name.lower()]


def _start_ups(folder: Path) -> list[Path]:
    patterns = (str(Path(place, "startup_stm32*.[sS]")) for place in START_UP_FOLDERS)
    return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def _named_in(builds: str, files: list[Path]) -> Path:
    return next((file for file in files if file.name in builds), files[0])


def _text(folder: Path, pattern: str) -> str:
    return "\n".join(file.read_text("latin-1") for file in folder.glob(pattern) if file.is_file())


def _files(folder: Path) -> list[Path]:
    named = {
        file: str(file.relative_to(folder))
        for file in files_under(folder, skipped=_SKIPPED)
        if not _TEMPLATE.search(file.name)
    }
    if len(named) > 4 * MOST_FILES:
        raise InputError(f"{folder} has too many files. List its sources in {SETTINGS_FILE}.")
    own = [file for file, name in named.items() if not is_vendors(name)]
    headers = [file for file in own if file.suffix.lower() in HEADER_SUFFIXES]
    code = b"".join(file.read_bytes() for file in (*sources_among(own), *headers))
    used = [name for name, marks in _CMSIS_LIBRARIES.items() if any(m in code for m in marks)]
    return [
        file
        for file, name in named.items()
        if not (library := _CMSIS.match(name)) or library[1] in used
    ]


def _defines(folder: Path, start_up: Path, headers: list[Path]) -> list[str]:
    """The chip's, the HAL's, and those that CubeMX or its Makefile lists."""
    part = start_up.stem.removeprefix("startup_").lower()
    line = part[: len("stm32f407")]
    # stm32f401xe.h is for the F401RE, and stm32f401xc.h for the F401CC.
    devices = sorted(file.stem for file in headers if re.fullmatch(f"{line}..", file.stem))
    device = max(devices, key=lambda name: sum(map(str.__eq__, name, part)), default=f"{line}xx")
    names = [device.upper().replace("X", "x")]
    if any(file.name.endswith("_hal_conf.h") for file in headers):
        names.append("USE_HAL_DRIVER")
    for listed in re.findall(r"(?m)^CDefines=(.*)", _text(folder, ".mxproject")):
        names += (name.strip().replace(":", "=") for name in listed.split(";"))
    names += re.findall(r"(?m)^(?:C_DEFS\s*\+?=)?\s*-D([\w=.]+)", _text(folder, "Makefile"))
    return [f"-D{name}" for name in dict.fromkeys(names) if name]


def _is_library_for(file: Path, core: str) -> bool:
    """ST names its libraries for the core and the compiler: NetworkRuntime900_CM4_GCC.a."""
    for_core = re.search(r"_CM(\d+)", file.name)
    is_for_others = re.search(r"(?i)_(iar|keil|mdk|armcc)", file.name)
    fits = not for_core or core == f"cortex-m{for_core[1]}"
    return file.suffix == ".a" and fits and not is_for_others
