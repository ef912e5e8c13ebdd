"""What QEMU's GDB server does not tell outright: the time, PSP, and the address of an access."""

import re
import struct

from boardless.emulators.base import Registers
from boardless.emulators.qemu.remote import Remote, StopPoint
from boardless.hardware.cortex_m import PC, WORD_MASK

COUNT, PRESCALER = 0x4000_0C24, 0x4000_0C28  # of TIM5, which counts nanoseconds even when it is off
CLOCK_HZ = 1_000_000
NANOSECONDS_PER_TICK = 10**9 // CLOCK_HZ
MRS_R0_PSP, STRD_R1_R2_AT_R0 = bytes.fromhex("eff30980"), bytes.fromhex("c0e90012")
D0 = 26  # the FPU's registers follow xPSR, which is 25
MPU_RBAR, MPU_VALID, LAST_REGION, READ_WRITE = 0xE000_ED9C, 1 << 4, 7, 3 << 24


class Core:
    def __init__(self, remote: Remote) -> None:
        self._remote, self._count = remote, 0
        self.ticks = 0  # since the boot, at the last reading

    def read_clock(self) -> int:
        """Adds the ticks since the last reading, and returns them."""
        count = self._remote.word(COUNT)
        passed = (count - self._count) & WORD_MASK
        if not self._remote.word(PRESCALER):  # the chip has been reset
            passed, count = count // NANOSECONDS_PER_TICK, 0
            self._remote.write(PRESCALER, struct.pack("<I", NANOSECONDS_PER_TICK - 1))
            self._remote.write(COUNT, bytes(4))
        self.ticks, self._count = self.ticks + passed, count
        return passed

    def registers(self) -> Registers:
        data = bytes.fromhex(self._remote.ask("g"))
        xpsr = int.from_bytes(data[-4:], "little")
        return Registers(struct.unpack_from("<16I", data), xpsr, None, None)

    def d0(self) -> bytes:
        return bytes.fromhex(self._remote.ask(f"p{D0:x}"))

    def psp(self, scratch: int) -> int:
        """The CPU reads it for us, with an instruction in a borrowed word of RAM."""
        return self._execute(MRS_R0_PSP, scratch).r[0]

    def open_to_the_mpu(self, start: int, log2_size: int, scratch: int) -> None:
        """Allow all accesses there, in the MPU's last region. Only the CPU can write to that."""
        base, attributes = start | MPU_VALID | LAST_REGION, READ_WRITE | (log2_size - 1) << 1 | 1
        self._execute(STRD_R1_R2_AT_R0, scratch, MPU_RBAR, base, attributes)

    def _execute(self, instruction: bytes, scratch: int, *operands: int) -> Registers:
        """With the operands in r0 and on. The registers are then put back."""
        remote, before = self._remote, self.registers()
        kept = remote.read(scratch, len(instruction)) or b""
        remote.write(scratch, instruction)
        for number, value in (*enumerate(operands), (PC, scratch)):
            self.set_register(number, value)
        remote.ask("s")
        after = self.registers()
        remote.write(scratch, kept)
        for number in (0, *range(1, len(operands)), PC):
            self.set_register(number, before.r[number])
        return after

    def return_from_call(self, pc: int, result: int) -> None:
        self.set_register(0, result)
        self.set_register(PC, pc)

    def address_of(self, point: StopPoint) -> int:
        """QEMU names only the watchpoint; so try the access again on halves of it."""
        remote, (kind, span) = self._remote, point
        while len(span) > 1:
            low, high = span[: len(span) // 2], span[len(span) // 2 :]
            remote.set_stop_points({StopPoint(kind, high)})
            remote.set_stop_points({StopPoint(kind, high), StopPoint(kind, low)})  # the newer wins
            span = low if re.search(f"watch:0*{low.start:x};", remote.ask("s")) else high
        return span.start

    def set_register(self, number: int, value: int) -> None:
        self._remote.ask(f"P{number:x}={struct.pack('<I', value).hex()}")


def after_lockup(stderr: str) -> Registers | None:
    """QEMU aborts on a lockup, and prints the registers."""
    words = [int(word, 16) for word in re.findall(r"\b(?:R\d\d|XPSR)=(\w{8})", stderr)]
    if "Lockup" not in stderr or len(words) != 17:
        return None
    return Registers(tuple(words[:16]), words[16], None, None)
