"""The runtime, the run-time checks and the profiler on the L4 and the F7."""

import json

import pytest
from images import POOL, pool_for, prebuilt, run

from boardless import Bench, FirmwareError, Unsupported
from boardless.frontends import profile_table
from boardless.profiling.files import as_json
from boardless.util import paths

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include "board.h"
#include "chip.h"
#include "random.h"

#define REG(address) (*(volatile uint32_t *)(address))
static volatile int interrupts, past_the_end = 4;
void LAST_HANDLER(void) { interrupts++; }

int main(void) {
    if (board_uart_get() == 'x') {
        int *numbers = malloc(4 * sizeof *numbers);
        numbers[past_the_end] = 1;
        printf("%d\\n", numbers[0]);
    }
    board_random_init();
    REG(0xE000E100 + LAST_IRQ / 32 * 4) = 1u << LAST_IRQ % 32;
    REG(0xE000EF00) = LAST_IRQ;
    SYSTEM_BARRIER();
    volatile double third = 1.0 / 3;
    printf("%.15f %d %d", third * third, board_random() != board_random(), interrupts);
    printf(" Cortex-M%d\\n", (int)(SCB->CPUID >> 4 & 0xF));
}
"""
CHIPS = {  # the core, and an interrupt that an F4 lacks or has elsewhere
    "stm32l432": (4, "LPUART1", 70),
    "stm32l4r5": (4, "I2C4_EV", 84),
    "stm32f746": (7, "SPDIF_RX", 97),
    "stm32f767": (7, "MDIOS", 109),
}


@pytest.mark.parametrize("board", CHIPS)
def test_the_runtime_and_its_checks_work(tmp_path, board):
    core, name, irq = CHIPS[board]
    source = PROGRAM.replace("LAST_HANDLER", f"{name}_IRQHandler").replace("LAST_IRQ", str(irq))
    (tmp_path / "main.c").write_text(source)
    bench = Bench(tmp_path, board=board, pool=pool_for(board))
    with bench.boot(firmware=tmp_path / "main.c") as chip:
        chip.write("a")
        assert chip.wait_for_line("Cortex") == f"0.111111111111111 1 1 Cortex-M{core}"
    chip = bench.boot(firmware=tmp_path / "main.c")
    chip.write("x")
    with pytest.raises(FirmwareError, match=r"main\.c:15"):
        chip.finish()
    chip.close()


def test_a_cortex_m7_gets_instructions_and_no_cycles(tmp_path, capsys):
    (tmp_path / "main.c").write_text('#include <stdio.h>\nint main(void) { puts("hi"); }')
    bench = Bench(tmp_path, board="stm32f767", pool=pool_for("stm32f767"))
    profile = bench.profile(firmware=tmp_path / "main.c", functions=["main"])
    assert profile.cost.instructions > 100
    assert profile.cost.cycles is None
    assert json.loads(as_json(profile))["calls"]["main"][0]["estimated_cycles"] is None
    profile_table.show("main.c", profile)
    profile_table.show_summary({"main.c": profile})
    shown = capsys.readouterr().out
    assert "instructions" in shown
    assert "cycles" not in shown


def test_qemu_refuses_the_other_families(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) {}")
    with pytest.raises(Unsupported, match=r"no STM32F7.*--emulator renode"):
        Bench(tmp_path, "qemu", board="stm32f767", pool=POOL).boot(firmware=tmp_path / "main.c")


def test_a_lesson_that_does_not_fit_is_left_out():
    workspace = Bench(paths.SHIPPED, board="stm32l4r5").workspace
    names = [program.name for program in workspace.programs()]
    assert "14_logistic_regression" in names
    with pytest.raises(Unsupported, match="uses the STM32F4's registers"):
        workspace.programs(17)
    with pytest.raises(Unsupported, match="120 KB of RAM, and the stm32l476 has 96 KB"):
        Bench(paths.SHIPPED, board="stm32l476").workspace.programs(14)


LPUART = """
    REG(0x4002104C) |= 1 << 2; REG(0x4002105C) |= 1;
    REG(0x48000800) &= ~(1 << 2); REG(0x48000820) = 8 << 4;  /* PC1 */
    REG(0x4000800C) = 8889; REG(0x40008000) = 1 << 3 | 1;
"""


def test_an_l4s_sram2_shows_twice_and_runs_code(tmp_path):
    body = f"""{LPUART}
        REG(0x2000C000) = 0x47702041;  /* movs r0, #'A'; bx lr */
        REG(0x10000004) = 'B';
        REG(0x40008028) = ((int (*)(void))0x10000001)();
        REG(0x40008028) = REG(0x2000C004);
    """
    image = prebuilt(tmp_path, body, "-Wl,--defsym=_estack=0x2000C000")
    assert run("renode", image, board="stm32l432").output == b"AB"


def test_an_f7_has_ram_at_0_for_firmware_that_places_something_there(tmp_path):
    top = '__attribute__((section(".itcm"))) volatile int fast[8];'
    used = prebuilt(tmp_path, "fast[4] = 1;", "-Wl,--section-start=.itcm=0", top=top)
    assert run("renode", used, board="stm32f767").headline == "main returned"
    stray = prebuilt(tmp_path, "if (REG(0x10) == 0) REG(0x10) = 1;")
    assert "store through a null pointer" in run("renode", stray, board="stm32f767").headline


def test_a_budget_from_before_chips_were_recognised_still_holds(tmp_path):
    image = prebuilt(tmp_path, 'uart_init(); puts("stm32f446xx.h");')
    stated = Bench(tmp_path, board="stm32f407", accept=True, pool=POOL).check_budget(firmware=image)
    assert Bench(tmp_path, pool=POOL).check_budget(firmware=image) == stated
