/* Judges a load or a store by its shadow. */
#include "sanitizer.h"

enum { WORD = 4, UNWRITTEN_WORDS = UNWRITTEN_LOW_WORD | UNWRITTEN_HIGH_WORD };
enum { NOT_FOUND = 0 };
enum { LONGEST = 1 << 24 }; /* a longer access leaves any memory, and faults */

static bool is_unwritten(uint8_t mark)
{
    return (mark & ~UNWRITTEN_WORDS) / GRANULE == MARK_UNWRITTEN / GRANULE;
}

static size_t usable_bytes(uint8_t mark)
{
    if (mark >= GRANULE && !is_unwritten(mark))
        return 0;
    return mark % GRANULE ? mark % GRANULE : GRANULE;
}

/* Which words of this granule the bytes from `start` to `end` touch. */
static uint8_t words_touched(uintptr_t granule, uintptr_t start, uintptr_t end)
{
    uint8_t low = start < granule + WORD ? UNWRITTEN_LOW_WORD : 0;
    return (uint8_t)(low | (end > granule + WORD ? UNWRITTEN_HIGH_WORD : 0));
}

static void note_written(uintptr_t granule, uint8_t mark, uint8_t words)
{
    mark &= (uint8_t)~words;
    *shadow_of(granule) = mark & UNWRITTEN_WORDS ? mark : mark % GRANULE;
}

static uintptr_t first_bad_byte(uintptr_t start, size_t size, bool writes)
{
    uintptr_t end = start + (size < LONGEST ? size : LONGEST);
    for (uintptr_t granule = start / GRANULE * GRANULE; size && granule < end; granule += GRANULE) {
        uint8_t mark = shadow_at(granule);
        if (!mark)
            continue;
        uintptr_t limit = granule + usable_bytes(mark);
        if (limit < end && limit < granule + GRANULE)
            return limit > start ? limit : start;
        if (writes && is_unwritten(mark))
            note_written(granule, mark, words_touched(granule, start, end));
    }
    return NOT_FOUND;
}

bool sanitizer_may_use(const void *start, size_t size)
{
    return first_bad_byte((uintptr_t)start, size, false) == NOT_FOUND;
}

void sanitizer_check_read(const void *start, size_t size, uintptr_t caller)
{
    uintptr_t bad = first_bad_byte((uintptr_t)start, size, false);
    if (bad != NOT_FOUND)
        sanitizer_report(BAD_READ, caller, bad, (uintptr_t)start, size);
}

void sanitizer_check_write(const void *start, size_t size, uintptr_t caller)
{
    uintptr_t bad = first_bad_byte((uintptr_t)start, size, true);
    if (bad != NOT_FOUND)
        sanitizer_report(BAD_WRITE, caller, bad, (uintptr_t)start, size);
}

/* Libraries and DMA write without telling, so the fill must still be there too. */
static void check_is_written(uintptr_t start, size_t size, uintptr_t caller)
{
    uintptr_t granule = start / GRANULE * GRANULE;
    uint8_t mark = shadow_at(granule), words = words_touched(granule, start, start + size);
    if (!is_unwritten(mark) || (mark & words) != words)
        return;
    const uint32_t *first = (uint32_t *)(start / WORD * WORD);
    const uint32_t *last = (uint32_t *)((start + size - 1) / WORD * WORD);
    if (*first == UNWRITTEN_WORD && *last == UNWRITTEN_WORD)
        sanitizer_report(UNWRITTEN_READ, caller, start, start, size);
    note_written(granule, mark, words); /* what was let pass may leave the fill as it is */
}

static void check_load(const void *start, size_t size, uintptr_t caller)
{
    sanitizer_check_read(start, size, caller);
    if (size <= GRANULE) /* a larger one copies a structure, of which parts may rightly be unset */
        check_is_written((uintptr_t)start, size, caller);
}

/* Inline checks call the `report` functions for any mark; compact ones call the others always. */
#define CHECK(name, size, check)                                                                   \
    void __asan_report_##name##_noabort(const void *start)                                         \
    {                                                                                              \
        check(start, size, CALLER);                                                                \
    }                                                                                              \
    void __asan_##name##_noabort(const void *start)                                                \
    {                                                                                              \
        if (size > GRANULE || shadow_at((uintptr_t)start))                                         \
            check(start, size, CALLER);                                                            \
    }
#define CHECKS(size)                                                                               \
    CHECK(load##size, size, check_load) CHECK(store##size, size, sanitizer_check_write)

CHECKS(1)
CHECKS(2)
CHECKS(4)
CHECKS(8)
CHECKS(16)

void __asan_loadN_noabort(const void *start, size_t size)
{
    sanitizer_check_read(start, size, CALLER);
}

void __asan_storeN_noabort(const void *start, size_t size)
{
    sanitizer_check_write(start, size, CALLER);
}

void __asan_report_load_n_noabort(const void *, size_t)
    __attribute__((alias("__asan_loadN_noabort")));
void __asan_report_store_n_noabort(const void *, size_t)
    __attribute__((alias("__asan_storeN_noabort")));
