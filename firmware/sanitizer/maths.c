/* More of the C library's checked arguments: the functions of <math.h> that store through a
 * pointer, and those that round to an integer. A long double is a double here. */
#include "sanitizer.h"

#include <math.h>

#define CHECK_STORE(pointer) sanitizer_check_write(pointer, sizeof *pointer, CALLER)

#define STORING(wrapper, real, type, stored)                                                       \
    type real(type number, stored *to);                                                            \
    type wrapper(type number, stored *to)                                                          \
    {                                                                                              \
        CHECK_STORE(to);                                                                           \
        return real(number, to);                                                                   \
    }

STORING(__wrap_modff, __real_modff, float, float)
STORING(__wrap_modf, __real_modf, double, double)
STORING(__wrap_modfl, __real_modfl, double, double)
STORING(__wrap_frexpf, __real_frexpf, float, int)
STORING(__wrap_frexp, __real_frexp, double, int)
STORING(__wrap_frexpl, __real_frexpl, double, int)
STORING(__wrap_lgammaf_r, __real_lgammaf_r, float, int)
STORING(__wrap_lgamma_r, __real_lgamma_r, double, int)

#define REMQUO(wrapper, real, type)                                                                \
    type real(type number, type divisor, int *quotient);                                           \
    type wrapper(type number, type divisor, int *quotient)                                         \
    {                                                                                              \
        CHECK_STORE(quotient);                                                                     \
        return real(number, divisor, quotient);                                                    \
    }

REMQUO(__wrap_remquof, __real_remquof, float)
REMQUO(__wrap_remquo, __real_remquo, double)
REMQUO(__wrap_remquol, __real_remquol, double)

/* These take the place of newlib's, which do the same. C does not reserve their names, so a
 * wrapper could come before a program's own function, with other arguments. */
#define SINCOS(name, type, sin, cos)                                                               \
    __attribute__((weak)) void name(type angle, type *sine, type *cosine)                          \
    {                                                                                              \
        CHECK_STORE(sine);                                                                         \
        CHECK_STORE(cosine);                                                                       \
        *sine = sin(angle);                                                                        \
        *cosine = cos(angle);                                                                      \
    }

SINCOS(sincosf, float, sinf, cosf)
SINCOS(sincos, double, sin, cos)

/* A double is compared in software, so its exponent spares most calls that. */
static inline bool is_small(double number)
{
    enum { EXPONENT_OF_2_TO_30 = 1023 + 30 };
    uint64_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return (bits >> 52 & 0x7FF) < EXPONENT_OF_2_TO_30;
}

/* `to_whole` rounds as the function does. A NaN fails both comparisons. */
static inline bool double_fits(double number, double (*to_whole)(double), size_t size)
{
    double limit = size == sizeof(long) ? 0x1p31 : 0x1p63;
    return is_small(number) || (to_whole(number) >= -limit && to_whole(number) < limit);
}

/* So large a float is whole already. */
static inline bool float_fits(float number, double (*to_whole)(double), size_t size)
{
    float limit = size == sizeof(long) ? 0x1p31f : 0x1p63f;
    return number >= -limit && number < limit;
}

#define ROUNDING(wrapper, real, type, integer, to_whole)                                           \
    integer real(type number);                                                                     \
    integer wrapper(type number)                                                                   \
    {                                                                                              \
        if (!type##_fits(number, to_whole, sizeof(integer))) {                                     \
            double copy = number;                                                                  \
            sanitizer_report(BAD_ROUNDING, CALLER, (uintptr_t)&copy, sizeof(integer), 0);          \
        }                                                                                          \
        return real(number);                                                                       \
    }

ROUNDING(__wrap_lroundf, __real_lroundf, float, long, round)
ROUNDING(__wrap_lround, __real_lround, double, long, round)
ROUNDING(__wrap_lroundl, __real_lroundl, double, long, round)
ROUNDING(__wrap_lrintf, __real_lrintf, float, long, rint)
ROUNDING(__wrap_lrint, __real_lrint, double, long, rint)
ROUNDING(__wrap_lrintl, __real_lrintl, double, long, rint)
ROUNDING(__wrap_llroundf, __real_llroundf, float, long long, round)
ROUNDING(__wrap_llround, __real_llround, double, long long, round)
ROUNDING(__wrap_llroundl, __real_llroundl, double, long long, round)
ROUNDING(__wrap_llrintf, __real_llrintf, float, long long, rint)
ROUNDING(__wrap_llrint, __real_llrint, double, long long, rint)
ROUNDING(__wrap_llrintl, __real_llrintl, double, long long, rint)
