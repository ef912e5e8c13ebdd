"""The F4's streams and the L4's channels."""

import pytest

F4 = """
enum { EN = 1, HTIE = 8, TCIE = 16, TO_PERIPHERAL = 64, COPY = 128, CIRC = 256, PINC = 512,
       MINC = 1024, HALF_WORDS = 5 << 11, WORDS = 10 << 11, DBM = 1 << 18, CT = 1 << 19 };
void start(Stream *stream, int channel, uint32_t mode, volatile void *peripheral,
           volatile void *memory, int count) {
    AHB1ENR |= 3 << 21;
    stream->PAR = (uint32_t)peripheral; stream->M0AR = (uint32_t)memory; stream->NDTR = count;
    stream->CR = channel << 25 | mode | EN;
}
"""
L4 = """
enum { EN = 1, TCIE = 2, HTIE = 4, TO_PERIPHERAL = 16, CIRC = 32, PINC = 64, MINC = 128,
       COPY = 1 << 14 };
void start(int channel, uint32_t mode, volatile void *peripheral, volatile void *memory,
           int count) {
    AHB1ENR |= 1;
    DMA1->C[channel - 1].PAR = (uint32_t)peripheral; DMA1->C[channel - 1].MAR = (uint32_t)memory;
    DMA1->C[channel - 1].NDTR = count; DMA1->C[channel - 1].CR = mode | EN;
}
"""


@pytest.mark.parametrize("board", ["stm32f407", "stm32f746"])
def test_streams_copy_and_send(lines_of, board):
    body = r"""
    static const char text[16] = "from flash";
    static char copy[16], filled[9];
    static uint32_t pattern = 0x34333231;
    start(&DMA2->S[0], 0, COPY | PINC | MINC | WORDS, text, copy, 4);
    WAIT(DMA2->LISR & BIT(5));
    say("%s, flags %x, on %d, left %d", copy, DMA2->LISR, DMA2->S[0].CR & EN, DMA2->S[0].NDTR);
    DMA2->LIFCR = BIT(5);
    start(&DMA2->S[7], 0, COPY | MINC | WORDS, &pattern, filled, 2);
    say("%s, flags %x %x", filled, DMA2->LISR, DMA2->HISR);

    microseconds();
    start(&DMA1->S[6], 4, TO_PERIPHERAL | MINC, &UART_OUT, "twenty-four bytes, 2 ms\n", 24);
    UART_CONTROL3 = BIT(7);
    int is_done_at_once = DMA1->HISR & BIT(21);
    WAIT(DMA1->HISR & BIT(21));
    WAIT(UART_STATUS & BIT(6));
    say("at once %d, after %d ms", is_done_at_once, MILLISECONDS());

    start(&DMA1->S[5], 4, MINC, &UART_IN, copy, 9);
    DMA1->S[5].NDTR = 1;
    DMA1->S[5].CR &= ~EN;
    say("stopped with %d left, complete %d", DMA1->S[5].NDTR, DMA1->HISR >> 11 & 1);
    """
    assert lines_of(body, F4, board=board) == [
        "from flash, flags 30, on 0, left 0",
        "12341234, flags 10 c000000",
        "twenty-four bytes, 2 ms",
        "at once 0, after 2 ms",
        "stopped with 9 left, complete 1",
    ]


@pytest.mark.parametrize(
    ("mode", "halves"),
    [
        ("CIRC", ["ab.. ....", "abcd ....", "efcd ....", "efgh ....", "ijgh ...."]),
        ("DBM", ["ab.. ....", "abcd ....", "abcd ef..", "abcd efgh", "ijcd efgh"]),
    ],
)
def test_streams_receive_in_a_circle_and_interrupt_at_each_half(run_c, mode, halves):
    top = F4 + 'char a[] = "....", b[] = "....", seen[9][10]; volatile int count;'
    top += "void half(void) { DMA1->HIFCR = ~0; memcpy(seen[count], a, 4); seen[count][4] = 32;"
    top += "memcpy(seen[count++] + 5, b, 4); }"
    body = f"""say("ready"); on_irq(16, half); AHB1ENR |= BIT(21); DMA1->S[5].M1AR = (uint32_t)b;
    start(&DMA1->S[5], 4, {mode} | MINC | HTIE | TCIE, &UART_IN, a, 4); UART_CONTROL3 = BIT(6);
    for (int i = 0;; i++) {{ WAIT(count > i); say(seen[i]); }}"""
    ran = run_c(body, top, typed=b"abcdefghijk")
    assert ran.output.decode().splitlines() == ["ready", *halves]
    assert ran.ending.kind == "listening"


def test_a_timer_paces_transfers_to_another_peripheral(lines_of):
    body = r"""say("paced"); APB1ENR |= 1; TIM2->ARR = 15999; TIM2->DIER = BIT(8);
    start(&DMA1->S[1], 3, TO_PERIPHERAL | MINC, &UART_OUT, "1234\n", 5);
    microseconds(); TIM2->CR1 = 1; WAIT(!DMA1->S[1].NDTR); say("%d ms", MILLISECONDS());"""
    assert lines_of(body, F4) == ["paced", "1234", "5 ms"]


SEND = "UART_CONTROL3 = BIT(7); start(&DMA{}->S[{}], {}, TO_PERIPHERAL | MINC, &UART_OUT, {}, 4);"
COPY = "start(&DMA{}->S[0], 0, COPY, (void *)0x20000000, (void *){}, 1);"
USE_6_4 = "Use DMA1 stream 6 channel 4."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            SEND.format(1, 6, 4, "(void *)0x10000000"),
            ["DMA1 stream 6 is set to read 0x10000000, in CCM"],
        ),
        (SEND.format(1, 6, 4, "(void *)0x30000000"), ["read 0x30000000, where there is no memory"]),
        (SEND.format(1, 6, 3, '"text"'), ["USART2_TX", "reach DMA1 stream 6 channel 3", USE_6_4]),
        (SEND.format(2, 6, 4, '"text"'), ["USART2_TX", "reach DMA2 stream 6 channel 4", USE_6_4]),
        (
            "start(&DMA1->S[4], 4, 0, &UART_IN, (void *)0x20001000, 1); UART_CONTROL3 = BIT(6);",
            ["USART2_RX", "Use DMA1 stream 5 channel 4."],
        ),
        (COPY.format(2, "0x1000FFFC"), ["write 0x1000fffc, in CCM"]),
        (COPY.format(2, "0x08040000"), ["which is in flash"]),
        (COPY.format(1, "0x20000100"), ["only DMA2 can"]),
        ("DMA1->S[0].CR = EN; WAIT(DMA1->LISR);", ["DMA1's clock is off"]),
    ],
)
def test_what_cannot_work_on_silicon_is_a_fault(run_c, body, words):
    ending = run_c(f'say("ready"); {body} for (;;) {{}}', F4).ending
    assert ending.kind == "fault"
    assert [each for each in [*words, "main (main.c:"] if each not in ending.text] == []


@pytest.mark.parametrize(
    ("board", "route"),
    [
        ("stm32l476", "AHB1ENR |= 1; DMA1->CSELR = 2 << 24 | 2 << 20;"),
        ("stm32l4r5", "AHB1ENR |= 4; REG(0x40020814) = 26; REG(0x40020818) = 27;"),
    ],
)
def test_channels_copy_send_and_receive(run_c, board, route):
    top = (
        L4 + "char in[5]; volatile int halves; void half(void) { DMA1->IFCR = BIT(20); halves++; }"
    )
    body = rf"""
    static const uint8_t bytes[] = {{1, 2, 255}};
    volatile uint16_t *widened = (void *)0x10000000; /* unlike CCM RAM, SRAM2 is within reach */
    start(1, COPY | PINC | MINC | BIT(10), bytes, widened, 3);
    say("%d %d %d, flags %x", widened[0], widened[1], widened[2], DMA1->ISR);
    {route}
    start(7, TO_PERIPHERAL | MINC, &UART_OUT, "sent\n", 5);
    on_irq(16, half); start(6, CIRC | MINC | HTIE | TCIE, &UART_IN, in, 4);
    UART_CONTROL3 = BIT(7) | BIT(6);
    WAIT(halves == 3); say("%s", in); WAIT(halves == 4);
    """
    ran = run_c(body, top, board=board, typed=b"abcdef")
    assert ran.output.decode().splitlines() == ["1 2 255, flags 7", "sent", "efcd"]
    assert ran.ending.kind == "listening"


@pytest.mark.parametrize(
    ("board", "advice"),
    [
        ("stm32l476", "Use DMA1 channel 7 request 2."),
        ("stm32l4r5", "Use DMA1 channel 7 request 27."),
    ],
)
def test_a_channel_that_selects_another_request_is_a_fault(run_c, board, advice):
    body = 'say("ready"); start(7, TO_PERIPHERAL, &UART_OUT, "x", 1); UART_CONTROL3 = BIT(7);'
    ending = run_c(body, L4, board=board).ending
    assert ending.kind == "fault"
    assert "USART2_TX asks for DMA but cannot reach DMA1 channel 7 request 0" in ending.text
    assert advice in ending.text
