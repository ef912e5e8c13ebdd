"""The CRC unit, flash, the memory controller, and what identifies a chip."""

import binascii
import zlib

import pytest


def test_the_f4s_crc(lines_of):
    body = """AHB1ENR |= BIT(12); CRC->DR = 0x12345678; say("%08x", CRC->DR);
    CRC->DR = CRC->DR; say("%08x", CRC->DR); CRC->IDR = 0x1234; CRC->CR = ~0;
    say("%08x %x %x", CRC->DR, CRC->IDR, CRC->CR);"""
    assert lines_of(body) == ["df8a8a2b", "00000000", "ffffffff 34 0"]


@pytest.mark.parametrize("board", ["stm32l476", "stm32f746"])
def test_the_programmable_crc(lines_of, board):
    top = """uint32_t of_digits(uint32_t control, uint32_t polynomial, uint32_t initial) {
        CRC->POL = polynomial; CRC->INIT = initial; CRC->CR = control | 1;
        CRC->DR = 0x31323334; *(volatile uint16_t *)&CRC->DR = 0x3536;
        for (char digit = '7'; digit <= '9'; digit++) *(volatile uint8_t *)&CRC->DR = digit;
        return CRC->DR; }"""
    body = """AHB1ENR |= BIT(12); CRC->DR = 0x12345678; say("%x", CRC->DR);
    say("%x", ~of_digits(BIT(7) | BIT(5), 0x04C11DB7, ~0)); say("%x", of_digits(8, 0x1021, 0xFFFF));
    say("%x", of_digits(16, 0x07, 0)); say("%x", of_digits(24, 0x09, 0));"""
    smbus, mmc = 0xF4, 0x75  # the published check values of CRC-8/SMBUS and CRC-7/MMC
    digits = b"123456789"
    expected = [0xDF8A8A2B, zlib.crc32(digits), binascii.crc_hqx(digits, 0xFFFF), smbus, mmc]
    assert [int(line, 16) for line in lines_of(body, top, board=board)] == expected


@pytest.mark.parametrize(
    ("board", "sector", "start", "size"),
    [
        ("stm32f407", 4, 0x0801_0000, 0x1_0000),
        ("stm32f429", 16 + 1, 0x0810_4000, 0x4000),
        ("stm32f746", 5, 0x0804_0000, 0x4_0000),
    ],
)
def test_flash_only_clears_bits_until_it_is_erased(run_c, board, sector, start, size):
    body = f"""reg *first = (reg *){start}, *after = (reg *){start + size};
    reg *control = (reg *)0x40023C10;
    REG(0x40023C04) = 0x45670123; REG(0x40023C04) = 0xCDEF89AB; *control = 0x201;
    first[-1] = first[0] = after[-1] = after[0] = 0x00FFFF00;
    *first = 0x0000FFFF; say("%x", *first);
    *control = 2 | {sector} << 3 | BIT(16);
    say("%x %x %x %x", first[-1], first[0], after[-1], after[0]);"""
    ran = run_c(body, board=board)
    assert ran.output == b"ff00\nffff00 ffffffff ffffffff ffff00\n"
    assert "programmed again without an erase" in ran.console.target.notes[0]


def test_the_l4s_flash_refuses_a_second_write(run_c):
    body = """reg *at = (reg *)0x08080800, *status = (reg *)0x40022010;
    reg *control = (reg *)0x40022014;
    REG(0x40022008) = 0x45670123; REG(0x40022008) = 0xCDEF89AB; *control = 1;
    at[0] = 3; at[1] = 4; at[0] = 1; at[1] = 0; say("%x %x, flags %x", at[0], at[1], *status);
    *control = 2 | BIT(11) | 1 << 3 | BIT(16); say("%x", at[1]);
    *control = 0; at[0] = 0;"""
    ran = run_c(body, board="stm32l476")
    assert ran.output == b"3 4, flags 8\nffffffff\n"
    assert ran.headline.startswith("a store to flash at 0x08080800 while PG is clear")


@pytest.mark.parametrize(
    ("board", "addresses", "expected"),
    [
        ("stm32f407", "0x1FFF7A22, 0x1FFF7A2A, 0x1FFF7A10", "413 1024 1501 410fc241"),
        ("stm32f411", "0x1FFF7A22, 0x1FFF7A2A, 0x1FFF7A10", "431 512 1501 410fc241"),
        ("stm32l496", "0x1FFF75E0, 0x1FFF75AA, 0x1FFF7590", "461 1024 1655 410fc241"),
        ("stm32f767", "0x1FF0F442, 0x1FF0F44A, 0x1FF0F420", "451 2048 1501 411fc272"),
    ],
)
def test_what_identifies_the_chip(lines_of, board, addresses, expected):
    body = f"""const uint32_t places[] = {{ {addresses} }};
    const uint16_t *at[] = {{ (void *)places[0], (void *)places[1], (void *)places[2] }};
    say("%x %d %d %x", REG(0xE0042000) & 0xFFF, *at[0], *at[1], REG(0xE000ED00));
    say("has an ID %d", at[2][0] && at[2][2] && at[2][4]);"""
    assert lines_of(body, board=board) == [expected, "has an ID 1"]


def test_the_memory_controller_has_its_registers(lines_of):
    body = """REG(0x40023838) = 1; say("%x %x", REG(0xA0000000), REG(0xA0000104));
    REG(0xA0000018) |= 1; say("%x", REG(0xA0000018));"""
    assert lines_of(body) == ["30db fffffff", "30d3"]


def test_an_mpu_region_that_is_not_there_is_a_fault(run_c):
    assert run_c("REG(0xE000ED98) = 8;").headline.startswith("MPU region 8 is selected")


def test_the_rng_needs_its_clock(run_c):
    body = """REG(0x40023834) = BIT(6); REG(0x50060800) = 4; WAIT(REG(0x50060804) & 1);
    say("%d", REG(0x50060808) != REG(0x50060808));
    REG(0x40023834) = 0; REG(0x50060800) = 4; say("%d", REG(0x50060808));"""
    ran = run_c(body)
    assert ran.output == b"1\n"
    assert ran.headline.startswith("RNG's clock is off while a number is read")
