"""Firmware that never gets to its network by itself."""

import pytest
from images import convert

from boardless import BoardlessError, FirmwareError

TOP = """
#define FUNCTION __attribute__((noipa))
volatile int is_ready, has_clock;
FUNCTION void usb_wait(void) { while (!is_ready) {} }
FUNCTION void usb_init(void) { usb_wait(); }
FUNCTION int sensor_id(void) { return 0; }
FUNCTION void Error_Handler(void) { for (;;) {} }
FUNCTION void lcd_init(void) { *(volatile int *)0x30000000 = 1; }
FUNCTION void HAL_CRC_Init(void) { has_clock = 1; }
FUNCTION void board_init(void) { usb_init(); HAL_CRC_Init(); }
FUNCTION void needs_clock(void) { ai_net_init(&network, has_clock ? "parameters" : 0); }
FUNCTION void task(void *unused) { while (!is_ready) {} set_up(); }
FUNCTION void vTaskStartScheduler(void) { for (;;) {} }
void (*volatile created)(void *);
"""
OBSTACLES = """
usb_init();
lcd_init();
if (sensor_id() != 0x6A) Error_Handler();
while (sensor_id() != 0x6B) delay(1);
for (;;) {
    if (is_ready) set_up();
    delay(1);
}"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_obstacle_is_passed_and_listed(build, verify, level):
    flags = "-DVERSION=90", level, "-fno-inline", "-fno-ipa-sra", "-fno-ipa-cp"
    result = verify(build(*flags, top=TOP, body=OBSTACLES))
    skipped = [each.partition(":")[0] for each in result.skipped]
    assert skipped[:2] == ["usb_init" if level == "-O0" else "usb_wait", "lcd_init"]
    assert sum(each.startswith("the condition in main") for each in skipped) == 3
    assert "Skipped on the way to the network:\n        usb_" in str(result)


def test_polling_what_is_not_modelled_is_not_waited_out(build, verify):
    top = """void card_init(void) {
        REG(0x40023844) |= 1 << 11;
        for (int i = 0; i < 4000000 && !REG(0x40012C34); i++) {}
    }"""  # which would give up after more than a second
    elf = build("-DVERSION=90", "-fno-inline", top=top, body="card_init(); set_up();")
    (skipped,) = verify(elf, time_limit=10).skipped
    assert skipped.startswith("card_init: The firmware uses SD card")


def test_without_symbols_the_call_is_skipped(build, verify):
    elf = build(top=TOP, body="usb_init(); set_up(); for (;;) {}")
    (skipped,) = verify(convert(elf, "binary", "main.bin")).skipped
    assert skipped.startswith("the call at 0x0800")


def test_what_the_network_needs_is_not_skipped_with_the_rest(build, verify):
    result = verify(build(top=TOP, body="board_init(); needs_clock();"))
    assert [each.partition(":")[0] for each in result.skipped] == ["usb_init"]


def test_a_task_that_never_starts_has_its_set_up_called(build, verify):
    result = verify(build(top=TOP, body="created = task; vTaskStartScheduler();"))
    assert "to call set_up directly" in result.skipped[-1]


def test_a_set_up_that_only_an_interrupt_would_run_is_called(build, verify):
    top = "void TIM2_IRQHandler(void) { set_up(); }"
    result = verify(build(top=top, body="for (;;) delay(1);"))
    assert "to call set_up directly" in result.skipped[-1]


def test_the_users_stubs_and_the_watchdog_are_listed(build, verify):
    top = TOP + "void HAL_IWDG_Init(void) { REG(0x40003008) = 1; REG(0x40003000) = 0xCCCC; }"
    result = verify(
        build(top=top, body="HAL_IWDG_Init(); usb_init(); set_up();"), stub=["usb_wait"]
    )
    assert [each.partition(":")[0] for each in result.skipped] == ["usb_wait", "HAL_IWDG_Init"]


def test_a_refusal_after_a_detour_blames_nobody(build, verify):
    with pytest.raises(FirmwareError, match="ai_net_init fails"):
        verify(build(top=TOP, body="needs_clock();"))
    with pytest.raises(BoardlessError, match=r"(?s)ai_net_init fails.*usb_init") as raised:
        verify(build(top=TOP, body="usb_init(); needs_clock();"))
    assert raised.value.exit_status == 2


def test_a_crash_in_the_network_is_located(build, verify):
    elf = build(top=TOP, body="only.forward = (void *)lcd_init; set_up();")
    with pytest.raises(FirmwareError, match=r"(?s)In a call of ai_net_run.*0x30000000.*lcd_init"):
        verify(elf)


def test_wrong_weights_fail_even_after_a_detour(build, verify, saved, weights):
    other = saved(weights.times(first_weights=1.01).file())
    with pytest.raises(FirmwareError, match=r"(?s)is not .*Skipped on the way:\n  usb_init"):
        verify(build(top=TOP, body="usb_init(); set_up();"), other)


def test_a_network_that_cannot_be_reached_blames_nobody(build, verify):
    elf = build("-DVERSION=90", "-DNO_SET_UP", body="for (;;) delay(1);")
    with pytest.raises(BoardlessError, match=r"(?s)did not initialise.*--stub") as raised:
        verify(elf)
    assert raised.value.exit_status == 2
