"""Builds small prebuilt images, and runs any image to its ending."""

import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from boardless import tools
from boardless.diagnosis.ending import Ending
from boardless.emulators.base import Boot
from boardless.emulators.pool import Pool
from boardless.hardware.board import DEFAULT, find_board
from boardless.image.image import load_image
from boardless.runs.console import Console
from boardless.runs.targets.emulated import EmulatedTarget

POOL = Pool()  # for all the tests of this process: a start of Renode takes most of a second
FIRMWARE = Path(__file__).parent / "firmware"
M4 = ("-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard")


def pool_for(board):
    """Renode starts again for another chip, so the chips that were used last keep their own."""
    return POOL if board == DEFAULT else _other_pool(board)


@lru_cache(maxsize=3)
def _other_pool(board):
    return Pool()


def prebuilt(folder, body, *flags, top="", core=M4):
    """An image whose main, after `top`, is `body`. Line 1 of main.c is line 1 of `top`."""
    source, elf = folder / "main.c", folder / "main.elf"
    source.write_text(f"{top}\nint main(void) {{\n{body}\nreturn 0; }}\n")
    command = [*tools.compiler().command, *core, "-mthumb", "-g", "-w", "-nostartfiles"]
    command += ["--specs=nano.specs", "--specs=nosys.specs", "-include", FIRMWARE / "prebuilt.h"]
    command += [*flags, source, FIRMWARE / "prebuilt.c", "-T", FIRMWARE / "prebuilt.ld", "-o", elf]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return elf


def prebuilt_with_fpu(folder, body, *flags, top="", core=M4):
    """The same, with the FPU turned on before `main`, as ST's start-up code does."""
    top += "\nint __real_main(void);"
    top += "int __wrap_main(void) { CPACR |= 0xF << 20; return __real_main(); }"
    return prebuilt(folder, body, "-Wl,--wrap=main", *flags, top=top, core=core)


def convert(elf, form, name):
    objcopy = Path(tools.compiler().command[0]).with_name("arm-none-eabi-objcopy")
    subprocess.run([objcopy, "-O", form, elf, elf.with_name(name)], check=True)
    return elf.with_name(name)


@dataclass
class Run:
    console: Console
    ending: Ending

    @property
    def output(self):
        return bytes(self.console.output)

    @property
    def headline(self):
        return self.ending.text.splitlines()[0]


def run(engine, image, typed=b"", limit=10, board="stm32f407", **settings):
    boot = Boot(load_image(image), find_board(board), **settings)
    target = EmulatedTarget(pool_for(board).lease(engine, boot.board), boot)
    if typed:
        target.write(typed)
    return run_on(Console(target, limit, lambda _: None))


def run_on(console):
    while not (ending := console.step()):
        pass
    return Run(console, ending)
