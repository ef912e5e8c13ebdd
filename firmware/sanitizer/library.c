/* The C library is not compiled with checks, so its arguments are checked on the way in. The linker
 * sends each call of X to __wrap_X, the library's own calls too, which covers puts, %s, strdup and
 * more. */
#include "sanitizer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

REAL(memmove);
REAL(memcmp);
REAL(strlen);
REAL(strcpy);
REAL(stpcpy);
REAL(strncpy);
REAL(strcat);
REAL(strncat);
REAL(strcmp);
REAL(strncmp);
REAL(strchr);
REAL(vsprintf);
REAL(vsnprintf);
REAL(fgets);

/* ST's names for what the start-up code fills, red zones and all. */
extern char _sdata[] __attribute__((weak)), _edata[] __attribute__((weak));
extern char _sbss[] __attribute__((weak)), _ebss[] __attribute__((weak));
extern char _sccmram[] __attribute__((weak)), _eccmram[] __attribute__((weak));

static bool is_start_up(const char *start, size_t size)
{
    return (start == _sdata && start + size == _edata) ||
           (start == _sbss && start + size == _ebss) ||
           (start == _sccmram && start + size == _eccmram);
}

/* A copy onto itself is let pass, as GCC makes one of a structure that is assigned to itself. */
static void check_copy(const char *to, size_t written, const char *from, size_t read,
                       uintptr_t caller)
{
    uintptr_t target = (uintptr_t)to, source = (uintptr_t)from;
    sanitizer_check_write(to, written, caller);
    if (target != source && (target - source < read || source - target < written))
        sanitizer_report(OVERLAP, caller, target, source, written);
}

void *__wrap_memcpy(void *to, const void *from, size_t size)
{
    if (!is_start_up(to, size)) {
        sanitizer_check_read(from, size, CALLER);
        check_copy(to, size, from, size, CALLER);
    }
    return __real_memcpy(to, from, size);
}

void *__wrap_memmove(void *to, const void *from, size_t size)
{
    sanitizer_check_read(from, size, CALLER);
    sanitizer_check_write(to, size, CALLER);
    return __real_memmove(to, from, size);
}

void *__wrap_memset(void *to, int byte, size_t size)
{
    if (!is_start_up(to, size))
        sanitizer_check_write(to, size, CALLER);
    return __real_memset(to, byte, size);
}

int __wrap_memcmp(const void *one, const void *other, size_t size)
{
    sanitizer_check_read(one, size, CALLER);
    sanitizer_check_read(other, size, CALLER);
    return __real_memcmp(one, other, size);
}

/* Of a string, with its terminator if that comes within `most`. */
static size_t bytes_read(size_t length, size_t most)
{
    return length < most ? length + 1 : most;
}

/* The length of a string, or `most` if that is less. */
static size_t checked_length(const char *text, size_t most, uintptr_t caller)
{
    size_t length = most == SIZE_MAX ? __real_strlen(text) : strnlen(text, most);
    sanitizer_check_read(text, bytes_read(length, most), caller);
    return length;
}

size_t __wrap_strlen(const char *text)
{
    return checked_length(text, SIZE_MAX, CALLER);
}

char *__wrap_strcpy(char *to, const char *from)
{
    size_t size = checked_length(from, SIZE_MAX, CALLER) + 1;
    check_copy(to, size, from, size, CALLER);
    return __real_strcpy(to, from);
}

char *__wrap_stpcpy(char *to, const char *from)
{
    size_t size = checked_length(from, SIZE_MAX, CALLER) + 1;
    check_copy(to, size, from, size, CALLER);
    return __real_stpcpy(to, from);
}

char *__wrap_strncpy(char *to, const char *from, size_t size)
{
    check_copy(to, size, from, bytes_read(checked_length(from, size, CALLER), size), CALLER);
    return __real_strncpy(to, from, size);
}

static void check_append(char *to, const char *from, size_t most, uintptr_t caller)
{
    char *end = to + checked_length(to, SIZE_MAX, caller);
    size_t length = checked_length(from, most, caller);
    check_copy(end, length + 1, from, bytes_read(length, most), caller);
}

char *__wrap_strcat(char *to, const char *from)
{
    check_append(to, from, SIZE_MAX, CALLER);
    return __real_strcat(to, from);
}

char *__wrap_strncat(char *to, const char *from, size_t most)
{
    check_append(to, from, most, CALLER);
    return __real_strncat(to, from, most);
}

/* Only as far as the first difference, which is all that is read. */
static void check_comparison(const char *one, const char *other, size_t most, uintptr_t caller)
{
    size_t same = 0;
    while (same < most && one[same] && one[same] == other[same])
        same++;
    size_t size = bytes_read(same, most);
    sanitizer_check_read(one, size, caller);
    sanitizer_check_read(other, size, caller);
}

int __wrap_strcmp(const char *one, const char *other)
{
    check_comparison(one, other, SIZE_MAX, CALLER);
    return __real_strcmp(one, other);
}

int __wrap_strncmp(const char *one, const char *other, size_t most)
{
    check_comparison(one, other, most, CALLER);
    return __real_strncmp(one, other, most);
}

char *__wrap_strchr(const char *text, int letter)
{
    char *found = __real_strchr(text, letter);
    sanitizer_check_read(text, (found ? (size_t)(found - text) : __real_strlen(text)) + 1, CALLER);
    return found;
}

char *__wrap_fgets(char *to, int size, FILE *file)
{
    char *line = __real_fgets(to, size, file);
    if (line)
        sanitizer_check_write(to, __real_strlen(to) + 1, CALLER);
    return line;
}

/* A size that is larger than the buffer is let pass, as long as the text is not. */
static int print_to(char *to, size_t size, const char *format, va_list arguments, uintptr_t caller)
{
    if (size == SIZE_MAX || !sanitizer_may_use(to, size)) {
        size_t needed = (size_t)__real_vsnprintf(NULL, 0, format, arguments) + 1;
        sanitizer_check_write(to, needed < size ? needed : size, caller);
    }
    if (size == SIZE_MAX)
        return __real_vsprintf(to, format, arguments);
    return __real_vsnprintf(to, size, format, arguments);
}

int __wrap_vsprintf(char *to, const char *format, va_list arguments)
{
    return print_to(to, SIZE_MAX, format, arguments, CALLER);
}

int __wrap_vsnprintf(char *to, size_t size, const char *format, va_list arguments)
{
    return print_to(to, size, format, arguments, CALLER);
}

int __wrap_sprintf(char *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = print_to(to, SIZE_MAX, format, arguments, CALLER);
    va_end(arguments);
    return length;
}

int __wrap_snprintf(char *to, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = print_to(to, size, format, arguments, CALLER);
    va_end(arguments);
    return length;
}
