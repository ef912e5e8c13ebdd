"""Images that were not built on our runtime: how they end, and that right ones are not accused."""

import re

import pytest
from images import convert, prebuilt, run

from boardless.util.errors import Unsupported

HELLO = 'uart_init(); print("hello\\n");'
RECURSE = "int dig(int n) { volatile int a[8] = {n}; return n ? dig(n - 1) + a[0] : 0; }"
PROCESS_STACK = """
static uint64_t stack[128];
void task(void) { __asm__("udf"); }
void start(void) {
__asm__("msr psp, %0; msr control, %1; isb; bl task" :: "r"(stack + 128), "r"(2)); }
"""

# Functions before main, the body of main, what must be said, and in which function.
FAULTS = {
    "null store": ("", "*(volatile int *)8 = 1;", "store through a null pointer", "main"),
    "flash store": (
        "const int w = 1;",
        "*(volatile int *)&w = 2;",
        r"store to flash .*\(w\)",
        "main",
    ),
    "past RAM": ("", "*(volatile int *)0x20020000 = 1;", "store outside the chip's", "main"),
    "load past RAM": ("", "ticks = REG(0x20020008);", "load outside .* 8 bytes past", "main"),
    "null call": ("void (*f)(void);", "f();", "call or return through a null pointer", "main"),
    "FPU off": ("volatile float x = 2;", "x *= x;", "while the FPU is off", "main"),
    "assert": ("", "assert(ticks == 1);", "assertion failed: ticks == 1", "main"),
    "exit": ("", "exit(2);", r"exit\(2\) was called", "main"),
    "abort": ("", "abort();", "abort was called", "main"),
    "bkpt": ("", '__asm__("bkpt 1");', "breakpoint instruction", "main"),
    "unset pointer": (
        "",
        "**(volatile int *volatile *)0x20010000 = 1;",
        "through a pointer that was never set",
        "main",
    ),
    "assert_failed": (
        "void assert_failed(char *file, int line) { for (;;) {} }",
        'assert_failed("gpio.c", 7);',
        "assert_failed was called",
        "main",
    ),
    "configASSERT": (
        "",
        '__asm__("mov r3, #80; msr basepri, r3; isb; dsb; b ." ::: "r3");',
        "FreeRTOS's configASSERT",
        "main",
    ),
    "stack overflow hook": (
        "void vApplicationStackOverflowHook(void *task, char *name) { for (;;) {} }",
        'vApplicationStackOverflowHook(0, "net");',
        "stack overflow in the FreeRTOS task 'net'",
        "vApplicationStackOverflowHook",
    ),
    "Zephyr": (
        "void z_fatal_error(int reason) { for (;;) {} }",
        "z_fatal_error(2);",
        "Zephyr reports a fatal error, of reason 2",
        "z_fatal_error",
    ),
    "no %f": ("", 'printf("%f", 1.5);', "%f without float support", "main"),
    "Error_Handler": (
        'void Error_Handler(void) { __asm__("cpsid i"); for (;;) {} }',
        "start_ticks(); Error_Handler();",
        "Error_Handler was called",
        "main",
    ),
    "blinking Error_Handler": (
        "void Error_Handler(void) { for (;;) { REG(0x40020014) ^= 32; delay(50); } }",
        "start_ticks(); Error_Handler();",
        "Error_Handler was called",
        "main",
    ),
    "unhandled interrupt": (
        "",
        "ENABLE_IRQ(9); REG(0xE000E200) = 1 << 9; for (;;) {}",
        "unhandled interrupt: IRQ 9",
        "main",
    ),
    "no tick": ("", "delay(5);", "hang: it waits on ticks, which nothing can change", "delay"),
    "asleep on a flag": (
        "volatile char ready;",
        'start_ticks(); while (!ready) __asm__("wfi"); print("never");',
        "hang: it waits on ready, which nothing can change",
        "main",
    ),
    "delay in a handler": (
        "void PendSV_Handler(void) { delay(5); }",
        "start_ticks(); REG(0xE000ED04) = 1 << 28; for (;;) {}",
        "hang: polling ticks inside the handler of PendSV",
        "delay",
    ),
    "stack into data": (f"char data[90000]; {RECURSE}", "dig(250);", "stack overflow", "dig"),
    "stack off the RAM": (RECURSE, "dig(99999);", "stack overflow", "dig"),
    "large frame": (
        "char data[90000]; void work(void) { volatile char a[20000]; for (;;) a[0]++; }",
        "work();",
        "stack overflow",
        "work",
    ),
    "process stack": (PROCESS_STACK, "start();", "undefined instruction", "task"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_has_a_cause_and_a_place(tmp_path, engine, name):
    top, body, cause, function = FAULTS[name]
    ran = run(
        engine, prebuilt(tmp_path, HELLO + body, top=top), limit=2.5 if "delay in" in name else 0.3
    )
    assert ran.ending.kind == "fault", ran.ending.text
    assert re.search(rf"{cause}.* in {function} \(\S+\.c:\d+\)$", ran.headline), ran.ending.text
    assert ran.output.startswith(b"hello\n")


UNPRIVILEGED = '__asm__("msr control, %0; isb" :: "r"(1));'
ESCALATED = "BusFault, escalated to HardFault: CFSR"


@pytest.mark.parametrize(
    ("body", "cause", "status"),
    [
        (
            "ticks = REG(0x70000004);",
            "load outside the chip's memory (address 0x70000004) in main",
            f"{ESCALATED} 0x00008200 (PRECISERR).",
        ),
        (
            "((void (*)(void))0x30000001)();",
            "jump to 0x30000000, where there is no code, in main",
            f"{ESCALATED} 0x00000100 (IBUSERR).",
        ),
        (
            f"REG(0xE000ED24) |= 1 << 17; {UNPRIVILEGED} ENABLE_IRQ(9);",
            "store at 0xe000e100, a register of the core, in main",
            "BusFault: CFSR 0x00008200 (PRECISERR).",
        ),
    ],
)
def test_a_bus_fault_is_decoded(tmp_path, body, cause, status):
    """Only QEMU raises one: Renode is stopped before the access."""
    ending = run("qemu", prebuilt(tmp_path, body)).ending
    assert (ending.kind, ending.location) == ("fault", "main.c:3")
    assert ending.text.startswith(cause)
    assert status in ending.text.splitlines()


def test_inlined_error_handler_is_seen(tmp_path, engine):
    top = 'static void Error_Handler(void) { __asm__("cpsid i"); for (;;) {} }'
    ran = run(engine, prebuilt(tmp_path, "if (!ticks) Error_Handler();", "-O2", top=top))
    assert re.match(r"Error_Handler was called in main \(\S*main.c:3\)", ran.headline)


def test_fault_in_a_bare_binary_has_an_address(tmp_path, engine):
    elf = prebuilt(tmp_path, "crash();", top='void crash(void) { __asm__("udf"); }')
    ending = run(engine, convert(elf, "binary", "main.bin")).ending
    assert ending.text.startswith("undefined instruction in the code (0x0800")
    assert re.fullmatch(r"\*0x800\w+", ending.location)
    assert "a guess from the stack" in ending.text


TICK_PRINTS = 'void SysTick_Handler(void) { if (++ticks == 100) print("late\\n"); }'
ECHO = "void USART2_IRQHandler(void) { put(UART_DR); }"
RESETS = """volatile int *mark = (int *)0x20010000;
if (*mark != 42) { *mark = 42; REG(0xE000ED0C) = 0x05FA0004; for (;;) {} }"""

# Functions before main, the body of main, how it ends, and what it prints after "hello".
RIGHT = {
    "return": ("", "", "finished", ""),
    "empty loop under SysTick": ("", "start_ticks(); for (;;) {}", "finished", ""),
    "sleep": ("", 'for (;;) __asm__("wfi");', "finished", ""),
    "sleep for good": ("", '__asm__("wfi"); print("never");', "finished", ""),
    "interrupts off": ("", '__asm__("cpsid i"); for (;;) {}', "finished", ""),
    "delay": ("", 'start_ticks(); delay(100); print("late\\n"); for (;;) {}', "finished", "late\n"),
    "handler prints": (TICK_PRINTS, "start_ticks(); for (;;) {}", "running", "late\n"),
    "interrupt just before the loop": (
        'void PendSV_Handler(void) { print("pended"); }',
        "REG(0xE000ED04) = 1 << 28; for (;;) {}",
        "finished",
        "pended",
    ),
    "done flag": (
        'int done; void step(void) { if (!done) print("once"); done = 1; }',
        "for (;;) step();",
        "finished",
        "once",
    ),
    "button": ("", "while (!(REG(0x40020010) & 1)) {}", "finished", ""),
    "polls the UART": ("", "start_ticks(); for (;;) put(get());", "listening", ""),
    "UART interrupt": (
        ECHO,
        'UART_CR1 |= 32; ENABLE_IRQ(38); for (;;) __asm__("wfi");',
        "listening",
        "",
    ),
    "asleep until a line comes": (
        "volatile char got; void USART2_IRQHandler(void) { got = UART_DR; }",
        "start_ticks(); UART_CR1 |= 32; ENABLE_IRQ(38);"
        'for (;;) { if (got) put(got); __asm__("wfi"); }',
        "listening",
        "",
    ),
    "polls SysTick": (
        "",
        "SYST_RVR = 15999; SYST_CSR = 5; for (int i = 100; i; i--)"
        'while (!(SYST_CSR >> 16)) {} print("late");',
        "finished",
        "late",
    ),
    "deep but fitting": (RECURSE, "dig(1000);", "finished", ""),
    "reads address 0": ("", "ticks = *(volatile int *)4;", "finished", ""),
    "%d without %f": ("", 'printf("%d %s\\n", 1, "f");', "finished", "1 f\n"),
    "resets itself": ("", RESETS, "finished", "hello\n"),
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", RIGHT)
def test_right_firmware_is_not_accused(tmp_path, engine, name, level):
    top, body, kind, rest = RIGHT[name]
    ran = run(engine, prebuilt(tmp_path, HELLO + body, level, top=top), limit=0.4)
    assert (ran.ending.kind, ran.output.decode()) == (kind, f"hello\n{rest}"), ran.ending.text


def test_image_after_a_boot_loader(tmp_path, engine):
    body = f'REG(0xE000ED08) = 0x08004000; {HELLO} start_ticks(); delay(3); print("on");'
    elf = prebuilt(tmp_path, body, "-Wl,--defsym=flash_start=0x08004000")
    assert run(engine, elf).output == b"hello\non"


USART1 = """RCC_AHB1ENR |= 2; RCC_APB2ENR |= 16;
REG(0x40020400) |= 2 << 12; REG(0x40020420) |= 7 << 24;
REG(0x40011008) = 139; REG(0x4001100C) = 0x2008; REG(0x40011004) = '1';"""


def test_first_uart_is_found_unless_one_is_named(tmp_path, engine):
    elf = prebuilt(tmp_path, USART1 + HELLO)
    assert run(engine, elf).output == b"1"
    assert run(engine, elf, uart="usart2").output == b"hello\n"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('print("x");', "never enabled a UART"),
        ('uart_init(); UART_BRR = 0; print("x");', "USART2 would be mute .* baud rate is not set"),
        ('uart_init(); UART_CR1 = 8; print("x");', "USART2 would be mute .* UE or TE is clear"),
    ],
)
def test_silence_is_explained(tmp_path, engine, body, reason):
    ran = run(engine, prebuilt(tmp_path, body))
    assert ran.output == b""
    assert re.search(reason, ran.console.target.explain_silence())


def test_bytes_before_the_uart_is_on_are_lost_as_on_the_chip(tmp_path, engine):
    body = f'RCC_APB1ENR |= 1 << 17; print("early"); {HELLO}'
    assert run(engine, prebuilt(tmp_path, body)).output == b"hello\n"


def test_uart_without_its_pin_is_mute_on_renode(tmp_path):
    ran = run("renode", prebuilt(tmp_path, 'uart_init(); REG(0x40020020) = 0; print("x");'))
    assert ran.output == b""
    assert "no TX pin" in ran.console.target.explain_silence()


def test_uart_without_its_clock_hangs_on_renode(tmp_path):
    ran = run("renode", prebuilt(tmp_path, 'uart_init(); RCC_APB1ENR = 0; print("x");'))
    assert (ran.ending.kind, ran.output) == ("fault", b"")
    assert "USART2's clock is off" in ran.headline


PLL_168 = """RCC_CR |= 1 << 16; while (!(RCC_CR & 1 << 17)) {}
REG(0x40023804) = 1 << 22 | 336 << 6 | 8; REG(0x42470060) = 1; while (!(RCC_CR & 1 << 25)) {}
REG(0x40023808) = 5 << 10 | 2; while ((REG(0x40023808) & 12) != 8) {}"""
TIM6_SECOND = """RCC_APB1ENR |= 16;
REG(0x40001028) = 8399; REG(0x4000102C) = 9999;
REG(0x40001014) = 1; REG(0x40001010) = 0; REG(0x40001000) = 1;
while (!(REG(0x40001010) & 1)) {}"""
CYCLES = "REG(0xE000EDFC) |= 1 << 24; REG(0xE0001000) |= 1;"


def test_clocks_follow_the_pll_on_renode(tmp_path):
    body = f"{PLL_168} uart_init(); {CYCLES} SYST_RVR = 167999; SYST_CSR = 7; {TIM6_SECOND}"
    body += 'printf("%lu %lu\\n", ticks, REG(0xE0001004) / 168000);'
    milliseconds = run("renode", prebuilt(tmp_path, body)).output.split()
    assert [int(count) for count in milliseconds] == pytest.approx([1000, 1000], abs=1)


@pytest.mark.parametrize("counter", ["0x40000024", "0xE0001004"])
def test_delay_on_a_counter_is_skipped_over_on_renode(tmp_path, counter):
    body = f"uart_init(); {CYCLES} RCC_APB1ENR |= 1; REG(0x40000000) = 1;"
    body += f'while (REG({counter}) < 16000000) {{}} printf("%lu\\n", REG({counter}));'
    ran = run("renode", prebuilt(tmp_path, body))
    assert 16_000_000 <= int(ran.output) < 16_200_000
    assert int(ran.console.target.monitor("cpu ExecutedInstructions"), 16) < 100_000


def test_unlocked_flash_may_be_programmed_on_renode(tmp_path):
    body = """REG(0x40023C04) = 0x45670123; REG(0x40023C04) = 0xCDEF89AB; REG(0x40023C10) = 0x201;
    REG(0x08040000) = 'y'; REG(0x40023C10) = 1 << 31; uart_init(); put(REG(0x08040000));"""
    ran = run("renode", prebuilt(tmp_path, body))
    assert (ran.ending.kind, ran.output) == ("finished", b"y")


def test_own_mpu_region_is_decoded(tmp_path, engine):
    body = """REG(0xE000ED9C) = 0x20008010; REG(0xE000EDA0) = 9 << 1 | 1; REG(0xE000ED94) = 5;
    __asm__("dsb; isb"); REG(0x20008004) = 1;"""
    ran = run(engine, prebuilt(tmp_path, body))
    assert ran.headline.startswith("store at 0x20008004, which the MPU forbids, in main")
    assert "DACCVIOL" in ran.ending.text
    assert ("MPU" in "".join(ran.console.target.unchecked())) == (engine == "renode")


DMA_TOP = """char line[4];
void DMA1_Stream5_IRQHandler(void) { REG(0x4002600C) = 1 << 11; printf("[%.4s]\\n", line); }"""
DMA_BODY = """RCC_AHB1ENR |= 1 << 21; UART_CR3 = 64;
REG(0x4002608C) = 4; REG(0x40026090) = 0x40004404;
REG(0x40026094) = (int)line; REG(0x40026088) = 4 << 25 | 1 << 10 | 1 << 8 | 1 << 4 | 1;
ENABLE_IRQ(16); for (;;) {}"""


def test_circular_dma_receives_on_renode(tmp_path):
    ran = run("renode", prebuilt(tmp_path, HELLO + DMA_BODY, top=DMA_TOP), typed=b"abcdefgh")
    assert (ran.ending.kind, ran.output) == ("listening", b"hello\n[abcd]\n[efgh]\n")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while (!(RCC_CR & 1 << 17)) {}", r"hang: it polls RCC->CR \(0x40023800\), which never"),
        ("while (!(REG(0x40001010) & 1)) {}", "hang: it polls TIM6->SR .* TIM6's clock is off"),
    ],
)
def test_hang_names_its_register_long_before_the_limit(tmp_path, body, cause):
    ran = run("renode", prebuilt(tmp_path, HELLO + body))
    assert (ran.ending.kind, ran.ending.location) == ("fault", "main.c:3")
    assert re.match(cause, ran.headline)
    assert ran.console.target.elapsed() < 0.1


def test_wait_for_an_outer_device_is_no_accusation(tmp_path):
    body = """RCC_APB1ENR |= 1 << 21; REG(0x40005400) = 0x101; REG(0x40005410) = 0xD0;
    while (!(REG(0x40005414) & 2)) {}"""
    with pytest.raises(Unsupported, match="0x68 on I2C1, and no device is attached"):
        run("renode", prebuilt(tmp_path, body))


@pytest.mark.parametrize(
    ("top", "body", "lack"),
    [
        ("", PLL_168, "no RCC"),
        (
            "void Error_Handler(void) { for (;;) {} }",
            "if (!(RCC_CR & 2)) Error_Handler();",
            "no RCC",
        ),
        ("", "ticks = REG(0x50060808);", "no RNG"),
        ("", TIM6_SECOND, "no TIM6"),
        (DMA_TOP, DMA_BODY, "no DMA1"),
        ("", "ticks = REG(0x1FFF7A10);", "unique ID"),
        ("", f"{CYCLES} ticks = REG(0xE0001004);", "no DWT"),
    ],
)
def test_qemu_says_what_it_lacks(tmp_path, top, body, lack):
    with pytest.raises(Unsupported, match=lack):
        run("qemu", prebuilt(tmp_path, HELLO + body, top=top))


def test_verdict_names_what_went_unchecked(tmp_path, engine):
    elf = prebuilt(tmp_path, HELLO)
    with_symbols = run(engine, elf).console.target.unchecked()
    without = run(engine, convert(elf, "ihex", "main.hex")).console.target.unchecked()
    assert "array bounds" in with_symbols
    assert ["no symbols" in "".join(each) for each in (with_symbols, without)] == [False, True]


@pytest.mark.parametrize(("kind", "faults"), [("float", True), ("long long", True), ("int", False)])
def test_an_unaligned_access_faults_where_the_chip_would(tmp_path, engine, kind, faults):
    top = f"_Alignas(8) char bytes[16]; volatile {kind} *volatile p = (void *)(bytes + 2), product;"
    body = '*(volatile int *)0xE000ED88 |= 0xF << 20; __asm__("isb"); product = *p * 3;'
    ending = run(engine, prebuilt(tmp_path, body, "-O2", top=top)).ending
    assert bool(re.match(r"unaligned access.* in main \(\S*main.c:3\)", ending.text)) == faults
