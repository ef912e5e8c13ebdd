"""Recorded data through each kind of transfer, to the end of the run."""

import numpy as np
import pytest
from devices.wiring import DRIVERS, HOWS, boot, image, printed, save

from boardless import Bench, FirmwareError, InputError, Unsupported

G, DPS = 0.061e-3, 8.75e-3  # of the LSM6DSL at its smallest ranges
COUNTS = np.random.default_rng(0).integers(-9000, 9000, (40, 6))
# The first byte on the UART chooses the transfer, so that one image serves them all.
START = """enum how how = get(); int read = how < SPI_POLLED ? 0 : 0x80;
write_part(how, 0x6A, 0x10, 0x40); write_part(how, 0x6A, 0x11, 0x40);"""
TOP = """short v[6]; uint8_t status; volatile int flag;
void show(void) { printf("%d %d %d %d %d %d\\n", v[3], v[4], v[5], v[0], v[1], v[2]); }
void on_ready(void) { EXTI(0x14) = ~0u; flag = 1; }"""
WAITS = {
    "not at all": ("", ""),
    "for the status": (
        "",
        "do read_part(how, 0x6A, read | 0x1E, &status, 1); while (!(status & 1));",
    ),
    "for the pin": (
        "on_edge('C', 6, 1, on_ready); write_part(how, 0x6A, 0x0D, 1);",
        "AWAIT(flag); flag = 0;",
    ),
}


def reader(before="", wait="", series="F4"):
    sample = "read_part(how, 0x6A, read | 0x22, v, 12); show();"
    return image(f"{START} {before} for (;;) {{ {wait} {sample} }}", TOP, series)


def started(firmware, *devices, how="I2C_POLLED", **settings):
    chip = boot(firmware, *devices, **settings)
    chip.write(bytes([HOWS.index(how)]))
    return chip


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "walk.csv"
    return f"lsm6dsl={save(file, COUNTS * [G, G, G, DPS, DPS, DPS])}"


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    ("board", "waits"), [*(("stm32f407", waits) for waits in WAITS), ("stm32l476", "for the pin")]
)
def test_the_firmware_sees_each_row_once_and_the_run_ends(walk, how, board, waits):
    chip = started(reader(*WAITS[waits], board[5:7].upper()), walk, how=how, board=board)
    assert printed(chip) == COUNTS.tolist()
    assert (chip.pause.kind, chip.pause.text) == ("finished", "the data of the lsm6dsl ran out")
    (played,) = chip.played
    place = "on I2C1 at 0x6a" if "I2C" in how else "on SPI1, selected by PB0"
    pin = ", int1 on PC6" if waits == "for the pin" else ""
    assert str(played) == f"lsm6dsl {place}{pin}: 40 of 40 rows read."
    assert played.counts.tolist() == COUNTS.tolist() and played.rows.tolist() == [*range(40)]
    if waits != "not at all":  # at the rate that the firmware has set
        assert np.diff(played.times[2:]).mean() == pytest.approx(1 / 104, rel=0.02)


def test_asking_again_when_a_sample_is_ready_is_no_wait(walk):
    again = "read_part(how, 0x6A, read | 0x1E, &status, 1);"
    firmware = reader(wait=f"{WAITS['for the status'][1]} {again} {again}")
    assert printed(started(firmware, f"{walk},rate=104", how="SPI_POLLED")) == COUNTS.tolist()


def test_the_end_of_a_write_by_dma_comes_after_the_dmas_own_interrupt():
    """ST's HAL ignores BTF until then, and the I2C's interrupt has the higher priority."""
    top = """volatile int done;
    void on_dma(void) { REG(DMA1 + 12) = ~0u; I2C(0x04) &= ~(1 << 11); }
    void on_event(void) { if (!(I2C(0x04) & 1 << 11)) I2C(0x04) = 0, I2C(0) |= STOP, done = 1; }"""
    body = """static uint8_t bytes[] = {0x10, 0x40}; on_irq(47, on_dma); on_irq(31, on_event);
    i2c_call(0x6A << 1); (void)I2C(0x18); delay(1);
    start_dma(DMA1, 7, 1 << 25 | 1 << 6 | 1 << 4, (uint32_t)&I2C(0x10), bytes, 2);
    I2C(0x04) = 1 << 11 | 1 << 9; AWAIT(done);
    read_part(I2C_POLLED, 0x6A, 0x10, bytes, 1); printf("%d\\n", bytes[0]);"""
    assert printed(boot(image(body, top), "lsm6dsl", time_limit=0.05)) == [[0x40]]


def test_a_sample_may_be_read_a_byte_at_a_time_after_a_calibration(walk):
    body = """for (int i = 0; i < 5; i++) read_part(how, 0x6A, 0x22, v, 6);
    for (;; show())
        for (int i = 11; i >= 0; i--) read_part(how, 0x6A, 0x22 + i, (char *)v + i, 1);"""
    assert printed(started(image(START + body, TOP), walk)) == COUNTS[5:].tolist()


def test_work_on_the_last_samples_is_finished_though_a_timer_reads_on(walk):
    top = """volatile int count, sum;
    void on_timer(void) {
        short x; REG(0x40000010) = 0; read_part(0, 0x6A, 0x28, &x, 2); sum += x; count++; }"""
    body = """on_irq(28, on_timer);
    REG(0x4000002C) = 15999; REG(0x4000000C) = 1; REG(0x40000000) = 1;
    AWAIT(count >= 40); delay(300); printf("%d %d\\n", count, sum); AWAIT(count >= 80);"""
    chip = started(image(START + body, top), walk)
    assert printed(chip) == [[40, COUNTS[:, 0].sum()]] and chip.pause.kind == "finished"


def test_under_an_rtos_only_the_task_that_reads_is_stopped(walk):
    """The other task is what runs when this one sleeps for good."""
    top = """volatile int count; uint64_t stack[200];
    void vTaskDelay(uint32_t wait) { delay(300); printf("%d\\n", count); AWAIT(0); }
    void task(void) { for (short x;; count++) read_part(0, 0x6A, 0x28, &x, 2); }"""
    body = """__asm__ volatile("msr psp, %0; msr control, %1; isb; b task"
        :: "r"(stack + 200), "r"(2));"""
    chip = started(image(START + body, top), walk)
    assert printed(chip) == [[40]] and chip.pause.kind == "finished"


BIT_BANGED = """
void pin(int n, int level) { GPIO('E', 0x18) = 1 << (level ? n : 16 + n); }
int bit(int out) {
    pin(1, out); pin(0, 1); int in = GPIO('E', 0x10) >> 1 & 1; pin(0, 0); return in; }
int byte(int out, int ack) { int in = 0;
    for (int i = 7; i >= 0; i--) in = in << 1 | bit(out >> i & 1);
    bit(ack); return in; }
void start(void) { pin(1, 1); pin(0, 1); pin(1, 0); pin(0, 0); }
void stop(void) { pin(1, 0); pin(0, 1); pin(1, 1); }"""


def test_a_bus_that_is_made_of_two_plain_pins_is_found(walk):
    body = """GPIO('E', 4) = 3; set_mode('E', 0, 1, 0); set_mode('E', 1, 1, 0);
    start(); byte(0xD4, 1); byte(0x10, 1); byte(0x40, 1); byte(0x40, 1); stop();
    for (;; stop(), show()) {
        start(); byte(0xD4, 1); byte(0x22, 1); start(); byte(0xD5, 1);
        for (int i = 0; i < 12; i++) ((char *)v)[i] = byte(0xFF, i == 11);
    }"""
    firmware = image(body, TOP + BIT_BANGED)
    chip = boot(firmware, walk)
    assert printed(chip) == COUNTS.tolist()
    assert str(chip.played[0]).startswith("lsm6dsl on pins PE0/PE1 at 0x6a")
    with pytest.raises(Unsupported, match="addresses 0x6a on pins PE0/PE1, and no device"):
        boot(firmware, time_limit=0.02).run_out()


def test_a_main_loop_that_works_while_it_waits_is_no_hang_when_the_data_has_ended(walk):
    before, _ = WAITS["for the pin"]
    body = f"""{START} {before} volatile int rounds = 0;
    for (int left = 99; left; rounds++)
        if (flag) {{ flag = 0; left--; read_part(how, 0x6A, 0x22, v, 12); }}"""
    chip = started(image(body, TOP), walk, time_limit=2.1)
    assert chip.play()[0].reads == 40 and chip.pause.kind == "finished"


def test_data_may_last_longer_than_the_time_limit(walk):
    body = """for (;; show())
        for (int i = 0; i < 40; i++) { delay(9); read_part(how, 0x6A, 0x22, v, 12); }"""
    chip = started(image(START + body, TOP), walk, time_limit=0.1)
    assert printed(chip) == [COUNTS[-1].tolist()]


@pytest.mark.parametrize(
    ("rate", "rows", "said"),
    [
        (100, np.arange(40), "40 of 40 rows read, 0 missed, 0 read twice."),
        (
            300,
            np.arange(0, 40, 3),
            "14 of 40 rows read, 26 missed, 0 read twice. The firmware samp",
        ),
        (100 / 3, (np.arange(119) + 1) // 3, "40 of 40 rows read, 0 missed, 79 read twice."),
    ],
)
def test_timed_rows_follow_virtual_time(walk, rate, rows, said):
    every_10_ms = "static int due; due = due ? due + 10 : ticks + 1; AWAIT(ticks >= due);"
    with started(reader(wait=every_10_ms), f"{walk},rate={rate}") as chip:
        assert printed(chip) == COUNTS[rows].tolist()
        assert said in str(chip.played[0])


@pytest.mark.parametrize("waits", ["for the status", "for the pin"])
def test_firmware_that_waits_for_timed_rows_misses_none(walk, waits):
    chip = started(reader(*WAITS[waits]), f"{walk},rate=100")
    assert printed(chip) == COUNTS.tolist()
    assert np.diff(chip.played[0].times[1:]).mean() == pytest.approx(0.01, rel=0.01)


def test_the_release_build_gets_the_rows_that_the_first_boot_saw(walk, write_c, bench):
    """It runs faster, so by the clock it would see others."""
    source = write_c(f"""#include "{DRIVERS.parent.parent}/firmware/prebuilt.h"
    #include "values.h"
    #define uart_init()
    #define start_ticks()
    #include "{DRIVERS}"
    int main(void) {{ start_buses(); write_part(0, 0x6A, 0x10, 0x40);
    for (;;) {{ short x; read_part(0, 0x6A, 0x28, &x, 2); print_value("x", x); }} }}""")
    with bench.using(device=f"{walk},rate=5000").boot(firmware=source) as chip:
        values = [int(value.array) for value in chip.read_values()]
        assert values == COUNTS[chip.played[0].rows, 0].tolist() != COUNTS[:, 0].tolist()


SCALED = """enum how how = I2C_POLLED; write_part(how, 0x6A, 0x10, %s);
for (;;) { long sum = 0;
    for (int i = 0; i < 8; i++) { read_part(how, 0x6A, 0x28, v, 6); sum += %s; }
    printf("sum: %%ld ug\\n", sum * 61); delay(5); }"""
REFERENCE = """def expected(samples):
    windows = samples[: len(samples) // 8 * 8].reshape(-1, 8, 6)
    return (windows[:, :, 0].sum(axis=1) * 1e6).round()
"""


def verify(firmware, tmp_path, *devices):
    (tmp_path / "reference.py").write_text(REFERENCE)
    return Bench(tmp_path, device=devices, time_limit=0.05).verify(
        firmware, tmp_path / "reference.py"
    )


def test_a_reference_gets_the_samples(walk, tmp_path):
    verdict = str(verify(image(SCALED % ("0x40", "v[0]"), TOP), tmp_path, walk))
    assert (
        "PASS  5 numbers" in verdict and "lsm6dsl on I2C1 at 0x6a: 40 of 40 rows read." in verdict
    )
    with pytest.raises(InputError, match="takes samples, and no device is attached"):
        verify(image(SCALED % ("0x40", "v[0]"), TOP), tmp_path)


@pytest.mark.parametrize(
    ("setting", "term", "said"),
    [
        pytest.param("0x48", "v[0]", "A number is wrong", id="range"),
        pytest.param(
            "0x40", "(short)__builtin_bswap16(v[0])", "A number is wrong", id="byte order"
        ),
        pytest.param("0x40", "v[1]", "A number is wrong", id="axis"),
        pytest.param("0x00", "v[0]", "never woke", id="asleep"),
        pytest.param(
            "0x40", "v[0]; if (++flag > 20) for (;;) delay(9)", "stopped reading", id="stuck"
        ),
    ],
)
def test_a_mistake_in_the_driver_fails(walk, tmp_path, setting, term, said):
    with pytest.raises(FirmwareError, match=said) as failure:
        verify(image(SCALED % (setting, term), TOP), tmp_path, walk)
    assert f"--device {walk}" in str(failure.value)


def test_a_data_ready_pin_that_cannot_be_told_is_asked_for(walk):
    before, wait = WAITS["for the pin"]
    firmware = reader("on_edge('C', 7, 1, on_ready);" + before, wait)
    with pytest.raises(Unsupported, match=r"(?s)waiting for int1 of the lsm6dsl.*,int1="):
        started(firmware, walk).finish()
    assert printed(started(firmware, f"{walk},int1=PC6")) == COUNTS.tolist()


@pytest.mark.parametrize(
    ("device", "address", "writes", "output"),
    [
        ("mpu6050,int=PC6", 0x68, {0x19: 79, 0x38: 1, 0x6B: 0}, 0x3B),
        ("lis3dsh,int1=PC6", 0x1E, {0x20: 0x67, 0x23: 0x88}, 0x28),
    ],
    ids=["a pulse", "an active-low pin that is watched for a rise"],
)
def test_other_kinds_of_data_ready_pin(tmp_path, device, address, writes, output):
    set_up = "".join(f"write_part(0, {address}, {at}, {value});" for at, value in writes.items())
    body = f"""on_edge('C', 6, 1, on_ready); {set_up}
    for (;; show()) {{ AWAIT(flag); flag = 0; read_part(0, {address}, {output}, v, 6); }}"""
    file = save(tmp_path / "a.csv", np.eye(3))
    chip = boot(image(body, TOP), device.replace(",", f"={file},"))
    assert chip.play()[0].rows.tolist() == [0, 1, 2] and chip.pause.kind == "finished"


def test_the_first_data_to_run_out_ends_the_run_and_a_part_at_rest_never_does(walk):
    firmware = reader("write_part(how, 0x68, 0x6B, 0);", "read_part(how, 0x68, 0x3B, v, 6);")
    chip = started(firmware, "mpu6050", walk)
    assert printed(chip) == COUNTS.tolist()
    assert chip.played[0].samples.tolist() == [[0, 0, 1, 0, 0, 0]] * 41


def test_qemu_has_no_devices(walk):
    with pytest.raises(Unsupported, match="only in Renode"):
        boot(reader(), walk, emulator="qemu")


def test_a_detector_may_find_nothing_and_its_chip_select_hides_no_led(cli, walk, tmp_path):
    start = START.replace("get()", "SPI_POLLED") + "set_mode('D', 12, 1, 0);"
    sample = "read_part(how, 0x6A, read | 0x22, v, 12); if (v[3]) GPIO('D', 0x14) = 1 << 12;"
    detector = image(f"{start} for (;;) {{ {sample} }}", TOP)
    still = save(tmp_path / "still.csv", [[0, 0, 1]] * 3)
    ran = cli("sim", "--firmware", detector, "--device", f"lsm6dsl={still}")
    assert (ran.returncode, "made 0 pin changes" in ran.output) == (0, True)
    assert list(boot(detector, f"{walk},cs=PB0", uart="pins").lines()) == ["PD12 high"]
