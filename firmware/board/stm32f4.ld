/* The sizes are an STM32F407VG's; the build passes another chip's with --defsym. */
_flash_size = DEFINED(_flash_size) ? _flash_size : 1024K;
_ram_size = DEFINED(_ram_size) ? _ram_size : 128K;
_ccm_size = DEFINED(_ccm_size) ? _ccm_size : 64K;
/* A compact check build keeps the RAM's end for its shadow. The host judges whether that fits. */
_ram_reserved = DEFINED(_ram_reserved) ? _ram_reserved : 0;

MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = _flash_size
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = _ram_reserved ? 16M : _ram_size
    CCMRAM (rw) : ORIGIN = 0x10000000, LENGTH = _ccm_size
}

ENTRY(Reset_Handler)
EXTERN(board_vectors _sbrk)

SECTIONS {
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : {
        /* The host has breakpoints on these, and QEMU is very slow in a 1 KB page that has one. */
        *(.text.board_halt .text.board_offer* .text.Fault_Handler .text.Default_Handler)
        *(.text.board_uncaught .text.abort .text.__assert_func .text.board_guard_heap .text.sanitizer_stop_*)
        . = ALIGN(1K);
        *(.text .text.*)
    } > FLASH
    .rodata : { _srodata = .; *(.rodata .rodata.*) } > FLASH
    /* The linker puts constants with a section of their own here. */
    .ARM.extab : { _erodata = .; *(.ARM.extab*) } > FLASH
    .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } > FLASH
    .init_array : {
        __init_array_start = .;
        KEEP(*(SORT(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    } > FLASH
    .fini_array : { *(.fini_array .fini_array.*) } > FLASH

    .ccmram : { _sccmram = .; *(.ccm*) _eccmram = .; } > CCMRAM AT > FLASH
    _siccmram = LOADADDR(.ccmram);

    /* The heap and the stack come first, so that neither can run into the variables. */
    _variables = SIZEOF(.noinit) + SIZEOF(.bss) + SIZEOF(.data);
    _padding = ALIGNOF(.noinit) + ALIGNOF(.bss) + ALIGNOF(.data);
    _free = MAX(_ram_size - _ram_reserved, _variables + _padding) - _variables - _padding;
    _stack_kept = DEFINED(_stack_wanted) ? _stack_wanted : 2K; /* what printf needs */
    .stack (NOLOAD) : {
        _heap_start = .;
        . += MAX(_free, _stack_kept + 7) / 8 * 8;
        _stack_top = .;
    } > RAM
    _heap_limit = _stack_top - _stack_kept;

    .noinit (NOLOAD) : { *(.noinit .noinit.*) } > RAM
    .bss (NOLOAD) : { _sbss = .; *(.bss .bss.* COMMON) . = ALIGN(8); _ebss = .; } > RAM
    .data : {
        _sdata = .;
        *(.data .data.* .RamFunc .RamFunc.*)
        INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_WRITE) *(*) /* variables in sections of their own */
        . = ALIGN(8);
        _edata = .;
    } > RAM AT > FLASH
    _sidata = LOADADDR(.data);
}
