import re

from running import read_until, started


def test_each_save_reruns_what_it_affects_and_nothing_ends_the_watch(project):
    for later in project.glob("*/**/[1-9][0-9]_*"):
        if later.suffix == ".robot":
            later.write_text("*** Comments ***\n")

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
    flags = ("--firmware", "main.c", "--expect", "reference.py", "--emulator", "qemu")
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
