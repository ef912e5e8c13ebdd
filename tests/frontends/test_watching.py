import re
import shutil

from conftest import QEMU, keep_lessons
from running import read_until, started


def test_each_save_reruns_what_it_affects_and_nothing_ends_the_watch(project):
    keep_lessons(project, *range(1, 10))
    with started("watch", cwd=project) as watch:

        def save(name, old, new):
            text = (project / name).read_text()
            assert old in text
            (project / name).write_text(text.replace(old, new))
            said = read_until(watch, "watching")
            return said, set(re.findall(r"(PASS|FAIL)  (\d+) .*: (?!It Stays)", said))

        assert "0 failed" in read_until(watch, "watching")
        emulators = set(watch.children())
        main = "firmware/lessons/03_multiple_outputs/main.c"
        assert save(main, "0.9", "0.8")[1] == {("FAIL", "03")}
        assert "error: expected" in save(main, "0.8", "0.9 +")[0]
        assert "null pointer" in save(main, "0.9 +", "*(volatile double *)0")[0]
        assert (
            "hang"
            in save(main, "*(volatile double *)0", "0.9; for (volatile char c = 0;; c++) {}")[0]
        )
        assert save(main, "0.9; for (volatile char c = 0;; c++) {}", "0.9")[1] == {("PASS", "03")}

        library = "firmware/nn/simple_neural_networks"
        assert save(f"{library}.c", "miss * miss", "miss + miss")[1] == {
            ("FAIL", "06"),
            ("FAIL", "07"),
        }
        assert "No image" in save(f"{library}.h", "Lesson 1:", "Lesson one:")[0]
        assert save("reference/09_random_weights.py", "(3)", "(4)")[1] == {("FAIL", "09")}
        assert save("robot_tests/08_normalisation.robot", "0.625", "0.6")[1] == {("PASS", "08")}
        rerun = {number for _, number in save("reference/course_data.py", "[12,", "[13,")[1]}
        assert {"01", "02"} <= rerun and not {"03", "07"} & rerun

        shared = project / "firmware/lessons/04_weight_matrix/factor.h"
        shared.write_text("#define FACTOR 0.9\n")
        read_until(watch, "watching")
        borrowed = '\n#include "../04_weight_matrix/factor.h"\nFACTOR'
        assert save(main, "0.9", borrowed)[1] == {("PASS", "03")}
        assert save(shared, "0.9", "0.8")[1] == {("FAIL", "03"), ("PASS", "04")}
        assert emulators <= set(watch.children())
        assert len(watch.children()) <= len(emulators) + 1  # which timed the hang's release build


def test_what_the_compiler_or_the_reference_read_is_followed_wherever_it_is(tmp_path):
    root, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    files = {
        root
        / "main.c": '#include <stdio.h>\nint main(void) { printf("%d\\n",\n#include "k.def"\n); }',
        root / "k.def": "6",
        root / "gain.dat": "2",
        elsewhere / "shared_factor.py": "FACTOR = 3",
        root / "reference.py": f"import sys, numpy\nsys.path.append({str(elsewhere)!r})\n"
        "import shared_factor\nnumpy.save('log.npy', 1)\n"
        "def expected(): return [numpy.loadtxt('gain.dat') * shared_factor.FACTOR]",
    }
    for file, text in files.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    flags = ("--firmware", "main.c", "--expect", "reference.py", *QEMU)
    with started("watch", *flags, cwd=root) as watch:
        assert "PASS" in read_until(watch, "watching")
        for file, text, passes in (
            (root / "gain.dat", "4", False),
            (root / "k.def", "12", True),
            (elsewhere / "shared_factor.py", "FACTOR = 5", False),
        ):
            file.write_text(text)
            said = read_until(watch, "watching")
            assert (f"--- {file.name}\n" in said, "PASS" in said) == (True, passes), said


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def verdicts(watch):
    return set(re.findall(r"(PASS|FAIL)  (\d+) .*: (?!It Stays)", read_until(watch, "watching")))


def test_a_suite_reruns_for_any_firmware_that_it_boots(project):
    keep_lessons(project, 1, 2, 3)
    lesson, own = project / "firmware/lessons/03_multiple_outputs", project / "own"
    own.mkdir()
    (own / "main.c").write_text('#include <stdio.h>\nint main(void) { printf("n: %d\\n", 7); }')
    for suite, steps in (
        ("01_single_input", "Boot Firmware    own\n    Output Should Be    n: 7"),
        ("02_multiple_inputs", "Boot Lesson    3\n    Values Should Match Reference"),
    ):
        (project / f"robot_tests/{suite}.robot").write_text(
            "*** Settings ***\nLibrary    boardless.Keywords\n"
            f"*** Test Cases ***\nOther Firmware\n    {steps}\n"
        )
    with started("watch", *QEMU, cwd=project) as watch:
        assert "0 failed" in read_until(watch, "watching")
        replace_in(lesson / "main.c", "0.9", "0.8")
        assert verdicts(watch) == {("FAIL", "02"), ("FAIL", "03")}
        replace_in(own / "main.c", "7", "7 +")
        assert verdicts(watch) == {("FAIL", "01")}
        replace_in(own / "main.c", "7 +", "7")
        assert verdicts(watch) == {("PASS", "01")}
        (own / "new.c").write_text("#error a new source\n")
        assert ("FAIL", "01") in verdicts(watch)


def test_a_suite_reruns_for_any_save_if_its_firmware_has_a_build_command(project, bench, write_c):
    keep_lessons(project, 1, 2)
    for number in (7, 8):
        firmware = write_c(f'#include <stdio.h>\nint main(void) {{ puts("n: {number}"); }}')
        image = bench.launch(firmware=firmware, variant="release").image.path
        shutil.copy(image, project / f"{number}.elf")
    (project / "choice.txt").write_text("7.elf")  # which only the command reads
    (project / "boardless.toml").write_text(
        'command = "cp $(cat choice.txt) build/own.elf"\nimage = "build/own.elf"'
    )
    (project / "robot_tests/01_single_input.robot").write_text(
        "*** Settings ***\nLibrary    boardless.Keywords\n*** Test Cases ***\n"
        "Other Firmware\n    Boot Firmware\n    Output Should Be    n: 7\n"
    )
    with started("watch", *QEMU, cwd=project) as watch:
        assert "0 failed" in read_until(watch, "watching")
        (project / "choice.txt").write_text("8.elf")
        assert ("FAIL", "01") in verdicts(watch)
        replace_in(project / "firmware/lessons/02_multiple_inputs/main.c", "int main", "\nint main")
        assert ("FAIL", "01") in verdicts(watch)


def test_a_folder_that_is_moved_in_or_out_is_a_save(project, tmp_path):
    keep_lessons(project, 1, 3)
    outside, inside = tmp_path / "extra", project / "firmware/lessons/03_multiple_outputs/extra"
    (outside / "deep").mkdir(parents=True)
    (outside / "deep/bad.c").write_text("#error moved in\n")
    main = project / "firmware/lessons/01_single_input/main.c"
    with started("watch", *QEMU, cwd=project) as watch:
        assert "0 failed" in read_until(watch, "watching")
        (project / "empty").mkdir()
        shutil.copytree(outside, project / "node_modules")
        outside.rename(inside)
        replace_in(main, "main(", "main (")  # so that a missed move fails, and does not hang
        said = read_until(watch, "watching")
        assert "moved in" in said and re.search(r"--- extra(, main.c)?\n", said), said
        inside.rename(outside)
        while "--- extra" not in (said := read_until(watch, "watching")):
            assert "moved in" in said
        assert ("0 failed" in said, "PASS  03" in said) == (True, True), said


def test_nothing_passes_until_invalid_settings_are_mended(project):
    keep_lessons(project, 3)
    settings = project / "boardless.toml"
    with started("watch", *QEMU, cwd=project) as watch:
        assert "0 failed" in read_until(watch, "watching")
        settings.write_text("bad toml [")
        assert "boardless.toml" in read_until(watch, "watching")
        replace_in(project / "firmware/lessons/03_multiple_outputs/main.c", "0.9", "0.8")
        said = read_until(watch, "watching")
        assert "boardless.toml" in said and "PASS" not in said, said
        settings.unlink()
        assert verdicts(watch) == {("FAIL", "03")}
