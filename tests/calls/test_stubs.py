import re
import shlex

import pytest
from images import prebuilt, prebuilt_with_fpu

from boardless import Bench, BoardlessError, InputError, Unsupported
from boardless.devices.absence import Call, find_absences

USB = """
int USB_CoreReset(void) { while (!REG(0x50000408)) {} return 0; }
void MX_USB_DEVICE_Init(void) { REG(0x40023834) |= 1 << 7; USB_CoreReset(); }
int CDC_Transmit_FS(const char *text) { return USB_CoreReset(); }
void start(void) { MX_USB_DEVICE_Init(); print("ready\\n"); }
"""
DISPLAY = """
void BSP_LCD_Init(void) { while (!REG(0x40016848)) {} }
void BSP_LCD_Clear(void) { BSP_LCD_Init(); }
void BSP_LCD_Show(void) { BSP_LCD_Init(); }
void BSP_LCD_On(void) { BSP_LCD_Init(); }
void start(void) { BSP_LCD_Init(); BSP_LCD_On(); BSP_LCD_Clear(); print("ready\\n"); }
"""


@pytest.mark.parametrize(
    ("top", "last", "wanted"),
    [
        (USB, 'CDC_Transmit_FS("");', ["CDC_Transmit_FS", "MX_USB_DEVICE_Init"]),
        (DISPLAY, "BSP_LCD_Show();", ["BSP_LCD_*"]),
    ],
)
def test_the_message_gives_the_stubs_that_get_past(tmp_path, top, last, wanted):
    elf = prebuilt(tmp_path, f'uart_init(); start(); {last} print("42\\n");', top=top)
    (tmp_path / "out.txt").write_text("ready\n42\n")
    bench = Bench(tmp_path, board="stm32f429", time_limit=0.1)
    with pytest.raises(Unsupported) as stuck:
        bench.verify(elf, tmp_path / "out.txt")
    flags = shlex.split(re.search("To get past it, give (.*)", str(stuck.value))[1])
    assert flags[1::2] == wanted and set(flags[::2]) == {"--stub"}
    verdict = bench.using(stub=wanted).verify(elf, tmp_path / "out.txt")
    assert f"Stubbed, so not run: {', '.join(wanted)}." in str(verdict)


TOUCHES = """#include <stdio.h>
typedef struct { unsigned char count; int x[2]; } touches;
volatile int last = 1;
int touch_state(touches *state) { *state = (touches){0}; return 0; }
int main(void)
{
    touches state, other[1] = {0};
    touch_state(&state);
    printf("%%d\\n", %s);
}"""


@pytest.mark.parametrize(
    ("used", "status", "said"),
    [
        ("state.x[state.count]", 2, "(?s)touch_state may have left a variable unset.*index 254"),
        ("other[0].x[2 * last]", 1, "index 2 is out of bounds"),
    ],
)
def test_what_a_stub_leaves_unset_is_no_fault_of_the_firmware(bench, write_c, used, status, said):
    with pytest.raises(BoardlessError, match=said) as caught:
        bench.boot(firmware=write_c(TOUCHES % used), stubs=["touch_state"]).wait_for_line("0")
    assert caught.value.exit_status == status


@pytest.mark.parametrize("attribute", ["", "__attribute__((noinline))"])
def test_a_variable_keeps_its_value_through_a_stub(bench, write_c, attribute):
    source = f"""#include <stdio.h>
    {attribute} void measure(int *value) {{ *value = 1; }}
    int main(void) {{ int value = 42; measure(&value); printf("%d\\n", value); }}"""
    with bench.boot(firmware=write_c(source), stubs=["measure"]) as chip:
        chip.wait_for_line("42")


def test_an_absent_touch_controller_is_a_display():
    absences = find_absences([Call("I2C3", address, "", False) for address in (0x38, 0x68)], [])
    assert [each.is_display for each in absences] == [True, False]


def test_values_of_each_type(calling, tmp_path):
    values = {"int8_t": -3, "uint32_t": 0xDEADBEEF, "int64_t": -(2**40), "float": 0.5}
    values |= {"double": 0.1, "state": "BUSY", "_Bool": True}
    top = "typedef enum { OK, BUSY = 9 } state; void nothing(void) {}\n"
    top += "".join(f"{kind} get_{kind}(void) {{ return 1; }}\n" for kind in values)
    elf = prebuilt_with_fpu(tmp_path, "", "-O2", top=top)  # so each is too short for its stub
    with calling.boot(firmware=elf, stubs={f"get_{k}": v for k, v in values.items()}) as chip:
        assert {kind: chip.call(f"get_{kind}") for kind in values} == values | {"state": 9}
    for stub, message in [
        ("get_int8_t=200", "from -128 to 127"),
        ("nothing=1", "returns nothing"),
        ("get_flaot", "Did you mean get_float"),
        ("get_float=1,5", "must return a number"),
    ]:
        with pytest.raises(InputError, match=message):
            calling.boot(firmware=elf, stubs=stub)


def test_boardless_toml_and_the_flag(tmp_path, elf, cli):
    settings = f"image = '{elf}'\nstubs = ['sensor=1', 'temperature=2']\n"
    (tmp_path / "boardless.toml").write_text(settings)
    (tmp_path / "out.txt").write_text("step 0: 5\nstep 1: 7\nstep 2: 9\n")
    ran = cli("verify", "--expect", "out.txt", "--stub", "sensor=5", cwd=tmp_path)
    assert ran.returncode == 0 and "not run: sensor=5, temperature=2." in ran.output, ran.output


def test_a_stub_may_return_what_its_function_never_does(bench, write_c):
    source = """#include <stdio.h>
    volatile int polls;
    __attribute__((noinline)) int status(void) { polls++; return 0; }
    int main(void) { printf("%d\\n", status()); }"""
    stubbed = bench.using(stub=("status=7",))
    assert stubbed.verify(write_c(source), write_c("7", "out.txt")).numbers == 1
