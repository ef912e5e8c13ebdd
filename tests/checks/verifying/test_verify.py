"""`verify` on the emulators."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from images import M4, prebuilt_with_fpu

from boardless import Bench, FirmwareError, InputError
from boardless.frontends.suites import run_project
from boardless.runs.targets.precisions import precision_stop
from boardless.util import progress

KEIL = Path(__file__).with_name("keil")
DOUBLER = 'double x[2]; while (read_vector("x", x, 2)) { double y = x[0] > 4 ? 0 : 2 * x[1]; %s; }'


@pytest.fixture
def main_of(write_c):
    head = '#include <stdio.h>\n#include "values.h"\nint main(void) {\n'
    return lambda body: write_c(head + body + "\n}\n")


@pytest.fixture
def learner(tmp_path):
    return shutil.copytree(KEIL, tmp_path / "Lesson 4")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_task_passes_and_fails_with_a_place(cli, main_of, write_c):
    firmware = main_of('printf("y = %.4f\\n\\r", 0.679178699);\nprintf("n 3");\nfor (;;) {}')
    ran = cli("verify", "--firmware", firmware, "--expect", write_c("y=0.679178699 n 3", "e.txt"))
    assert (ran.returncode, "digits checked: 4." in ran.output) == (0, True), ran.output
    ran = cli("verify", "--firmware", firmware, "--expect", write_c("y=0.679178699 n 4", "e.txt"))
    assert ran.returncode == 1
    assert "main.c:5" in ran.output
    assert ran.output.endswith("--byte 15\n")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('puts("ok 1"); *(volatile int *)0 = 1;', "null pointer"),
        ('printf("o"); *(volatile int *)0 = 1;', "null pointer"),
        ("", "stops early(?s:.*)printed nothing"),
        ('\n#ifdef __NO_INLINE__\nputs("ok 1");\n#else\nputs("ok 2");\n#endif\n', "not in the rel"),
        ('printf("ok %d", *(volatile char *)0x20018000 / 200);', "release build(?s:.*)0x41"),
    ],
)
def test_right_text_is_not_enough(bench, write_c, body, cause):
    source = f"#include <stdio.h>\nint main(void) {{ {body} }}"
    with pytest.raises(FirmwareError, match=cause):
        bench.verify(write_c(source), write_c("ok 1", "e.txt"))


def test_a_uart_driver_of_its_own_gets_no_stop_that_would_be_missed(bench, main_of, write_c):
    firmware = main_of("*(volatile int *)0x40004404 = '7';")
    with pytest.raises(FirmwareError, match=r"7 in place of 8(?s:.*)main.c$"):
        bench.verify(firmware, write_c("8", "e.txt"))


def test_endless_firmware_by_its_first_lines(bench, main_of, write_c):
    firmware = main_of('for (unsigned i = 0;; i++) printf("x %f\\n", i / 4.0);')
    script = write_c("for i in range(5):\n    print('x', i / 4)", "e.py")
    quick = bench.using(time_limit=0.1)
    assert quick.verify(firmware, script, first_lines=True).numbers == 5
    with pytest.raises(FirmwareError, match="give --first-lines"):
        quick.verify(firmware, script)


def test_only_a_field_that_is_left_out_may_differ_between_engines(course, main_of, write_c):
    firmware = main_of('printf("core %x here\\n", *(volatile unsigned *)0xE000ED00);')
    both = Bench(course, emulator="both")
    assert "on qemu" in str(both.verify(firmware, write_c("core {*} here", "e.txt")))
    with pytest.raises(FirmwareError, match="The emulators disagree"):
        both.verify(firmware, write_c("core", "e.txt"), first_lines=True)


def test_an_image_of_the_project_is_the_default(bench, main_of, tmp_path):
    image = bench.launch(firmware=main_of('puts("hi");'), variant="release").image.path
    (tmp_path / "boardless.toml").write_text(f'image = "{image.with_suffix(".bin")}"')
    (tmp_path / "e.txt").write_text("hi")
    assert "array bounds" in Bench(tmp_path).verify(expect=tmp_path / "e.txt").unchecked


def test_a_last_line_that_never_ends_is_checked_with_the_second_ram_pattern(
    bench, main_of, write_c
):
    blink = "for (;;) *(volatile int *)0x40020C14 ^= 1;"
    firmware = main_of('printf("ok %d", *(volatile char *)0x20018000 / 200);' + blink)
    image = bench.launch(firmware=firmware, variant="release").image.path
    with pytest.raises(FirmwareError, match=r"but not on renode with RAM filled with 0x41"):
        bench.using(time_limit=0.05).verify(image, write_c("ok 1", "e.txt"))


def test_plain_numbers_against_a_function(bench, main_of, write_c):
    firmware = main_of('printf("z1 = %f\\nExample 2: %.2f, class %d", 0.25, 1 / 3.0, 2);')
    reference = "def expected():\n    return %s"
    assert bench.verify(firmware, write_c(reference % "[0.25, 1 / 3, 2]", "e.py")).numbers == 3
    with pytest.raises(FirmwareError, match=r"0.33 in place of 0.34 \(the result\[1\]\)"):
        bench.verify(firmware, write_c(reference % "[0.25, 0.34, 2]", "e.py"))
    with pytest.raises(InputError, match="nothing would be compared"):
        bench.verify(firmware, write_c(reference % "[]", "e.py"))


def test_percent_g_drops_only_zeros(bench, main_of, write_c):
    firmware = main_of('printf("p %g, q %.1f, %.*g of %d", 0.5, 0.549, 7, 0.99999999, 3);')
    reference = "def expected():\n    return [%s, 0.549, 0.99999999, 3]"
    assert bench.verify(firmware, write_c(reference % 0.5000004, "e.py")).numbers == 4
    with pytest.raises(FirmwareError, match=r"0.5 in place of 0.549(?s:.*)%g"):
        bench.verify(firmware, write_c(reference % 0.549, "e.py"))


@pytest.mark.parametrize("abi", ["hard", "softfp"])
def test_a_precision_that_an_argument_gives_is_learnt(bench, tmp_path, write_c, abi):
    body = 'char t[40]; sprintf(t, "p %.*g q %.*g\\n", ticks + 3, 0.5, ticks + 5, 1 / 3.);'
    core = (*M4[:-1], f"-mfloat-abi={abi}")
    firmware = prebuilt_with_fpu(
        tmp_path, f"{body} uart_init(); print(t);", "-u_printf_float", core=core
    )
    reference = "def expected():\n    return [%s, 1 / 3]"
    assert bench.verify(firmware, write_c(reference % 0.5004, "e.py")).numbers == 2
    with pytest.raises(FirmwareError, match=r"0.5 in place of 0.501(?s:.*)%g"):
        bench.verify(firmware, write_c(reference % 0.501, "e.py"))


@pytest.mark.parametrize("abi", ["hard", "softfp"])
def test_each_number_is_judged_by_its_own_precision(bench, tmp_path, write_c, abi, engine):
    printed = '"a %.0e b %.*g c %.1f d %.*g e %.*g f %.*g\\n"'
    numbers = "0.5, ticks + 6, 0.5, 0.5, ticks + 1, 0.549, ticks + 6, -0.5, ticks + 6, 0.7"
    body = f"char t[80]; sprintf(t, {printed}, {numbers}); uart_init(); print(t);"
    core = (*M4[:-1], f"-mfloat-abi={abi}")
    firmware = prebuilt_with_fpu(tmp_path, body, "-u_printf_float", core=core)
    bench, right = bench.using(emulator=engine), [0.549, 0.5, 0.549, 0.549, -0.5, 0.7]
    reference = "def expected():\n    return {}".format
    assert bench.verify(firmware, write_c(reference(right), "e.py")).numbers == 6
    for index, number in ((1, 0.549), (4, -0.549), (5, 0.749)):
        wrong = [*right[:index], number, *right[index + 1 :]]
        with pytest.raises(FirmwareError, match=rf"in place of {number} \(the result\[{index}\]"):
            bench.verify(firmware, write_c(reference(wrong), "e.py"))


def test_named_values_do_not_stop_for_their_precision(bench, main_of):
    assert precision_stop(bench.launch(firmware=main_of('print_value("a", 1.5);')).image) is None


def test_a_long_float32_sum_needs_no_tolerance_and_no_inputs(bench, main_of, write_c):
    firmware = main_of("""static float x[784];
        while (read_vector("x", x, 784)) {
            float y = 0;
            for (int i = 0; i < 784; i++) y += (i % 7 - 3) * 1.1f * x[i];
            printf("%f\\n", y);
        }""")
    reference = "import numpy as np\nW = (np.arange(784) %% 7 - 3) * %s\n"
    reference += "def predict(x): return W @ x\nprint('a demonstration', predict(W))"
    assert bench.verify(firmware, write_c(reference % 1.1, "e.py")).inputs == 10
    with pytest.raises(FirmwareError, match="on random input"):
        bench.verify(firmware, write_c(reference % 1.1001, "e.py"))


def test_a_column_is_dropped_by_a_flag(cli, main_of, write_c):
    flags = ["--firmware", main_of(DOUBLER % 'print_value("y", y)')]
    flags += ["--inputs", write_c("time,a,b,kind\n12:00,1,2,cat\n", "x.csv")]
    flags += ["--expect", write_c("predict = lambda x: 2 * x[1]", "e.py")]
    ran = cli("verify", *flags, "--drop-columns", "time,kind")
    assert (ran.returncode, "y: float64 = 4.0" in ran.output) == (0, True), ran.output


@pytest.mark.parametrize("reply", ['print_value("y", y)', 'printf("y %f\\n", y)'])
def test_a_failing_row_is_named(bench, main_of, write_c, reply):
    firmware, reference = main_of(DOUBLER % reply), write_c("predict = lambda x: 2 * x[1]", "e.py")
    verdict = bench.verify(firmware, reference, inputs=write_c("a;b\n1;2,5\n3;4\n", "x.csv"))
    assert (verdict.inputs, verdict.numbers) == (2, 2)
    with pytest.raises(FirmwareError, match=r"(?is)on line 3 of .*x.csv.* --inputs"):
        bench.verify(firmware, reference, inputs=write_c("a,b\n1,2\n5,6\n3,4\n", "x.csv"))


def test_a_lesson_takes_inputs_and_shows_progress(bench, tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "hours.npy", np.random.default_rng(0).random((20, 2)))
    monkeypatch.setattr(progress, "IN_A_LOG", 0)
    assert bench.verify(lesson=10, inputs=tmp_path / "hours.npy").inputs == 20
    assert "\n19 of 20 inputs\n" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"row 1 .* float64\[3\], and was given float64\[2\]"):
        bench.verify(lesson=4, inputs=tmp_path / "hours.npy")


def test_a_keil_folder_is_checked_with_its_own_library(learner, engine):
    verdict = Bench(learner, emulator=engine).verify(learner, lesson=4)
    assert (verdict.numbers, verdict.variant) == (3, "")
    assert "course's library" not in str(verdict)
    assert "fputc in uart.c" in str(verdict)


def test_our_library_never_stands_in_for_theirs(bench, learner):
    library = learner / "simple_neural_networks.c"
    edit(library, "out[k] = 0;", "")
    with pytest.raises(FirmwareError, match="uninitialised memory"):
        bench.verify(learner / "main.c", lesson=4)
    edit(library, "multiple_inputs_multiple_outputs_nn", "another_name")
    with pytest.raises(FirmwareError, match="undefined reference to `multiple_inputs"):
        bench.verify(learner, lesson=4)
    library.unlink()
    with pytest.raises(FirmwareError, match="undefined reference to `multiple_inputs"):
        bench.verify(learner, lesson=4)
    library.with_suffix(".h").unlink()
    assert "built with the course's library" in str(bench.verify(learner, lesson=4))


def test_the_keywords(tmp_path, main_of, capfd):
    firmware = main_of('printf("Sad: %f\\nTook 5 ms", 987.6f);')
    (tmp_path / "robot_tests").mkdir()
    (tmp_path / "e.txt").write_text("Sad: 987.6\nTook {*} ms")
    checks = {
        "File": "Output Should Match  e.txt  dtype=float32",
        "Lines": "Output Should Be  Sad: 987.6  atol=0.001  first_lines=True",
        "Strict": "Output Should Match  e.txt",
    }
    tests = "".join(f"{name}\n  Boot Firmware  {firmware}\n  {c}\n" for name, c in checks.items())
    head = "*** Settings ***\nLibrary  boardless.Keywords\n*** Test Cases ***\n"
    (tmp_path / "robot_tests/text.robot").write_text(head + tests)
    assert run_project(Bench(tmp_path)) == 1
    said = capfd.readouterr().out
    assert "2 passed, 1 failed" in said
    assert "FAIL  Text: Strict\n      A number is wrong" in said
