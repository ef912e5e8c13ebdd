import signal
import subprocess
import sys

import pytest
from conftest import keep_lessons
from running import are_gone, listening, read_until, started

FOREVER = (
    '#include <stdio.h>\nint main() { for (int i = 0;; i++) if (i % 999999 == 0) puts("tick"); }'
)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_opens_no_port_and_leaves_no_process(course, write_c, engine, how):
    flags = ("--firmware", write_c(FOREVER), "--emulator", engine, "--time-limit", 1e6)
    with started("sim", *flags, cwd=course) as run:
        read_until(run, "tick")
        children = run.children(recursive=True)
        assert (len(children), listening(run)) == (1, [])
        run.send_signal(how)
        assert "Traceback" not in run.stdout.read()
        assert run.wait() == (130 if how == signal.SIGINT else -how)
    assert are_gone(children)


def test_ctrl_c_ends_the_suites_at_once(project):
    keep_lessons(project, 1, 14)
    with started("test", cwd=project) as run:
        read_until(run, "PASS")
        children = run.children(recursive=True)
        run.send_signal(signal.SIGINT)
        rest = run.stdout.read()
        assert (run.wait(), "FAIL" in rest, "Traceback" in rest) == (130, False, False), rest
    assert are_gone(children)


def test_a_ctrl_c_that_a_library_swallows_comes_again():
    script = """
import signal, time
from boardless.util.processes import insistent_ctrl_c
with insistent_ctrl_c():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        time.sleep(60)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert ran.returncode == -signal.SIGINT
