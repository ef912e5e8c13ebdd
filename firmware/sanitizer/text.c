/* More of the C library's checked arguments: the functions that search, parse and write out text.
 * Each is checked as far as it has read. atoi and atof call strtol and strtod. */
#include "sanitizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

REAL(strlen);
REAL(memchr);
REAL(strrchr);
REAL(strstr);
REAL(strtok);
REAL(fwrite);
REAL(fread);

static void check_string(const char *text, uintptr_t caller)
{
    sanitizer_check_read(text, __real_strlen(text) + 1, caller);
}

void *__wrap_memchr(const void *start, int byte, size_t size)
{
    char *found = __real_memchr(start, byte, size);
    sanitizer_check_read(start, found ? (size_t)(found - (const char *)start) + 1 : size, CALLER);
    return found;
}

char *__wrap_strrchr(const char *text, int letter)
{
    check_string(text, CALLER);
    return __real_strrchr(text, letter);
}

char *__wrap_strstr(const char *text, const char *part)
{
    char *found = __real_strstr(text, part);
    if (found)
        sanitizer_check_read(text, (size_t)(found - text) + __real_strlen(part), CALLER);
    else
        check_string(text, CALLER);
    return found;
}

char *__wrap_strtok(char *text, const char *separators)
{
    char *token = __real_strtok(text, separators);
    if (token)
        check_string(token, CALLER);
    return token;
}

/* The byte that ends a number is read too. */
#define PARSE(type, call)                                                                          \
    char *stop;                                                                                    \
    type number = call;                                                                            \
    sanitizer_check_read(text, (size_t)(stop - text) + 1, CALLER);                                 \
    if (end) {                                                                                     \
        sanitizer_check_write(end, sizeof *end, CALLER);                                           \
        *end = stop;                                                                               \
    }                                                                                              \
    return number;

REAL(strtod);
REAL(strtof);
REAL(strtol);
REAL(strtoul);

double __wrap_strtod(const char *text, char **end)
{
    PARSE(double, __real_strtod(text, &stop))
}

float __wrap_strtof(const char *text, char **end)
{
    PARSE(float, __real_strtof(text, &stop))
}

long __wrap_strtol(const char *text, char **end, int base)
{
    PARSE(long, __real_strtol(text, &stop, base))
}

unsigned long __wrap_strtoul(const char *text, char **end,
                             int base){PARSE(unsigned long, __real_strtoul(text, &stop, base))}

size_t __wrap_fwrite(const void *from, size_t size, size_t count, FILE *file)
{
    sanitizer_check_read(from, size * count, CALLER);
    return __real_fwrite(from, size, count, file);
}

size_t __wrap_fread(void *to, size_t size, size_t count, FILE *file)
{
    size_t done = __real_fread(to, size, count, file);
    sanitizer_check_write(to, size * done, CALLER);
    return done;
}
