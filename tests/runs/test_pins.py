"""Driving, reading and waiting for pins."""

import pytest
from conftest import QEMU
from images import prebuilt

from boardless import FirmwareError, InputError, Unsupported

TOP = """
#include <stdint.h>
#include <stdio.h>
#define REG(address) (*(volatile uint32_t *)(address))
#define LEDS REG(0x40020C14)
#define BUTTON (REG(0x40020010) & 1)
static void start_leds(void) { REG(0x40023830) |= 9; REG(0x40020C00) |= 0x55u << 24; }
"""
LED = "int main(void) { start_leds(); LEDS = 1 << 12; for (;;) {} }"
# A rising edge on PA0 toggles PD12, and a falling one flashes PD13.
BUTTON = """
void EXTI0_IRQHandler(void) {
    REG(0x40013C14) = 1;
    if (BUTTON) { LEDS ^= 1 << 12; puts("pressed"); } else { LEDS ^= 1 << 13; LEDS ^= 1 << 13; }
}
int main(void) {
    start_leds();
    REG(0x40013C00) = REG(0x40013C08) = REG(0x40013C0C) = 1;
    REG(0xE000E100) = 1 << 6;
    for (;;) __asm__("wfi");
}
"""
BLINK = """
void SysTick_Handler(void) { if (++ticks % 250 == 0) REG(0x40020C14) ^= 1 << 12; }
"""


@pytest.fixture(scope="module")
def led(write_c):
    return write_c(TOP + LED)


@pytest.fixture(scope="module")
def button(write_c):
    return write_c(TOP + BUTTON)


@pytest.fixture(scope="module")
def blinker(tmp_path_factory):
    body = 'start_leds(); start_ticks(); for (;;) __asm__("wfi");'
    return prebuilt(tmp_path_factory.mktemp("blinker"), body, "-O2", top=TOP + BLINK)


def test_firmware_that_only_lights_an_led_passes(bench, led):
    with bench.boot(firmware=led) as chip:
        assert (chip.read_pin("pd12"), chip.read_pin("PD13")) == (True, False)
        assert chip.was_checked


def test_a_pin_that_stays_low_fails_and_names_those_that_moved(bench, led):
    with pytest.raises(FirmwareError, match=r"PD13 did not go high within 2 s\. .* moved PD12"):
        bench.boot(firmware=led).wait_for_pin("PD13", "high", 2)
    with pytest.raises(FirmwareError, match=r"PD12 is high at 0\.020 s, and should be low"):
        bench.boot(firmware=led).check_pin("PD12", "low")


def test_both_edges_interrupt_and_no_pulse_is_missed(bench, button):
    with bench.boot(firmware=button) as chip:
        chip.pulse_pin("PA0")
        assert chip.wait_for_pin("PD13", "high", 0.001) == pytest.approx(0.2, abs=0.001)
        chip.check_pin("PD12", "high")
        chip.wait_for_line("pressed")
        chip.finish()
        chip.drive_pin("PA0", True)
        chip.check_pin("PD12", "low")
        assert list(map(str, chip.pin_changes())) == [
            "PD12 high",
            "PD13 high",
            "PD13 low",
            "PD12 low",
        ]


def test_changes_that_share_a_time_keep_their_order(bench, write_c):
    main = "int main(void) { start_leds(); LEDS = 1 << 13; LEDS = 3 << 12; for (;;) {} }"
    with bench.boot(firmware=write_c(TOP + main)) as chip:
        chip.run_for(0.01)
        assert list(map(str, chip.pin_changes())) == ["PD13 high", "PD12 high"]


def test_a_polled_pin_follows_its_pull_up_once_it_is_released(bench, write_c):
    main = "int main(void) { start_leds(); REG(0x4002000C) |= 1; for (;;) LEDS = BUTTON << 12; }"
    chip = bench.using(time_limit=0.01).boot(firmware=write_c(TOP + main))
    for level, is_lit in [("low", False), (None, True)]:
        chip.drive_pin("PA0", level)
        assert chip.read_pin("PD12") == is_lit
    chip.close()


def test_waits_give_virtual_time(bench, blinker):
    with bench.boot(firmware=blinker) as chip:
        times = [chip.wait_for_pin("PD12", level) for level in ("high", "low", "high")]
        assert times == pytest.approx([0.25, 0.5, 0.75], abs=0.002)
        with pytest.raises(FirmwareError, match=r"did not go low within 0\.2 s"):
            chip.wait_for_pin("PD12", "low", 0.2)


def test_a_pin_is_read_at_the_time_of_the_last_line(bench, tmp_path):
    body = """uart_init(); start_leds(); start_ticks(); delay(100);
        for (int i = 0; i < 4; i++) { print("next\\n"); LEDS = i % 2 << 12; delay(3); }"""
    with bench.boot(firmware=prebuilt(tmp_path, body, top=TOP)) as chip:
        for level in ("low", "high", "low", "high"):
            chip.wait_for_line("next")
            chip.check_pin("PD12", level)


@pytest.mark.parametrize(
    "check",
    [
        lambda chip: chip.wait_for_pin("PD12"),
        lambda chip: chip.read_pin("PD12"),
        lambda chip: (chip.run_for(0.1), chip.pin_changes()),
    ],
)
def test_the_replay_must_move_the_same_pins(bench, tmp_path, check):
    body = "start_leds(); LEDS = (REG(0x20010000) & 0xFF) == 0xFE ? 1 << 12 : 1 << 13;"
    chip = bench.boot(firmware=prebuilt(tmp_path, body, top=TOP))
    check(chip)
    with pytest.raises(FirmwareError, match=r"(?s)but not .* 0x41.*PD12"):
        chip.conclude()


def test_a_pin_can_be_driven_while_the_firmware_asks_for_an_array(bench, write_c):
    main = """#include "values.h"
        int main(void) { float x[1];
            while (read_vector("x", x, 1)) print_value("on", (int)BUTTON); }"""
    with bench.boot(firmware=write_c(TOP + main)) as chip:
        for level in (1, 0, 1):
            chip.wait_for_request()
            chip.drive_pin("PA0", level)
            assert chip.exchange([0.0])["on"] == level


def test_what_cannot_be_checked_is_refused(bench, led, tmp_path):
    chip = bench.boot(firmware=prebuilt(tmp_path, "uart_init();"))
    with pytest.raises(Unsupported, match="PA2 is in alternate-function mode"):
        chip.read_pin("PA2")
    for pin, level, timeout in [("LED", 1, 1), ("PD16", 1, 1), ("PA0", "up", 1), ("PA0", 1, -1)]:
        with pytest.raises(InputError):
            chip.wait_for_pin(pin, level, timeout)
    qemu = bench.using(emulator="qemu")
    with pytest.raises(Unsupported, match="only in Renode"):
        qemu.boot(firmware=led).read_pin("PD12")
    with pytest.raises(Unsupported, match=r"(?s)QEMU.*GPIO"):
        qemu.boot(firmware=led).finish()


def test_verify_compares_pin_changes_as_text(bench, led, blinker, tmp_path):
    expected, pins = tmp_path / "expected.txt", bench.using(uart="pins")
    expected.write_text("PD12 high\n")
    pins.verify(led, expected)
    with pytest.raises(FirmwareError, match="--uart pins"):
        bench.verify(led, expected)
    expected.write_text("PD12 high\nPD12 low\nPD12 high\n")
    pins.verify(blinker, expected, first_lines=True)
    with pytest.raises(FirmwareError):
        pins.verify(led, expected)


def test_sim_shows_the_pins_when_nothing_is_printed(cli, blinker):
    ran = cli("sim", "--firmware", blinker)
    assert (ran.returncode, "0.500 s  PD12 low" in ran.output) == (0, True)


@pytest.mark.parametrize("flags", [(), ("--uart", "usart2")])
def test_sim_does_not_blame_firmware_that_only_delays(cli, tmp_path, flags):
    elf = prebuilt(tmp_path, "start_ticks(); for (;;) delay(500);")
    ran = cli("sim", "--firmware", elf, "--time-limit", 0.1, *QEMU, *flags)
    assert (ran.returncode, "nothing to judge it by" in ran.output) == (2, True), ran.output
    assert "never enabled a UART" in ran.output


def test_an_led_does_not_excuse_a_mute_uart(cli, tmp_path):
    body = 'start_leds(); LEDS = 1 << 12; uart_init(); UART_BRR = 0; print("x");'
    ran = cli("sim", "--firmware", prebuilt(tmp_path, body, top=TOP))
    assert (ran.returncode, "baud rate is not set" in ran.output) == (1, True)


@pytest.mark.parametrize(
    ("wait", "advice", "give"),
    [
        ("while (!BUTTON) {}", "Drive Pin", lambda chip: chip.drive_pin("PA1", True)),
        ("get(); get();", "Write To Uart", lambda chip: chip.write("a")),
    ],
)
def test_firmware_is_not_blamed_for_input_that_never_came(bench, tmp_path, wait, advice, give):
    elf = prebuilt(tmp_path, f'uart_init(); {wait} print("go\\n");', top=TOP)
    with pytest.raises(Unsupported, match=advice):
        bench.boot(firmware=elf).wait_for_line("go")
    chip = bench.boot(firmware=elf)
    give(chip)
    with pytest.raises(FirmwareError):
        chip.wait_for_line("go")


@pytest.mark.parametrize(
    ("body", "thing"),
    [
        (
            "RCC_APB1ENR |= 1; REG(0x40000018) = 6 << 4; REG(0x40000020) = REG(0x40000000) = 1;",
            "PWM",
        ),
        ("RCC_APB1ENR |= 1 << 29; REG(0x40007400) = 1; REG(0x40007408) = 99;", "DAC"),
    ],
)
def test_firmware_is_not_blamed_for_an_output_that_is_not_modelled(bench, tmp_path, body, thing):
    with pytest.raises(Unsupported, match=thing):
        bench.boot(firmware=prebuilt(tmp_path, body)).finish()
    with pytest.raises(FirmwareError, match="No line contains"):
        printing = prebuilt(tmp_path, f'{body} uart_init(); print("a\\n");')
        bench.boot(firmware=printing).wait_for_line("b")


def test_the_keywords(cli, button, tmp_path):
    (tmp_path / "pins.robot").write_text(f"""*** Settings ***
Library    boardless.Keywords

*** Test Cases ***
The Button Toggles The LED
    Boot Firmware    {button}
    Pin Should Be    PD12    low
    Pulse Pin    PA0    duration=50ms
    Wait For Pin    PD12    high    timeout=10ms
    Drive Pin    PA0    high
    Run For    0.1
    Release Pin    PA0
    ${{level}} =    Read Pin    PD12
    ${{changes}} =    Get Pin Changes    PD12
    Should Be True    $level == "low" and $changes == ["PD12 high", "PD12 low"]
""")
    ran = cli("pins.robot", cwd=tmp_path, program="robot")
    assert ran.returncode == 0, ran.output
    assert "virtual seconds&lt;/text" in (tmp_path / "output.xml").read_text()
