"""Both emulators under strain, and what is particular to driving QEMU."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from images import prebuilt, run

from boardless import tools
from boardless.emulators import pool
from boardless.emulators.base import Boot
from boardless.emulators.qemu.emulator import Qemu
from boardless.hardware.board import find_board
from boardless.image.image import load_image
from boardless.runs import console
from boardless.tools.host import Tool
from boardless.util.errors import InputError, ToolError, Unsupported

ECHO = "uart_init(); for (;;) put(get());"


@pytest.fixture
def qemu():
    emulator = Qemu()
    yield emulator
    emulator.close()


def boot(elf, board="stm32f407", **settings):
    return Boot(load_image(elf), find_board(board), **settings)


def test_death_at_start_shows_what_it_said(tmp_path, monkeypatch, engine):
    dying = Tool(("sh", "-c", "echo libfoo.so is missing >&2; exit 1"), "7.2")
    monkeypatch.setattr(tools, engine, lambda: dying)
    setup = boot(prebuilt(tmp_path, ""))
    with pytest.raises(ToolError, match=r"libfoo\.so is missing"):
        emulator = pool.start(engine, setup.board)
        try:
            emulator.boot(setup)
        finally:
            emulator.close()


def test_fifty_starts_in_a_row(tmp_path, engine):
    elf = prebuilt(tmp_path, 'static int boots; uart_init(); printf("boot %d\\n", ++boots);')
    run(engine, elf)
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    assert {run(engine, elf).output for _ in range(50)} == {b"boot 1\n"}
    assert len(list(Path("/proc/self/fd").iterdir())) == descriptors


def test_four_runs_at_once(tmp_path, engine):
    setup = boot(prebuilt(tmp_path, ECHO))

    def echo(number):
        emulator, heard = pool.start(engine, setup.board), bytearray()
        try:
            emulator.boot(setup)
            emulator.send(b"run %d" % number)
            emulator.run(0.02, lambda sent: heard.extend(sent.data))
        finally:
            emulator.close()
        return bytes(heard)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(echo, range(4))) == [b"run %d" % number for number in range(4)]


def test_burst_loses_no_byte(tmp_path, engine):
    elf = prebuilt(tmp_path, "uart_init(); for (int i = 0; i < 65536; i++) put(i ^ i >> 8);")
    assert run(engine, elf).output == bytes((i ^ i >> 8) & 0xFF for i in range(65536))


def test_every_byte_value_goes_in_and_out(tmp_path, engine):
    ran = run(engine, prebuilt(tmp_path, ECHO), typed=bytes(range(256)))
    assert (ran.ending.kind, ran.output) == ("listening", bytes(range(256)))


def test_input_waits_for_the_receiver_and_its_interrupt(tmp_path, engine):
    top = "void USART2_IRQHandler(void) { put(UART_DR); }"
    body = "start_ticks(); delay(300); uart_init(); UART_CR1 |= 32; ENABLE_IRQ(38); for (;;) {}"
    ran = run(engine, prebuilt(tmp_path, body, top=top), typed=b"early bird" * 30)
    assert (ran.ending.kind, ran.output) == ("listening", b"early bird" * 30)


def test_lines_that_come_a_byte_at_a_time(tmp_path, engine):
    body = """uart_init();
    for (char *next = "ab\\r\\ncd\\n"; *next; put(*next++))
    for (volatile int i = 400000; i; i--) {}"""
    lines = run(engine, prebuilt(tmp_path, body)).console
    assert [lines.next(), lines.next(), lines.next().kind] == ["ab", "cd", "finished"]


def test_endless_output_is_capped(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(console, "MOST_OUTPUT", 1 << 15)
    ran = run(engine, prebuilt(tmp_path, 'uart_init(); for (;;) print("again\\n");'), limit=1000)
    assert (ran.ending.kind, len(ran.output)) == ("running", 1 << 15)


def test_clean_chip_has_filled_ram_and_erased_flash(tmp_path, engine):
    body = 'uart_init(); printf("%lx %lx\\n", REG(0x20010000), REG(0x080FFFFC));'
    assert run(engine, prebuilt(tmp_path, body), fill=0x41).output == b"41414141 ffffffff\n"


def test_store_past_a_small_chips_ram(tmp_path, engine):
    ran = run(engine, prebuilt(tmp_path, "*(volatile char *)0x20018005 = 1;"), board="stm32f401")
    assert "(address 0x20018005, 5 bytes past the end of RAM)" in ran.headline


def test_limit_is_virtual_time_even_if_the_host_is_slow(tmp_path, monkeypatch):
    """Sleeping firmware races ahead while we do not look."""
    body = """uart_init(); SYST_RVR = 8399999; SYST_CSR = 7;
    for (;;) { __asm__("wfi"); if (ticks % 20 == 0) put('.'); }"""
    elf = prebuilt(tmp_path, body)
    prompt = run("qemu", elf, limit=5.5).output
    wait = select.select
    monkeypatch.setattr("select.select", lambda *waits: time.sleep(0.002) or wait(*waits))
    assert run("qemu", elf, limit=5.5).output == prompt
    assert 2 <= len(prompt) <= 5  # QEMU 7 sleeps through every other tick


def test_interrupting_at_a_watchpoint_is_harmless(tmp_path, monkeypatch):
    """With no time to run, we often interrupt QEMU just as it meets one."""
    from boardless.emulators.qemu.remote import Remote

    resume = Remote.resume
    hasty = lambda self, action, wall: resume(self, action, 1e-4 if action == "c" else wall)  # noqa: E731
    monkeypatch.setattr(Remote, "resume", hasty)
    body = "for (int i = 0; i < 200; i++) RCC_CR |= 1;\n*(volatile int *)4 = 1;"
    elf = prebuilt(tmp_path, body)
    assert {run("qemu", elf).ending.location for _ in range(3)} == {"main.c:4"}


def test_breakpoint_is_met_on_each_call(tmp_path, qemu):
    setup = boot(prebuilt(tmp_path, 'uart_init(); print("abc");'))
    put = setup.image.symbols["put"].address
    qemu.boot(Boot(setup.image, setup.board, frozenset({put})))
    seen = []
    while qemu.run(0.01, lambda _: None).reason == "breakpoint":
        seen.append(qemu.registers().r[0])
    assert bytes(seen) == b"abc"


def test_lockup_has_a_place(tmp_path):
    ran = run("qemu", prebuilt(tmp_path, '__asm__("cpsid f; udf");'))
    assert ran.headline.startswith("lockup") and ran.ending.location == "main.c:3"


def test_memory_that_qemu_lacks(tmp_path):
    """QEMU 7 has 192 KB of RAM and no CCM; later ones have 128 KB and the CCM."""
    body = "REG(0x10000000) = 1; REG(0x2002FFFC) = 1;"
    with pytest.raises(Unsupported, match=r"no (CCM RAM|RAM past 128 KB)"):
        run("qemu", prebuilt(tmp_path, body), board="stm32f429")


def test_transmit_interrupt_works_or_is_refused(tmp_path, engine):
    top = """char *next = "sent";
    void USART2_IRQHandler(void) { if (*next) UART_DR = *next++; else UART_CR1 &= ~128; }"""
    elf = prebuilt(tmp_path, "uart_init(); ENABLE_IRQ(38); UART_CR1 |= 128; for (;;) {}", top=top)
    try:
        assert run(engine, elf).output == b"sent"
    except Unsupported as lack:
        assert engine == "qemu" and "transmit interrupt" in str(lack)


def listening_addresses(pid):
    sockets = set()
    for fd in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # it has just been closed
            sockets.add(fd.readlink().name)
    rows = [
        line.split()
        for table in ("tcp", "tcp6")
        if Path(f"/proc/net/{table}").exists()
        for line in Path(f"/proc/net/{table}").read_text().splitlines()[1:]
    ]
    return [row[1] for row in rows if f"socket:[{row[9]}]" in sockets]


def test_only_gdb_gets_a_port_and_only_on_loopback(tmp_path, qemu):
    qemu.boot(boot(prebuilt(tmp_path, "uart_init(); put(REG(0x20010000)); for (;;) put(get());")))
    assert listening_addresses(qemu._qemu.process.pid) == []
    qemu.write(0x2001_0000, b">")
    qemu.send(b"typed")
    heard = bytearray()
    port = qemu.serve_gdb(0, lambda sent: heard.extend(sent.data))
    assert listening_addresses(qemu._qemu.process.pid) == [f"0100007F:{port:04X}"]
    with socket.create_connection(("127.0.0.1", port)) as gdb:
        gdb.sendall(b"$c#63")
        deadline = time.monotonic() + 30
        while len(heard) < 6 and time.monotonic() < deadline:
            time.sleep(0.01)
    assert heard == b">typed"


def test_port_in_use_is_named(tmp_path, qemu):
    qemu.boot(boot(prebuilt(tmp_path, "")))
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(InputError, match="in use"):
        qemu.serve_gdb(other.getsockname()[1], print)


def test_qemu_dies_with_a_killed_runner(tmp_path):
    script = f"""import time, pathlib, images
ran = images.run("qemu", pathlib.Path({str(prebuilt(tmp_path, ""))!r}))
print(ran.console.target.emulator._qemu.process.pid, flush=True); time.sleep(60)"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    options = {"cwd": Path(__file__).parents[1], "env": environment, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **options) as runner:
        child = os.pidfd_open(int(runner.stdout.readline()))
        runner.send_signal(signal.SIGKILL)
    assert select.select([child], [], [], 30)[0]
    os.close(child)
