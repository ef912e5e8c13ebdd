"""What the look ahead says of each instruction, against what the emulator then does."""

import random
import struct
from dataclasses import replace

import pytest
from images import prebuilt

from boardless.diagnosis.lookahead import CONDITIONS, Lookahead, Unpredictable
from boardless.diagnosis.snapshot import Snapshot
from boardless.emulators.base import Boot
from boardless.emulators.qemu.emulator import Qemu
from boardless.hardware.board import find_board
from boardless.hardware.cortex_m import PC
from boardless.image.image import load_image

# r0 to r3 and the flags are random, and r4 points into the middle of 64 random bytes.
BINARY = ["add", "adc", "sub", "sbc", "and", "orr", "eor", "bic"]
KNOWN = [
    *(f"{name}s r0, r1" for name in [*BINARY, "mul", "mov", "mvn", "neg", "lsl", "lsr", "asr"]),
    *(f"{name} r0, r1, r2, lsr #3" for name in [*BINARY, "rsb", "orn"]),
    *(f"{name}s r0, r1, #0xff000000" for name in [*BINARY, "rsb", "orn"]),
    *(f"{name} r0, {b}" for name in ["cmp", "cmn", "tst", "teq"] for b in ["r1", "#1", "#-1"]),
    *(f"{name} r0, r1, #7" for name in ["lsls", "lsrs", "asrs", "lsl", "lsrs.w", "asr", "subs"]),
    *(f"{name} r0, r1" for name in ["mov", "add", "uxtb", "uxth", "sxtb", "sxth", "clz"]),
    *(f"{name} r0, #4660" for name in ["movw", "movt"]),
    *(f"{name} r0, r1, #4001" for name in ["addw", "subw"]),
    *(f"{name} r0, r1, #5, #9" for name in ["ubfx", "sbfx", "bfi"]),
    "bfc r0, #5, #9",
    *(f"{name} r0, r1, r2, r3" for name in ["mla", "mls"]),
    *(f"orr r2, #2; {name} r0, r1, r2" for name in ["udiv", "sdiv", "mul"]),
    *(f"b{condition} 1f; mov r0, #7; 1:" for condition in CONDITIONS),
    *(f"{name} r0, 1f; mov r1, #7; 1:" for name in ["cbz", "cbnz"]),
    *(
        f"movs r1, #2; {name} r0, {place}"
        for name in ["ldr", "ldrb", "ldrsh", "ldrsb", "str", "strh"]
        for place in ["[r4, #8]", "[r4, #-8]!", "[r4], #-4", "[r4], #12", "[r4, r1, lsl #2]"]
    ),
    *(
        f"{name} r0, r1, {place}"
        for name in ["ldrd", "strd"]
        for place in ["[r4, #-8]", "[r4, #16]!", "[r4], #-16"]
    ),
    *(f"{name} {base}, {{r0, r2}}" for name in ["ldm", "stm", "stmdb"] for base in ["r4", "r4!"]),
    "ldm r4, {r0, r4}",
    "lsrs r0, r1, #32",
    "movs r0, #0; mvn r1, #5; adds r2, #200",
    "cmp r0, r1; itete lt; addlt r2, #1; subge r2, #1; movlt r3, r0; cmpge r2, r3",
    "sub sp, #8; str r0, [sp, #4]; add r1, sp, #4; ldr r2, [r1]; add sp, #8",
    "push {r0, r1, r8}; pop {r2, r3, r12}; push.w {r8}; pop.w {r0}",
    "bl 1f; b 2f; 1: push {r0, lr}; pop {r1, pc}; 2:",
    "bl 1f; b 2f; 1: push {lr}; ldr pc, [sp], #4; 2:",
    "adr r0, 1f; adds r0, #1; blx r0; b 2f; .balign 4; 1: bx lr; 2:",
    "nop; ldr r0, 1f; ldr.w r1, 1f; adr.w r2, 1f; b 2f; .balign 4; 1: .word 0x12345678; 2:",
    "b 2f; .balign 4; 1: .word 0x12345678; 2: ldr r0, 1b; adr r1, 1b",
    "and r0, #1; tbb [pc, r0]; .byte 1, 2; movs r1, #1; movs r2, #2",
    "and r0, #1; tbh [pc, r0, lsl #1]; .short 2, 3; movs r1, #1; movs r2, #2",
    "cpsid i; mrs r0, primask; cpsie i; mrs r1, primask; dsb; isb; nop.w",
]
UNKNOWN = [
    "vmov s0, r0",
    "ldrex r0, [r4]",
    "mrs r0, psp",
    "movs r1, #0; udiv r0, r0, r1",
    "tst r0, #0x100; bcs 1f; nop; 1:",
    "uxtb r0, r1, ror #8",
    "rev r0, r1",
    "umull r0, r1, r2, r3",
]
EDGES = [0, 1, 31, 32, 33, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]
ROUNDS, DATA_WORDS = 6, 16


def program(cases):
    set_up = "ldr r4, =data + 32; ldr r0, [r4, #-4]; msr apsr_nzcvq, r0; ldm r4, {r0-r3}"
    functions = "".join(
        f'__attribute__((naked)) void case{n}(void) {{ __asm__(".syntax unified; push {{r4, lr}};'
        f" {set_up}; .global before{n}, after{n};"
        f' before{n}: {case}; after{n}: pop {{r4, pc}}; .ltorg"); }}\n'
        for n, case in enumerate(cases)
    )
    calls = "".join(f"case{n}();" for n in range(len(cases)))
    top = f"int data[{DATA_WORDS}];\n{functions}"
    return top, f"REG(0xE000ED88) = 0xF << 20; for (;;) {{ {calls} }}"


class Memory:
    def __init__(self, snapshot):
        self.snapshot, self.stored = snapshot, {}

    def load(self, address, size):
        old = enumerate(self.snapshot.read(address, size), address)
        return int.from_bytes(bytes(self.stored.get(at, byte) for at, byte in old), "little")

    def store(self, address, size, value):
        self.stored.update(enumerate(value.to_bytes(size, "little"), address))


def look_ahead(snapshot, end):
    memory = Memory(snapshot)
    cpu = Lookahead(snapshot.registers, memory)
    while cpu.r[PC] != end:
        cpu.step(snapshot.instruction(cpu.r[PC]))
    return cpu, memory.stored


@pytest.fixture
def stops(tmp_path):
    """Yields each case with the chip before it, and a function that runs the chip past it."""
    emulator, board, rng = Qemu(), find_board("stm32f407"), random.Random(1)

    def stops(cases, rounds):
        top, body = program(cases)
        image = load_image(prebuilt(tmp_path, body, top=top))
        starts = [image.symbols[f"case{n}"].address for n in range(len(cases))]
        spans = [(label(image, f"before{n}"), label(image, f"after{n}")) for n in range(len(cases))]
        emulator.boot(Boot(image, board, frozenset({*starts, *(at for s in spans for at in s)})))

        def run_on():
            while emulator.run(1, print).reason == "time":
                pass
            return Snapshot(image, board, emulator)

        for case, (_, end) in rounds * list(zip(cases, spans, strict=True)):
            run_on()
            words = rng.choices(EDGES + [rng.getrandbits(32) for _ in EDGES], k=DATA_WORDS)
            emulator.write(image.symbols["data"].address, struct.pack(f"<{DATA_WORDS}I", *words))
            yield case, run_on(), end, run_on

    yield stops
    emulator.close()


def label(image, name):
    return image.symbols[name].address


def test_it_agrees_with_the_emulator(stops):
    for case, before, end, run_on in stops(KNOWN, ROUNDS):
        cpu, stored = look_ahead(before, end)
        after = run_on()
        flags = Lookahead(after.registers, None).flags
        assert cpu.r == list(after.registers.r), case
        assert cpu.flags in (flags, replace(flags, carry=None)), case
        assert stored == {at: after.read(at, 1)[0] for at in stored}, case


def test_it_gives_up_at_what_it_does_not_know(stops):
    for _case, before, end, run_on in stops(UNKNOWN, 1):
        with pytest.raises(Unpredictable):
            look_ahead(before, end)
        run_on()
