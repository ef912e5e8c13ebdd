"""Which function, call or task each instruction is charged to."""

import pytest

from boardless.image.names import readable
from boardless.profiling.functions import is_input_output

CALLS = r"""
#include <setjmp.h>
#define KEPT __attribute__((noipa))
volatile int sink;
jmp_buf way_out;
KEPT int fib(int n) { int r = n < 2 ? n : fib(n - 1) + fib(n - 2); sink = r; return r; }
KEPT void last(void) { sink++; }
KEPT void tail(void) { sink--; last(); }
KEPT void ping(int n);
KEPT void pong(int n) { if (n) ping(n - 1); }
KEPT void ping(int n) { if (n) pong(n - 1); }
KEPT void thrower(void) { longjmp(way_out, 1); }
KEPT void tries(void) { thrower(); sink++; }
void (*volatile pointer)(void) = last;
int main(void) {
    fib(10); fib(10); tail(); pointer(); ping(1000);
    if (!setjmp(way_out)) tries();
    last();
}
"""
WORK = '__attribute__((noipa)) void work(int n) { while (n--) __asm__ volatile(""); }\n'
TICKS = r"""
volatile int ticks;
void SysTick_Handler(void) { work(5); ticks++; }
int main(void) {
    extern int busy(void);
    busy(); busy();
    volatile unsigned *systick = (unsigned *)0xE000E010;
    systick[1] = 9999; systick[2] = 0; systick[0] = 7;
    busy();
    systick[0] = 0;
    printf("%d\n", ticks);
}
__attribute__((noipa)) int busy(void) { work(100000); return 0; }
"""
TASKS = r"""
unsigned other_stack[256] __attribute__((aligned(8))), *parked;
__attribute__((naked)) void PendSV_Handler(void) {
    __asm__("push {r4-r11}\n ldr r0, =parked\n ldr r1, [r0]\n str sp, [r0]\n mov sp, r1\n"
            "pop {r4-r11}\n bx lr");
}
__attribute__((noipa)) void step(int n) {
    *(volatile unsigned *)0xE000ED04 = 1 << 28;
    __asm__ volatile("dsb\n isb");
    work(n);
}
void other_task(void) { for (;;) step(10000); }
int main(void) {
    parked = other_stack + 256 - 16;
    parked[14] = (unsigned)other_task & ~1u; parked[15] = 1 << 24;
    for (int i = 0; i < 3; i++) step(1000);
}
"""


def test_calls_are_followed_through_recursion_jumps_and_longjmp(bench, write_c):
    profile = bench.profile(firmware=write_c(CALLS), functions=["fib", "tail", "tries", "ping"])
    functions, calls = profile.functions, profile.calls
    assert (functions["fib"].calls, len(calls["fib"])) == (2 * 177, 2)
    assert functions["fib"].total.cycles == sum(call.cycles for call in calls["fib"])
    assert calls["tail"][0].instructions > functions["tail"].own.instructions
    assert all(call.returned for name in calls for call in calls[name])
    assert {stack[1:] for stack in profile.stacks if stack[-1] in ("last", "pong")} == {
        ("main", "tail", "last"),
        ("main", "last"),
        ("main", "ping", "pong"),
    }
    assert functions["last"].calls == 3


def test_an_interrupt_is_no_part_of_the_call_that_it_interrupts(bench, write_c):
    chips = []
    firmware = write_c("#include <stdio.h>\n" + WORK + TICKS)
    profile = bench.profile(firmware=firmware, functions=["busy"], drive=chips.append)
    _, quiet, interrupted = profile.calls["busy"]
    assert interrupted[:1] == quiet[:1]
    assert interrupted.cycles - interrupted.waits == quiet.cycles - quiet.waits
    assert profile.functions["SysTick_Handler"].calls == int(chips[0].text) > 1
    assert ("SysTick_Handler", "work") in profile.stacks


def test_each_task_of_an_rtos_keeps_its_own_calls(bench, write_c):
    profile = bench.profile(firmware=write_c(WORK + TASKS), functions=["step"])
    *steps, unfinished = profile.calls["step"]
    assert [call.instructions // 1000 for call in steps] == [2, 20] * 2 + [2]
    assert all(call.returned for call in steps) and not unfinished.returned
    assert {("other_task", "step", "work"), ("PendSV_Handler",)} <= profile.stacks.keys()


def test_printing_is_kept_apart_but_not_the_work_around_it(bench, write_c):
    source = "#include <stdio.h>\n" + WORK
    source += '__attribute__((noipa)) void print_results(int n) { work(50); printf("%*d", n, n); }'
    source += "int main(void) { print_results(1); print_results(900); }"
    profile = bench.profile(firmware=write_c(source), functions=["print_results"])
    short, long = profile.calls["print_results"]
    assert 100 < short.instructions == long.instructions < 200
    assert profile.input_output.instructions > 9000
    assert not [name for name in profile.functions if "printf" in name]


@pytest.mark.parametrize(
    ("names", "apart"),
    [
        (
            "printf _printf_r __2printf vsnprintf puts _write print_array.part.0 board_uart_get",
            True,
        ),
        ("HAL_UART_Transmit sendUART UART2_SendChar usart_read MicroPrintf printk", True),
        ("main print_results read_sensor write_weights get_quartile inputs", False),
        ("HAL_UART_RxCpltCallback USART2_IRQHandler uart_rx_task uart_init", False),
    ],
)
def test_what_counts_as_input_and_output(names, apart):
    assert [name for name in names.split() if is_input_output(name) != apart] == []


def test_names_are_demangled_and_cannot_steer_a_terminal():
    assert readable(["_ZN3net5denseEPKfi", "a\x1b[2J"]) == ["net::dense", "a\\x1b[2J"]


def test_statics_of_the_same_name_are_both_seen(bench, write_c):
    helper = "__attribute__((noipa)) static int helper(void) { return %d; }\n"
    main = write_c(helper % 0 + "int other(void); int main(void) { other(); return helper(); }")
    main.with_name("other.c").write_text(helper % 1 + "int other(void) { return helper(); }")
    assert len(bench.profile(firmware=main.parent, functions=["helper"]).calls["helper"]) == 2


def test_a_last_empty_loop_costs_nothing(bench, write_c):
    profile = bench.profile(firmware=write_c("int main(void) { for (;;); }"), functions=["main"])
    assert profile.calls["main"][0].instructions < 5 and profile.cost.instructions < 5000
    assert not profile.cut_short


UNTYPED = r"""
__asm__(".text\n .global outer\n .type sizeless, %function\n sizeless: bx lr\n"
        "inner: subs r0, #1\n again: subs r0, #1\n bgt again\n bx lr\n"
        "outer: push {r4, lr}\n bl sizeless\n movs r0, #5\n bl inner\n pop {r4, pc}");
int main(void) { __asm__ volatile("ldr r4, =outer + 1\n blx r4\n blx r4"
                                  ::: "r0", "r4", "lr", "cc"); }
"""


def test_assembly_functions_without_a_type_have_their_names(bench, write_c):
    profile = bench.profile(firmware=write_c(UNTYPED), functions=["inner"])
    own = {name: (each.calls, each.own.instructions) for name, each in profile.functions.items()}
    assert [own[name] for name in ("outer", "inner", "sizeless")] == [(2, 10), (2, 20), (2, 2)]
    assert ("again" in own, len(profile.calls["inner"])) == (False, 2)
