import json
import os
import shutil
import subprocess

import pytest

from boardless import Bench, FirmwareError, InputError
from boardless.util import paths

MAIN = "firmware/lessons/03_multiple_outputs/main.c"
ELF = "build/03_multiple_outputs/firmware.elf"


def prediction(project):
    return Bench(project).boot(lesson=3).read("prediction").tolist()


def dates(project):
    return {
        file: file.stat().st_mtime_ns
        for file in project.glob("build/**/*.[oe]*")
        if file.suffix in (".o", ".elf")
    }


def build(project, **what):
    bench = Bench(project)
    bench.workspace.build(bench.workspace.programs(**what or {"lesson": 3}))


def test_only_what_changed_is_rebuilt(project):
    build(project)
    before = dates(project)
    (project / MAIN).touch()
    build(project)
    assert dates(project) == before
    (project / MAIN).write_text("\n" + (project / MAIN).read_text())
    build(project)
    changed = [file for file, date in dates(project).items() if before[file] != date]
    assert sorted(file.suffix for file in changed) == [".elf", ".elf", ".o", ".o"]
    assert {file.suffix for file in (project / ELF).parent.glob("firmware.*")} == {
        ".elf",
        ".bin",
        ".hex",
    }


def test_headers_flags_and_files_with_old_dates_are_followed(project):
    source, header = project / MAIN, (project / MAIN).with_name("sadness.h")
    source.write_text('#include "sadness.h"\n' + source.read_text().replace("0.9", "SADNESS"))
    header.write_text("#define SADNESS 1\n")
    assert prediction(project) == [-20, 95, 201]
    header.write_text("#ifndef SADNESS\n#define SADNESS 2\n#endif\n")
    assert prediction(project) == [-40, 190, 402]
    (project / "boardless.toml").write_text('defines = ["SADNESS=3"]')
    assert prediction(project) == [-60, 285, 603]
    (project / "boardless.toml").unlink()
    assert prediction(project) == [-40, 190, 402]

    backup = project / "backup.txt"
    backup.write_text("#define SADNESS 4\n")
    os.utime(backup, (0, 0))
    shutil.move(backup, header)
    assert prediction(project) == [-80, 380, 804]


def test_compile_commands_can_be_run(project):
    shutil.copytree(paths.FIRMWARE / "board", project / "firmware/board")
    build(project)
    build(project, lesson=4)
    entries = {
        e["file"]: e for e in json.loads((project / "build/compile_commands.json").read_text())
    }
    subprocess.run(entries[MAIN]["arguments"], cwd=entries[MAIN]["directory"], check=True)
    assert {"firmware/lessons/04_weight_matrix/main.c", "firmware/board/uart.c"} <= set(entries)


def test_a_copy_of_a_built_project_has_its_own_sources_in_its_images(project, tmp_path):
    build(project)
    copy = shutil.copytree(project, tmp_path / "copy", symlinks=True)
    build(copy)
    image = (copy / ELF).read_bytes()
    assert (bytes(copy) in image, bytes(project) in image) == (True, False)


def test_a_warning_in_a_lesson_is_an_error_shown_once(project):
    (project / MAIN).write_text("int main(void)\n{\n    int unused;\n}\n")
    with pytest.raises(FirmwareError) as failure:
        build(project)
    assert str(failure.value).count("main.c:3:9: error: unused variable") == 1


def test_in_other_code_only_a_proven_bug_is_an_error(course, write_c, cli):
    ran = cli("build", "--firmware", write_c("void main() { int unused; }"))
    assert (ran.returncode, ran.output.count("warning: unused variable")) == (0, 1)
    with pytest.raises(FirmwareError, match="error: control reaches end"):
        build(
            course, firmware=write_c("double f(double x) { x * 2; }\nint main() { return f(1); }")
        )


@pytest.mark.parametrize(
    ("array", "said"),
    [
        (
            "char big[200000]",
            r"needs 7\d,\d{3} bytes more than the 131,072 of RAM(?s:.*)200,000  big",
        ),
        ("const char big[1100000] = {1}", r"more than the 1,048,576 of flash(?s:.*)1,100,000  big"),
    ],
)
def test_what_does_not_fit_is_named(course, write_c, array, said):
    source = write_c(f"{array};\nvolatile int i;\nint main(void) {{ return big[i]; }}")
    with pytest.raises(FirmwareError, match=said):
        build(course, firmware=source)


def test_unusable_firmware_is_refused(bench, tmp_path):
    (tmp_path / "notes.txt").touch()
    for path, said in [("none.c", "not exist"), (".", "no .c file"), ("notes.txt", "not firmware")]:
        with pytest.raises(InputError, match=said):
            bench.boot(firmware=tmp_path / path)


def test_clean_spares_what_another_build_system_made(project, cli):
    build(project)
    theirs = [project / "build/app.elf", project / "build/CMakeFiles/state"]
    for file in theirs:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    assert cli("clean", cwd=project).returncode == 0
    assert {file for file in project.glob("build/**/*") if not file.is_dir()} == set(theirs)


def test_a_source_in_utf_16_is_named(bench, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) {}\n", "utf-16")
    with pytest.raises(FirmwareError, match=r"main\.c seems to be UTF-16"):
        bench.boot(firmware=tmp_path / "main.c")
