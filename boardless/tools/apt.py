"""The tools that come from Debian's or Ubuntu's packages."""

import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from boardless.tools import host
from boardless.tools.host import Tool
from boardless.util.errors import ToolError
from boardless.util.processes import run_tool


@dataclass(frozen=True)
class Package:
    title: str
    programs: tuple[str, ...]
    oldest: int  # the first major version that we support
    names: tuple[str, ...]

    def find(self) -> Tool | None:
        """The first copy on PATH that we support."""
        for folder in os.get_exec_path():
            for name in self.programs:
                path = shutil.which(name, path=folder)
                if path and (version := host.version_of(path)):
                    tool = Tool((str(Path(path).absolute()),), version)
                    if tool.major_version >= self.oldest and self.is_complete(path):
                        return tool
        return None

    def is_complete(self, program: str) -> bool:
        return True

    @property
    def install_command(self) -> str:
        return f"sudo apt-get update && sudo apt-get install -y {' '.join(self.names)}"


@dataclass(frozen=True)
class Compiler(Package):
    library: str  # Debian has each in a package of its own

    def is_complete(self, program: str) -> bool:
        asked = run_tool([program, f"-print-file-name={self.library}"], capture_output=True)
        return bool(asked.stdout.startswith(b"/"))


# GCC 12 is the first with -ftrivial-auto-var-init.
COMPILER = Compiler(
    "Arm GCC",
    ("arm-none-eabi-gcc",),
    12,
    ("gcc-arm-none-eabi", "libnewlib-arm-none-eabi"),
    "libc.a",
)
CPP_LIBRARY = replace(
    COMPILER,
    title="The C++ library of Arm GCC",
    names=("libstdc++-arm-none-eabi-newlib",),
    library="libstdc++.a",
)
HOST_COMPILER = Package("GCC for the host", ("g++",), 12, ("g++",))  # for Boardless's own tests
GDB = Package("GDB", ("gdb-multiarch", "arm-none-eabi-gdb"), 10, ("gdb-multiarch",))
QEMU = Package("QEMU", ("qemu-system-arm",), 7, ("qemu-system-arm",))


@cache
def require(package: Package) -> Tool:
    host.require_supported_host()
    return package.find() or _install(package)


def compiler() -> Tool:
    return require(COMPILER)


def cpp_library() -> Tool:
    """It is a download of 300 MB, so it waits until a program has C++."""
    tool = require(CPP_LIBRARY)
    if tool != compiler():
        raise ToolError(
            f"{compiler().command[0]} has no C++ library. Put {tool.command[0]} first on PATH."
        )
    return tool


@cache
def binutil(name: str) -> str:
    """The `nm`, `objcopy` or such that goes with the compiler.

    GCC's wrappers of `nm` and `ar` name its own LTO plug-in. Without that they load all the host's,
    and LLVM's takes eight times as long as the job.
    """
    gcc = Path(compiler().command[0])
    program = gcc.name.removesuffix("gcc") + (f"gcc-{name}" if name in ("nm", "ar") else name)
    # The compiler may be a link to its own folder, or to a wrapper such as ccache.
    folders = (gcc.parent, gcc.resolve().parent, *os.get_exec_path())
    if not (path := shutil.which(program, path=os.pathsep.join(map(str, folders)))):
        raise ToolError(f"{program} is neither beside {gcc} nor on PATH. Add its folder to PATH.")
    return str(Path(path).absolute())


def gdb() -> Tool:
    return require(GDB)


def qemu() -> Tool:
    return require(QEMU)


def _install(package: Package) -> Tool:
    from filelock import FileLock

    missing = f"{package.title} {package.oldest} or newer is not installed"
    if not shutil.which("apt-get"):
        raise ToolError(f"{missing}, and there is no apt here. Put {package.programs[0]} on PATH.")
    with FileLock(host.cache() / "apt.lock"):
        if not package.find():
            host.announce(f"Installing {package.title} with apt: {' '.join(package.names)}")
            install = ("install", "-y", "--no-install-recommends", *package.names)
            updated = _apt("reading the package lists", "update")
            if not (updated and _apt("downloading and unpacking", *install)):
                raise ToolError(
                    f"{missing}, and apt could not be run. Run:\n  {package.install_command}"
                )
    if not (tool := package.find()):
        raise ToolError(
            f"{missing}: this system's package is older. Use Debian 12 or Ubuntu 24.04 or newer, "
            f"or put a newer {package.programs[0]} on PATH."
        )
    return tool


def _apt(step: str, *arguments: str) -> bool:
    """Shows the step's name, and what apt printed only if it fails."""
    command = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", *arguments]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        # With no terminal, nobody could type a password.
        command = ["sudo", *([] if os.isatty(0) else ["--non-interactive"]), *command]
    host.announce(f"  {step}")
    ran = run_tool(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if ran.returncode:
        host.announce(ran.stdout.decode(errors="replace").rstrip())
    return ran.returncode == 0
