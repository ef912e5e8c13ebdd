"""Firmware for the tests of devices."""

import functools
import tempfile
from pathlib import Path

import numpy as np
from images import pool_for, prebuilt

from boardless import Bench

DRIVERS = Path(__file__).with_name("drivers.h")
HOWS = ["I2C_POLLED", "I2C_INTERRUPTS", "I2C_DMA", "SPI_POLLED", "SPI_INTERRUPTS", "SPI_DMA"]
_FOLDER = tempfile.TemporaryDirectory()

# Obeys commands of five bytes from the UART, so that one image serves many tests.
PUPPET = """
for (;;) {
    uint8_t command[5], bytes[16];
    for (int i = 0; i < 5; command[i++] = get())
        while (!(UART_SR & 1 << 5)) __asm__("wfi");
    uint8_t how = command[1], address = command[2], first = command[3], last = command[4];
    switch (command[0]) {
    case 'w': write_part(how, address, first, last); break;
    case 'd': delay(last); break;
    case 'r':
        if (last && !read_part(how, address, first, bytes, last)) last = 0;
        printf("=%02x", GPIO('C', 0x10) >> 7 & 1);
        for (int i = 0; i < last; i++) printf("%02x", bytes[i]);
        printf("\\n");
    }
}"""


@functools.cache
def image(body, top="", series="F4"):
    """Its main runs `body` once the buses are set up."""
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    flags = ["-O1", "-include", DRIVERS, f"-D{series}"]
    if series == "L4":
        flags.append("-Wl,--wrap=_write")
        body = body.replace("get()", "l4_get()")
    return prebuilt(folder, f"start_buses();\n{body}", *flags, top=top)


def save(file, rows, heading=""):
    np.savetxt(file, rows, "%.10g", ",", header=heading, comments="")
    return file


def boot(firmware, *devices, board="stm32f407", **settings):
    bench = Bench(firmware.parent, device=devices, board=board, pool=pool_for(board), **settings)
    return bench.boot(firmware=firmware)


def printed(chip):
    """The whole numbers of each line, up to the end of the run."""
    return [[int(word) for word in line.split()] for line in chip.lines()]


class Puppet:
    """Firmware that a test steers, register by register."""

    def __init__(self, *devices, how="I2C_POLLED", address=0):
        self.chip = boot(image(PUPPET), *devices)
        self.how, self.address = how, address

    def write(self, first, value):
        self._send("w", first, value)

    def wait(self, milliseconds):
        self._send("d", 0, milliseconds)

    def read(self, first, count=1):
        """No bytes come if nothing answers. `pc7` is then that pin's level just afterwards."""
        self._send("r", first, count)
        reply = bytes.fromhex(self.chip.wait_for_line("=")[1:])
        self.pc7 = reply[0]
        return reply[1:]

    def _send(self, command, first, last):
        self.chip.write(bytes([ord(command), HOWS.index(self.how), self.address, first, last]))
