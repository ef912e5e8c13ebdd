/* What code that is compiled with GCC's sanitizers calls. It needs newlib and a start-up that runs
 * constructors, and nothing of firmware/board/. The host explains each finding from the stopped
 * chip: boardless/diagnosis/findings.py and objects.py know the layouts here.
 *
 * The build defines SHADOW_OFFSET, RAM_START and RAM_BYTES. It defines COMPACT where the shadow
 * must fit in the chip's own RAM, and so cannot cover every address. */
#ifndef SANITIZER_H
#define SANITIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The compiler and the linker fix most names here, and no C calls them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define REAL(name) __typeof__(name) __real_##name
#define HOST_STOP __attribute__((noipa))

typedef enum {
    BAD_READ = 1, /* the first bad byte; the access's address, and its size */
    BAD_WRITE,
    UNWRITTEN_READ,
    BAD_FREE,     /* the pointer */
    UNSET_LOCAL,  /* whether it is an integer */
    OVERLAP,      /* where a copy goes to, where it comes from, and its size */
    BAD_ROUNDING, /* the address of the number, as a double; the integer's size */
    BAD_INDEX,    /* from here on: GCC's record of the place and the types, and the operands */
    BAD_DIVISION,
    BAD_SUM,
    BAD_DIFFERENCE,
    BAD_PRODUCT,
    BAD_NEGATION,
    BAD_SHIFT,
    BAD_CONVERSION,
} finding_kind;

/* Returns only if the host suppresses the finding, or a debugger goes on. */
void sanitizer_report(finding_kind kind, uintptr_t caller, uintptr_t first, uintptr_t second,
                      uintptr_t third);

/* Each granule has a byte of shadow: 0 if all of it may be used, 1 to 7 if that many bytes at its
 * start may, or else a mark. GCC itself marks the red zones of local variables, from 0xF1. */
enum { GRANULE = 8 };
enum {
    MARK_UNWRITTEN = 0x80, /* with the bits below: it may be used, but not read before a write */
    UNWRITTEN_LOW_WORD = 0x08,
    UNWRITTEN_HIGH_WORD = 0x10,
    MARK_BEFORE_VLA = 0xCA,
    MARK_AFTER_VLA = 0xCB,
    MARK_BEFORE_GLOBALS = 0xF7,
    MARK_OUT_OF_SCOPE = 0xF8,
    MARK_AFTER_GLOBAL = 0xF9,
    MARK_BLOCK_HEADER = 0xFA,
    MARK_AFTER_BLOCK = 0xFB,
    MARK_FREED = 0xFD,
};

/* What fills a new heap block. As a float it is -1.7e38; as a pointer it faults. */
#define UNWRITTEN_WORD 0xFEFEA5C3u

static inline uintptr_t whole_granules(uintptr_t bytes)
{
    return (bytes + GRANULE - 1) / GRANULE * GRANULE;
}

static inline uint8_t *mapped_shadow(uintptr_t address)
{
    return (uint8_t *)(address / GRANULE + SHADOW_OFFSET);
}

#ifdef COMPACT
extern char _srodata[] __attribute__((weak)), _erodata[] __attribute__((weak));
extern bool sanitizer_is_ready;
extern uint8_t *sanitizer_flash_shadow; /* of the constants alone, if there is room */

/* NULL for an address that has none. */
static inline uint8_t *shadow_of(uintptr_t address)
{
    if (address - RAM_START < RAM_BYTES)
        return sanitizer_is_ready ? mapped_shadow(address) : NULL;
    if (sanitizer_flash_shadow && address >= (uintptr_t)_srodata && address < (uintptr_t)_erodata)
        return sanitizer_flash_shadow + (address / GRANULE - (uintptr_t)_srodata / GRANULE);
    return NULL;
}
#else
#define shadow_of mapped_shadow
#endif

static inline uint8_t shadow_at(uintptr_t address)
{
    const uint8_t *shadow = shadow_of(address);
    return shadow ? *shadow : 0;
}

/* `start` is that of a granule. */
void shadow_mark(uintptr_t start, size_t size, uint8_t mark);
/* Marks an object's bytes with 0 or the unwritten bits, and the rest up to `end` with `after`. */
void shadow_mark_object(uintptr_t start, size_t size, uint8_t mark, uintptr_t end, uint8_t after);

/* The caller of `new` or `delete`, until the heap has taken it; or else 0. */
extern uintptr_t sanitizer_heap_caller;

bool sanitizer_may_use(const void *start, size_t size);
/* For bytes that are moved as they are, and so may be unwritten. */
void sanitizer_check_read(const void *start, size_t size, uintptr_t caller);
void sanitizer_check_write(const void *start, size_t size, uintptr_t caller);

void *__real_memset(void *to, int byte, size_t size);
void *__real_memcpy(void *to, const void *from, size_t size);

#endif
