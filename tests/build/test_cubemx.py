"""Projects of CubeMX that have no .cproject, or a stale one."""

import pytest
from ide_projects import CONSOLE, SCRIPT, START_UP, configuration, cproject, description, write

from boardless import Bench, InputError

DEVICE = "Drivers/CMSIS/Device/ST/STM32F4xx"
MAIN = """#include <stdio.h>
#include "stm32f4xx_hal_conf.h"
#include "arm_nnfunctions.h"
#include "lib/net/net.h"
int read_key(void);
int main(void)
{
    read_key();
    printf("%.1f %d %d\\n", GAIN, STM32F401xE + USE_HAL_DRIVER + LISTED, arm_relu(NET));
    for (;;) {}
}
"""
FILES = {
    "app.ioc": "ProjectManager.TargetToolchain=Makefile\r\n",
    ".mxproject": "CDefines=;LISTED:3;\r\n",
    "Makefile": "C_DEFS =  \\\r\n-DGAIN=1.5\r\nLDSCRIPT = STM32F401XX_FLASH.ld",
    "STM32F401RETX_FLASH.ld": "stale",
    "STM32F401XX_FLASH.ld": SCRIPT,
    "Core/Startup/startup_stm32f401retx.s": START_UP,
    "Core/Src/main.c": MAIN,
    "Core/Src/console.c": CONSOLE,
    "Core/Inc/stm32f4xx_hal_conf.h": "",
    "lib/net/net.h": "#define NET 7",
    f"{DEVICE}/Include/stm32f401xc.h": "",
    f"{DEVICE}/Include/stm32f401xe.h": "",
    f"{DEVICE}/Source/Templates/system_stm32f4xx.c": "#error",
    "Drivers/CMSIS/RTOS2/Source/os_systick.c": "#error",
    "Drivers/CMSIS/NN/Include/arm_nnfunctions.h": "int arm_relu(int);",
    "Drivers/CMSIS/NN/Source/arm_relu.c": "int arm_relu(int x) { return x; }",
    "Drivers/CMSIS/NN/NN_Lib_Tests/nn_test/arm_nnexamples_nn_test.cpp": "#error",
    "Drivers/CMSIS/DSP/DSP_Lib_TestSuite/Common/platform/system_ARMCM0.c": "#error",
    "Drivers/STM32F4xx_HAL_Driver/Src/stm32f4xx_hal_msp_template.c": "#error",
    "Middlewares/Lib/NetworkRuntime_CM7_GCC.a": "for another core",
    "MDK-ARM/startup_stm32f401xe.s": "for another assembler",
}
STALE = {".cproject": cproject(configuration("", {"Core": ""})), ".project": description()}


def test_it_builds_as_cubemx_lays_it_out(tmp_path):
    with Bench(write(tmp_path, FILES | STALE)).boot() as chip:
        chip.write(b"x")
        chip.wait_for_pattern("1.5 5 7")
        assert (chip.launch.board.name, chip.launch.has_checks) == ("stm32f401", True)


@pytest.mark.parametrize(
    ("main", "message"),
    [
        ("int main(void) { return ONLY_IN_CMAKE; }", r"(?s)ONLY_IN_CMAKE.*inferred"),
        ('#include "stm32f4xx_hal.h"', r"main.c:1 needs stm32f4xx_hal.h, .* write Drivers/"),
        ('#include "net2.h"', "needs net2.h, .* add that to includes"),
    ],
)
def test_a_failed_build_does_not_blame_the_firmware(tmp_path, main, message):
    write(tmp_path / "app", FILES | {"Core/Src/main.c": main})
    with pytest.raises(InputError, match=message):
        Bench(tmp_path).launch(firmware=tmp_path, variant="release")
