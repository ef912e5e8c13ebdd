"""Programs with their own start-up code, built and run. A byte on the UART chooses the case."""

import subprocess

import pytest
from ide_projects import (
    CONSOLE,
    SCRIPT,
    START_UP,
    configuration,
    cproject,
    description,
    linker,
    tool,
    write,
)

from boardless import Bench, FirmwareError, InputError, tools
from boardless.build import flags

MAIN = r"""
#include <stdio.h>
#include "..\INC\Net.h"
#include "vendor.h"
int read_key(void), from_archive(void), from_cpp(void);
float weights[4] = {1.5f};
volatile int largest = 0x7FFFFFFF;

static void overrun_locally(void) { float near[2]; fill(near, 3); }

int main(void)
{
    switch (read_key()) {
    case 'g': fill(weights, 5); break;
    case 'l': overrun_locally(); break;
    case 'o': largest = largest + 1; break;
    case 'u': { int a[2], *volatile p = a; if (p[1] > largest) shared = 1; } break;
    case 't': { unsigned a[2], *volatile p = a; p[1] = 0x01010101u * (largest & 254);
        if (p[1] < largest) shared = 1; } break;
    case 'v': shared = vendor_wraps(largest) == vendor_inline_wraps(largest); break;
    }
    printf("%s %.1f %d %d %d\n", NAME, weights[0], from_archive(), from_cpp(), IS_OPTIMISED());
    for (;;) {}
}
"""
FILES = {
    "a.ld": SCRIPT,
    "Core/Startup/startup_stm32f401retx.s": START_UP,
    "Core/Src/main.c": MAIN,
    "Core/Src/console.c": CONSOLE,
    "Core/Src/broken.c": "excluded",
    "Core/Src/net.c": '#include "net.h"\n'
    "void fill(float *x, int count) { while (count--) x[count] = 0; }",
    "Core/Inc/net.h": "int shared; void fill(float *, int);\n#define IS_OPTIMISED is_optimised",
    "Core/Src/layers.cpp": "#include <vector>\nstd::vector<int> sizes{3, 4};\n"
    "auto most = std::numeric_limits<std::uint8_t>::max();\n"
    'extern "C" int from_cpp() { return *new int(sizes[0] * sizes[1]); }',
    "Middlewares/vendor.h": "int vendor_wraps(int), is_optimised(void);\n"
    "static inline int vendor_inline_wraps(int x) { return x + 1; }",
    "Middlewares/vendor.c": "int vendor_wraps(int x) { int unused; return x + 1; }\n"
    "int is_optimised(void) { return __OPTIMIZE__; }",
}
PRINTED = "net 1.5 7 12 1"


def add_archive(folder):
    write(folder, {"Lib/seven.c": "int from_archive(void) { return 7; }"})
    run = {"cwd": folder / "Lib", "check": True}
    subprocess.run([*tools.compiler().command, *flags.CPU, "-c", "seven.c"], **run)
    subprocess.run([tools.binutil("ar"), "rc", "Runtime_GCC.a", "seven.o"], **run)


def project_files(includes=("../Core/Inc", "C:\\me\\My Net\\Middlewares")):
    compiler = tool("c.compiler", defines=['NAME="net"'], includes=includes, flags=["-save-temps"])
    link = linker([":runtime_gcc.a"], ["..\\Lib"], flags=["-Wl,-Map=out.map"])
    faster = f'<folderInfo resourcePath="Middlewares">{tool("c.compiler", level="o2")}</folderInfo>'
    sources = {"Core": "Src/broken.c", "Middlewares": ""}
    stated = configuration(compiler + link, sources, places=faster)
    return {".cproject": cproject(stated), ".project": description()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("ide") / "my net", FILES | project_files())
    add_archive(folder)
    return folder


def run(folder, case="r", **settings):
    with Bench(folder, **settings).boot() as chip:
        chip.write(case.encode())
        chip.wait_for_pattern(PRINTED)
        return chip.launch


def test_it_is_built_as_stated_and_only_build_is_written_in(home, cli):
    def outside_build():
        return {file for file in home.rglob("*") if not file.is_relative_to(home / "build")}

    before, ran = outside_build(), cli("build", cwd=home)
    assert (ran.returncode, "stm32f401" in ran.output) == (0, True), ran.output
    assert ("unused" in ran.output, outside_build()) == (False, before)
    launch = run(home)
    assert (launch.has_checks, launch.image.has_runtime) == (True, False)


def test_after_a_save_only_that_source_is_compiled(home):
    def objects():
        Bench(home).launch()
        return {(file, file.stat().st_mtime_ns) for file in home.glob("build/objects/*.o")}

    before = objects()
    assert objects() == before
    for source, compiled in (("Core/Src/console.c", 2), ("Middlewares/vendor.c", 1)):
        write(home, {source: FILES[source] + "\n/* saved */"})
        after = objects()
        assert len(after - before) == compiled
        before = after


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("g", r"out-of-bounds write of 4 bytes in fill .*\n.*past the end of weights"),
        ("l", r"past the end of near, a local variable"),
        ("u", r"comparison with an uninitialised local variable in main"),
        ("o", r"signed overflow: 2147483647 \+ 1 .* in main"),
    ],
)
def test_its_own_code_has_the_sanitizers(home, case, message):
    with pytest.raises(FirmwareError, match=message):
        run(home, case)


def test_a_true_value_is_not_taken_for_an_unset_variable(home):
    assert run(home, "t").has_checks


def test_the_vendors_code_is_not_accused_even_in_a_header(home):
    assert run(home, "v").has_checks


def test_a_header_that_only_its_author_has_is_no_fault_of_the_firmware(tmp_path):
    files = {name: text for name, text in FILES.items() if name.endswith(("main.c", ".h", ".ld"))}
    write(
        tmp_path, {**files, **project_files(["../Core/Inc", "D:/SDK/Inc"]), "Lib/Runtime_GCC.a": ""}
    )
    with pytest.raises(InputError, match=r"needs vendor\.h, .* do not exist: D:/SDK/Inc\.$"):
        Bench(tmp_path).launch(variant="release")


def test_the_checks_leave_all_of_a_displays_sdram_open(tmp_path):
    main = """#include <stdio.h>
    int read_key(void);
    int main(void) {
        int *volatile unset[1], key = read_key();
        *(volatile unsigned *)0x40023838 |= 1;
        for (unsigned at = 0xC0000000; at < 0xC1000000; at += 0x1000)
            *(volatile int *)at = *(volatile int *)(at + 0x10000000) = 1;
        if (key == 'u') **(int **volatile){(int **)unset} = 1;
        puts("%s");
        for (;;) {}
    }"""
    files = {
        "src/startup_stm32f429xx.s": START_UP,
        "src/console.c": CONSOLE,
        "src/main.c": main % PRINTED,
        "a.ld": SCRIPT,
        "boardless.toml": 'sources = ["src"]\nlinker_script = "a.ld"',
    }
    assert run(write(tmp_path, files)).has_checks
    with pytest.raises(FirmwareError, match="never set"):
        run(tmp_path, "u")


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    main = (
        "#include <stdio.h>\nint read_key(void); float *volatile x;\n"
        "void HAL_MPU_Enable(unsigned control);\n"
        "int main(void) { float a[3]; x = a; HAL_MPU_Enable(4); x[read_key() == 108 ? 3 : 0] = 1;"
        f' puts(__OPTIMIZE_SIZE__ && __SOFTFP__ ? "{PRINTED}" : ""); for (;;) {{}} }}'
    )
    # As CubeMX sets it up: no access from 0x60000000 to 0xDFFFFFFF.
    mpu = (
        "void HAL_MPU_Enable(unsigned control) { volatile unsigned *mpu = (void *)0xE000ED90;"
        " mpu[2] = 0, mpu[3] = 0, mpu[4] = 0x1000873F, mpu[1] = control | 1; }"
    )
    settings = 'sources = ["src"]\nlinker_script = "a.ld"\nflags = ["-Os -mfloat-abi=soft"]'
    settings += '\nincludes = ["newer"]'
    files = {"src/main.c": main, "src/console.c": CONSOLE, "src/stm32f4xx_hal_cortex.c": mpu}
    files |= {"src/copy/core.h": "#error", "newer/core.h": "", "src/a.c": '#include "core.h"'}
    files |= {"src/startup_stm32f411xe.s": START_UP, "a.ld": SCRIPT, "boardless.toml": settings}
    return write(tmp_path_factory.mktemp("by hand"), files)


def test_boardless_toml_can_state_the_same(by_hand):
    launch = run(by_hand)
    assert (launch.board.name, launch.has_checks) == ("stm32f411", True)
    with pytest.raises(FirmwareError, match="past the end of a, a local"):
        run(by_hand, "l")


def test_where_the_checks_do_not_fit_it_runs_without_and_says_so(by_hand):
    size = Bench(by_hand).launch(variant="release").image.flash_bytes + 256
    tight = f"LENGTH = {size}\n SETTINGS (r) : ORIGIN = 0x8070000, LENGTH = 16"
    write(by_hand, {"a.ld": SCRIPT.replace("LENGTH = 512K", tight)})
    try:
        launch = run(by_hand)
    finally:
        write(by_hand, {"a.ld": SCRIPT})
    assert (launch.has_checks, "memory and arithmetic" in launch.unchecked[0]) == (False, True)


def test_with_an_rtos_local_arrays_have_no_red_zones(by_hand):
    write(by_hand, {"src/tasks.c": "int a_kernel;"})
    try:
        assert run(by_hand, "l").has_checks
    finally:
        (by_hand / "src/tasks.c").unlink()


def test_on_qemu_it_is_the_release_build_that_runs(by_hand):
    launch = Bench(by_hand, emulator="qemu").launch()
    assert (launch.image.path.name, "QEMU" in launch.unchecked[0]) == ("firmware.elf", True)


def test_a_script_without_start_up_code_is_refused(tmp_path):
    settings = 'sources = ["main.c"]\nlinker_script = "a.ld"'
    write(tmp_path, {"main.c": "int main(void) {}", "a.ld": SCRIPT, "boardless.toml": settings})
    with pytest.raises(InputError, match="needs its own start-up file"):
        Bench(tmp_path).workspace.programs()


def test_flags_apply_on_the_runtime_too(tmp_path):
    settings = (
        'sources = ["main.c"]\nflags = ["-mfloat-abi=soft", "--specs=nano.specs -u _printf_float"]'
    )
    main = '#include <stdio.h>\nint main(void) { printf("net %.1f 7 12 %d\\n", 1.5, __SOFTFP__); }'
    write(tmp_path, {"main.c": main, "boardless.toml": settings})
    assert "_printf_float" in run(tmp_path).image.symbols
