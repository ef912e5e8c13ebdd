"""The `boardless` command, and the Invoke that ./invoke runs."""

import gc
import os
import signal
import sys
from pathlib import Path

from invoke import Exit, ParseError, Program

# NumPy's BLAS threads spin after each product, on the cores that the emulators need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

from boardless.util import launcher

# Invoke's own options for `Context.run`, which no task of ours calls.
IGNORED_OPTIONS = ("dry", "echo", "warn-only", "pty", "hide", "command-timeout")
# New objects between searches for garbage. Python's 700 make those a twentieth of a short run.
COLLECT_EVERY = 20_000


class Tasks(Program):
    def run(self, argv: list[str] | None = None, exit: bool = True) -> None:
        gc.set_threshold(COLLECT_EVERY)
        super().run(argv, exit)

    def parse_cleanup(self) -> None:
        """Invoke prints --list and --help here, and exits."""
        handler = signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # no traceback under `| head`
        try:
            super().parse_cleanup()
        except ParseError as error:
            raise Exit(f"{error} (--list shows the tasks)", 2) from None
        finally:
            sys.stdout.flush()
            signal.signal(signal.SIGPIPE, handler)

    def parse_collection(self) -> None:
        if self.namespace is None and self.args.help.value is True:
            self.load_collection()  # Invoke would give its help before it has read tasks.py
            self.namespace = self.collection
        super().parse_collection()

    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ParseError as error:
            raise Exit(f"{error} (--list shows the tasks, and --help TASK its flags)", 2) from None
        for name in IGNORED_OPTIONS:
            if self.args[name].value:
                raise Exit(f"Boardless has no --{name}. (--help TASK shows a task's flags)", 2)

    def print_help(self) -> None:
        print(f"Usage: {self.binary} TASK [--flag ...] [TASK ...]")
        print(f"       {self.binary} --help TASK | --list | --version\n")
        self.list_tasks()

    def print_version(self) -> None:
        from importlib.metadata import version

        print(f"Boardless {version('boardless')}")


def main() -> None:
    from boardless.tasks import namespace

    Tasks(name="Boardless", binary="boardless", namespace=namespace()).run()


def checkout_tasks() -> None:
    """For ./invoke, whose first two arguments are its own path and its checkout."""
    typed, checkout = sys.argv.pop(1), sys.argv.pop(1)
    launcher.current = launcher.Launcher(typed, Path(checkout))
    Tasks(binary=typed).run([typed, "--search-root", checkout, *sys.argv[1:]])
