"""What Boardless does not model is never the firmware's fault, and hides none of its faults."""

import pytest
from images import POOL, prebuilt

from boardless import Bench, FirmwareError
from boardless.frontends.terminal import simulate
from boardless.util.errors import NotModelled, is_skip

# One image plays every case: the first byte of input chooses.
TOP = """
#include <assert.h>
#define CAN_MCR REG(0x40006400)
#define CAN_MSR REG(0x40006404)
#define DAC_CR REG(0x40007400)
#define USB(offset) REG(0x50000000 + offset)
void Error_Handler(void) { __asm__("cpsid i"); for (;;) {} }
volatile int is_configured, *nowhere;
void work(void) { for (volatile int i = 0; i < 200; i++) {} }
void start_usb(void) {
    REG(0x40023834) |= 1 << 7;
    while (!(USB(0x10) >> 31)) {}
    USB(0x10) |= 1;
    while (USB(0x10) & 1) {}
}
"""
EXCUSED = {
    "Error_Handler": ("CAN_MCR |= 1; if (!(CAN_MSR & 1)) Error_Handler();", "CAN1->|CAN1\\+0x4"),
    "late assert": ("int ok = CAN_MSR & 1; work(); assert(ok);", "(?s)CAN bus.*assertion failed"),
    "polling": ("RCC_APB1ENR |= 1 << 25; while (!(CAN_MSR & 1)) {}", "keeps reading CAN1"),
    "counted polling": ("for (int i = 0; !(CAN_MSR & 1); i++) {}", "keeps reading CAN1"),
    "pointer": ("*(int *)CAN_MSR = 1;", "(?s)CAN bus.*null pointer"),
    "trap": ("int ok = CAN_MSR; work(); if (!ok) __builtin_trap();", "CAN bus"),
    "wrong value": ('printf("%d\\n", (int)CAN_MSR); return 0;', "CAN bus"),
    "USB host": ("start_usb(); while (!(USB(0x14) & 1 << 13)) {}", "USB \\(OTG_FS\\).*\n.*UART"),
    "USB interrupt": (
        "start_usb(); REG(0xE000E108) = 1 << 3; while (!is_configured) {}",
        "USB \\(OTG_FS\\)",
    ),
    "external RAM": (
        "REG(0x40023838) |= 1; REG(0x68000000) = 7; if (REG(0x68000000) != 7) Error_Handler();",
        "external memory at 0x60000000.* reads 0x68000000",
    ),
    "DSI": ("while (!REG(0x4001700C)) {}", "display \\(DSI\\)"),
    "another chip's": ("while (!(REG(0x40013408) & 2)) {}", "(?s)SPI4 that the stm32f407.*--board"),
    "reserved": ("while (!REG(0x40021000 + 0x1C00)) {}", "a peripheral that the stm32f407 lacks"),
}
BLAMED = {
    "after a write": ("DAC_CR |= 1; Error_Handler();", "Error_Handler was called"),
    "after a dummy read": ("(void)DAC_CR; *nowhere = 1;", "null pointer"),
    "long after a read": ("is_configured = CAN_MSR; work(); *nowhere = 1;", "null pointer"),
    "after starting USB": ("start_usb(); work(); assert(is_configured);", "assertion failed"),
    "wrong value": ('start_usb(); DAC_CR = 1; puts("41"); return 0;', "No line contains"),
    "after an idle status": ("int busy = REG(0xA0001008) & 32; work(); assert(busy);", "assertion"),
    "no controller": ("REG(0x68000000) = 7;", "store outside the chip's memory"),
}
HARMLESS = {
    "write": "DAC_CR |= 1;",
    "read": "is_configured = CAN_MSR;",
    "timeout": "for (int i = 0; i < 100 && !(CAN_MSR & 1); i++) {}",
    "USB": "start_usb();",
    "display": "REG(0x40023838) |= 1; REG(0x6C000000) = 7;",
}
BODIES = [body for body, _ in (*EXCUSED.values(), *BLAMED.values())] + list(HARMLESS.values())


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaps")
    cases = "\n".join(f"case {n}: {{ {body} }} break;" for n, body in enumerate(BODIES))
    main = f'uart_init(); puts("go"); switch (get()) {{ {cases} }} puts("42");'
    image = prebuilt(folder, main, top=TOP)
    bench = Bench(folder, pool=POOL, time_limit=0.1)

    def play_case(body):
        chip = bench.boot(firmware=image)
        try:
            chip.write(bytes([BODIES.index(body)]))
            chip.wait_for_line("42")
            chip.finish()
            return chip.console.target.unchecked()
        finally:
            chip.close()

    return play_case


@pytest.mark.parametrize("case", EXCUSED)
def test_a_reaction_to_a_gap_is_not_the_firmwares_fault(play, case):
    body, said = EXCUSED[case]
    with pytest.raises(NotModelled, match=said) as caught:
        play(body)
    assert caught.value.exit_status == 2
    assert not is_skip(caught.value)


@pytest.mark.parametrize("case", BLAMED)
def test_a_gap_hides_no_fault(play, case):
    body, said = BLAMED[case]
    with pytest.raises(FirmwareError, match=said):
        play(body)


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_touch_is_only_named(play, case):
    assert any(line.startswith("its use of") for line in play(HARMLESS[case]))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("start_usb(); for (;;) {}", "(?s)USB.*printed nothing"),
        ('uart_init(); for (int i = 0; i < 100 && !CAN_MSR; i++) {} puts("no CAN");', "CAN bus"),
        (
            'uart_init(); REG(0x40023838) |= 1; for (;;) printf("%d\\n", REG(0x68000000));',
            "external memory",
        ),
    ],
)
def test_sim_does_not_pass_firmware_that_needed_a_gap(tmp_path, body, said):
    bench = Bench(tmp_path, pool=POOL, time_limit=0.05)
    launch = bench.launch(firmware=prebuilt(tmp_path, body, top=TOP))
    with pytest.raises(NotModelled, match=said):
        simulate(launch)


def test_sim_names_a_harmless_touch(tmp_path):
    image = prebuilt(tmp_path, 'DAC_CR = 1; uart_init(); puts("42");', top=TOP)
    ending = simulate(Bench(tmp_path, pool=POOL).launch(firmware=image))
    assert ending == "main returned\nIt used DAC, which Boardless does not model."
