"""The Cortex-M core's numbers and bits, from the ARMv7-M Architecture Reference Manual."""

import re

SP, LR, PC = 13, 14, 15
WORD_MASK = 0xFFFF_FFFF
THUMB_BIT = 1  # set in every pointer to code

NMI, HARD_FAULT, MEM_MANAGE, BUS_FAULT, USAGE_FAULT = 2, 3, 4, 5, 6
SV_CALL, DEBUG_MONITOR, PEND_SV, SYS_TICK, FIRST_IRQ = 11, 12, 14, 15, 16
EXCEPTION_NAMES = {
    NMI: "NMI",
    HARD_FAULT: "HardFault",
    MEM_MANAGE: "MemManage",
    BUS_FAULT: "BusFault",
    USAGE_FAULT: "UsageFault",
    SV_CALL: "SVCall",
    DEBUG_MONITOR: "DebugMonitor",
    PEND_SV: "PendSV",
    SYS_TICK: "SysTick",
}
# Renode takes a BKPT as DebugMonitor; on a chip with no debugger it is a HardFault.
FAULTS = (HARD_FAULT, MEM_MANAGE, BUS_FAULT, USAGE_FAULT, DEBUG_MONITOR)
XPSR_EXCEPTION = 0x1FF  # the number of the exception that is being handled
XPSR_IT_STATE = 0x0600_FC00  # not 0 in an IT block, or in an interrupted LDM or STM
XPSR_STACK_PADDED = 1 << 9  # in a pushed xPSR: the core left a word free, to align the stack

# In a handler, LR holds an EXC_RETURN value, which says what the core pushed and where.
LOWEST_EXC_RETURN, LR_AT_RESET = 0xFFFF_FFE0, 0xFFFF_FFFF
EXC_RETURN_PROCESS_STACK, EXC_RETURN_NO_FPU_STATE = 1 << 2, 1 << 4

CORE_PERIPHERALS = range(0xE000_0000, 0xE010_0000)  # such as SysTick, the NVIC and DWT
ITM, DWT, SYSTICK = 0xE000_0000, 0xE000_1000, 0xE000_E010
NVIC_ISER, NVIC_ISPR, MPU_CTRL = 0xE000_E100, 0xE000_E200, 0xE000_ED94
VTOR, CFSR, MMFAR, BFAR, CPACR = 0xE000_ED08, 0xE000_ED28, 0xE000_ED34, 0xE000_ED38, 0xE000_ED88
CPACR_FPU = 0xF << 20  # full access to it

# Instructions that are recognised by their bytes, so that Capstone need not be imported.
WFI, CPSID_I, BRANCH_TO_SELF = b"\x30\xbf", b"\x72\xb6", b"\xfe\xe7"


def find_instructions(pattern: bytes | re.Pattern[bytes], code: bytes, start: int = 0) -> list[int]:
    """The address of each match in the code at `start`. Instructions begin on even ones."""
    return [start + found.start() for found in re.finditer(pattern, code) if found.start() % 2 == 0]


def exception_name(number: int) -> str:
    return EXCEPTION_NAMES.get(number, f"IRQ {number - FIRST_IRQ}")


def is_exception_return(address: int) -> bool:
    return address >= LOWEST_EXC_RETURN


def code_address(pointer: int) -> int:
    return pointer & ~THUMB_BIT


def word_address(address: int) -> int:
    """The start of the word that holds this byte."""
    return address - address % 4


def signed(value: int, bits: int = 32) -> int:
    """The low `bits` of `value`, read as two's complement."""
    value %= 1 << bits
    return value - (1 << bits) if value >> (bits - 1) else value
