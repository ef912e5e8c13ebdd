"""A real GDB, on both engines."""

import re
import socket
import subprocess

from running import are_gone, listening, read_until, started

from boardless import tools

SESSION = """
next
next
print input_to_hidden[1]
step
backtrace
finish
watch deeper[0]
continue
continue
delete
break weighted_sum
restart
continue
finish
print $d0
print $s1
delete
break board_halt
continue
"""


def test_a_whole_session(cli, engine):
    ran = cli("debug", "--lesson", 5, "--emulator", engine, input=SESSION)
    in_order = [
        r"main \(\) at firmware/lessons/05_hidden_layer/main.c",
        r"= \{-0.8\d*, 7.2\d*, 6.29\d*\}",
        r"#0 +hidden_layer_nn",
        r"#1 +\w+ in main",
        r"prediction: float64\[3\] = \[515.6565",
        r"New value = 46.84",
        r"Temporary breakpoint \d+, main",
        r"Value returned is \$\d = 987.59",
        r"\$\d = 987.59",
        r"\$\d = 4.4",  # the high half of that double, as a float
        r"deeper: float64\[2\]",
        r"board_halt \(status=(status@entry=)?0\)",
    ]
    rest = ran.output
    for pattern in in_order:
        found = re.search(pattern, rest)
        assert found, f"{pattern}\n{ran.output}"
        rest = rest[found.end() :]
    assert ran.returncode == 0


def test_what_was_printed_before_a_stop_is_shown_before_it(cli, write_c, engine):
    source = write_c(
        "#include <stdio.h>\nvoid mark(int n) {}\n"
        'int main(void) { for (int n = 0; n < 30; n++) { printf("%500d\\n", n); mark(n); } }'
    )
    flags = ("--firmware", source, "--emulator", engine)
    ran = cli("debug", *flags, input="break mark\n" + "continue\n" * 30)
    shown = re.findall(r"([ \d]{500})\n\nBreakpoint \d+, mark \(n=(\d+)\)", ran.output)
    assert shown == [(f"{n:500}", str(n)) for n in range(30)], ran.output


def test_an_editor_is_served_on_loopback_alone_and_may_come_back(course, engine):
    flags = ("--lesson", 3, "--emulator", engine, "--serve", "--gdb-port", 0)
    with started("debug", *flags, cwd=course) as server:
        port, elf = re.search(r":(\d+), with (.*)", read_until(server, "Waiting for GDB")).groups()
        assert listening(server) == ["127.0.0.1"] * 2
        children = server.children()
        steps = [
            "set remotetimeout 60",
            f"target remote 127.0.0.1:{port}",
            "break board_halt",
            "continue",
        ]
        for _ in range(2):
            command = [*tools.gdb().command, "-batch", elf, *(f"-ex={step}" for step in steps)]
            said = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
            assert "Breakpoint 1, board_halt" in said
            read_until(server, "180.9")
    assert are_gone(children)


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("debug", "--lesson", 1, "--serve", "--gdb-port", taken.getsockname()[1])
    assert (ran.returncode, "another --gdb-port" in ran.output) == (2, True)


def test_a_restart_that_meets_a_breakpoint_stays_in_its_frame(cli):
    typed = "break weighted_sum\nrestart\nrestart\nframe\nclear weighted_sum\ncontinue\nframe\n"
    ran = cli("debug", "--lesson", 4, "--value", 1, input=typed)
    frames = re.findall(r"#(\d) +(?:0x\w+ in )?(\w+)", ran.output)
    assert frames == [("2", "main"), ("0", "weighted_sum"), ("2", "main"), ("2", "main")]


def test_it_runs_on_to_the_turn_in_which_a_sanitizer_has_a_finding(cli, write_c, engine):
    source = write_c(
        "float y[3];\nvoid fill(float *v, int n) {\nfor (int i = 0; i <= n; i++) v[i] = 1; }\n"
        "int main(void) { fill(y, 3); }"
    )
    flags = ("--firmware", source, "--emulator", engine, "--at", "main.c:3")
    ran = cli("debug", *flags, input="continue\nprint i\n")
    assert re.search(r"(?s)BAD_WRITE.*in fill .*main.c:3.*\$1 = 3", ran.output), ran.output
