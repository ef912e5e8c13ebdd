"""Memory and arithmetic bugs are named with their line and their object, on both emulators.

All the cases are functions of one program, which runs the one whose number it is sent.
"""

import re

import pytest
from images import run_on

from boardless import Chip

COMMON = r"""#include <setjmp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "values.h"
const float weights[6] = {1, 2, 3, 4, 5, 6};
float outputs[3], neighbour[3]; int8_t codes[5]; char line[8]; _Alignas(8) uint8_t packet[32];
typedef struct { int rows, spare; float *cells; } matrix;
volatile int one = 1; volatile float sink; void *volatile kept; jmp_buf escape;
#define APART __attribute__((noipa))
APART float sum(const float *v, int n) { float s = 0; while (n--) s += *v++; return s; }
APART void fill(float *v, int n) { for (int i = 0; i < n; i++) v[i] = 1; }
APART void clear(int8_t *v, int n) { for (int i = 0; i < n; i++) v[i] = 0; }
APART void jump(void) { float a[9]; fill(a, 9); longjmp(escape, 1); }
APART int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
#define IN(name) __attribute__((section(name), used))
IN(".noinit") float saved[3]; IN(".sram2") float buffer[3] = {1}; IN(".ccmram") float fast[3];
IN("table") const int first = 1, second = 2; extern const int __start_table[], __stop_table[];
IN(".weights") const float biases[3] = {1};
APART void *fresh(int size) { return malloc(size); }
typedef struct { float w[4], b[2]; } layer; void sincosf(float, float *, float *);
"""
HERE = r"case_\d+ \(\S*main.c:LINE\)"

# The body of a function, and what must be said of it.
BUGS = {
    "constant": (
        "sink = sum(weights, 7);",
        r"out-of-bounds read of 4 bytes in sum \(\S*main.c:12\)\n.*just past the end of weights, "
        r"a constant of 24 bytes declared at \S*main.c:7\.",
    ),
    "global": ("fill(outputs, 4);", "write of 4 bytes in fill.*outputs, a global variable of 12"),
    "noinit": ("fill(saved, 4);", "just past the end of saved, a global variable of 12 bytes"),
    "own section": ("fill(buffer, 4);", "just past the end of buffer, a global variable of 12"),
    "constant's own section": ("sink = sum(biases, 4);", "past the end of biases, a constant"),
    "odd size": ("clear(codes, 6);", "write of 1 byte in clear.*codes, a global variable of 5"),
    "static": (
        "static float h[2]; fill(h, 3);",
        r"end of h, a global variable of 8 bytes declared at \S*main.c:LINE",
    ),
    "local": (
        "float a[4], b[40]; fill(a, 4); fill(b, 41);",
        f"just past the end of b, a local variable of 160 bytes declared in {HERE}",
    ),
    "before a local": ("float a[4]; fill(a - one, 4);", "4 bytes before a, a local variable"),
    "before a global": ("fill(outputs - one, 1);", "4 bytes before outputs, a global variable"),
    "before a constant": ("sink = sum(weights - one, 1);", "4 bytes before weights, a constant"),
    "before a static": (
        "static float w[2] = {1}; fill(w - one, 1);",
        r"4 bytes before w, a global variable of 8 bytes declared at \S*main.c:LINE",
    ),
    "member of one": (
        "struct { int n; float v[1]; } *p = malloc(12); kept = p; p->v[1 + one] = 1;",
        "out-of-bounds write of 4 bytes.*heap block of 12 bytes",
    ),
    "VLA": (
        "float v[one + 4]; fill(v, 6);",
        f"past the end of a variable-length array of 20 bytes, made in {HERE}",
    ),
    "ended block": (
        "float *p; { float t[2]; fill(p = t, 2); } sink = sum(p, 2);",
        "use after the end of its block: read .* start of t, a local",
    ),
    "heap": ("fill(malloc(10), 3);", f"end of a heap block of 10 bytes, allocated in {HERE}"),
    "before a block": ("fill((float *)calloc(2, 4) - 1, 1);", "4 bytes before a heap block of 8"),
    "row pointers": (
        "double **m = malloc(3 * one); for (int i = 0; i < 3; i++) m[i] = kept; kept = m;",
        "out-of-bounds write of 4 bytes.*heap block of 3 bytes",
    ),
    "structure": (
        "matrix *m = calloc(1, sizeof *m); *(matrix *)packet = m[one];",
        "out-of-bounds read of 12 bytes",
    ),
    "after free": (
        "float *p = calloc(4, 4); free(kept = p); kept = malloc(16); sink = sum(p + 1, 1);",
        f"use after free: read of 4 .* 4 bytes into a heap block of 16 .* and freed in {HERE}",
    ),
    "after realloc": ("float *p = malloc(8); kept = realloc(p, 80); fill(p, 1);", "use after free"),
    "double free": ("free(kept = malloc(8)); free(kept);", f"double free in {HERE}.*block of 8"),
    "free of a global": ("free(kept = outputs);", "malloc did not return.*start of outputs"),
    "free of a middle": ("free(kept = (char *)malloc(40) + 8);", "not return.*8 bytes into a heap"),
    "recycled": (
        "free(kept = calloc(8, 4)); float *p = malloc(32); fill(p, 7); sink = sum(p, 8);",
        "uninitialised read of 4 bytes in sum.*28 bytes into a heap block of 32 bytes",
    ),
    "counted": ("int *n = fresh(8); n[one] += 4;", "uninitialised read of 4 bytes"),
    "bit tested": ("char *b = fresh(8); if (b[one] & 4) one++;", "uninitialised read"),
    "bit taken": ("int *b = fresh(8); one = b[one] >> 3 & 1;", "uninitialised read"),
    "checksum": ("int *b = fresh(8); b[one] ^= 5 * one;", "uninitialised read"),
    "grown": (
        "float *p = realloc(calloc(2, 4), 16); sink = sum(p, 3);",
        "uninitialised read.* 8 bytes into a heap block of 16",
    ),
    "memcpy": ("memcpy(outputs, weights, 23 + one);", f"write of 24 bytes by memcpy in {HERE}"),
    "memmove": ("memmove(packet, outputs, 12 + one);", "read of 13 bytes by memmove"),
    "memset": ("memset(codes, 0, one * 5 * sizeof(int));", "write of 20 bytes by memset.*codes"),
    "memcmp": ("one = memcmp(packet, codes, 8 * one);", "read of 8 bytes by memcmp"),
    "strcpy": ('strcpy(line, kept = "accuracy");', "write of 9 bytes by strcpy"),
    "strcat": ('strcpy(line, "loss"); strcat(line, kept = " sum");', "write of . bytes by str"),
    "overlap": (
        "memcpy(packet + 4, packet, 20 * one);",
        f"overlapping copy of 20 bytes by memcpy in {HERE}.*start of packet.* 4 bytes into packet",
    ),
    "overlap of a fixed size": ("memcpy(outputs, outputs + one, 8 * one);", "overlapping copy"),
    "strcpy overlap": ('strcpy(line, "abc"); strcpy(line, line + one);', "overlap.* by strcpy"),
    "strncpy overlap": ('strcpy(line, "abc"); strncpy(line + 2, line, 3 * one);', "overlap.*strn"),
    "strcat overlap": ('strcpy(line, "ab"); strcat(line, kept = line);', "overlap.* by strcat"),
    "modff": ("sink = modff(sink, outputs + 2 + one);", "write of 4 bytes by modff.*of outputs"),
    "modf": ("float x; sink = modf(sink, (double *)&x);", "write of 8 bytes by modf.*end of x"),
    "frexpf": ("sink = frexpf(sink, (int *)(codes + 4 * one));", "write of 4 bytes by frexpf"),
    "remquof": ("sink = remquof(sink, 2, (int *)line + 2 * one);", "write of 4 bytes by remquof"),
    "sincosf": (
        "sincosf(sink, outputs, outputs + 3 * one);",
        f"write of 4 bytes in {HERE}.*outputs",
    ),
    "lgammaf_r": ("sink = lgammaf_r(2 * one, (int *)line + 2);", "write of 4 bytes by lgammaf_r"),
    "strtof's end": ('strtof("1", (char **)line + 2 * one);', "write of 4 bytes by strtof"),
    "lroundf": ("one = lroundf(0x1p31f * one);", "2.14748e.09 does not fit in 'long' by lroundf"),
    "lrintf": ("one = lrintf(sink / sink);", "float -?nan does not fit in 'long' by lrintf"),
    "lround": ("one = lround(-2147483648.5 * one);", "not fit in 'long' by lround"),
    "lrint": ("one = lrint(2147483647.5 * one);", "not fit in 'long' by lrint"),
    "llroundf": ("one = llroundf(1e19f * one);", "1e.19 does not fit in 'long long' by llroundf"),
    "member": ("layer l; kept = &l; l.w[3 + one] = 1;", r"index 4 is out of bounds for 'float .4"),
    "member by pointer": ("layer *l = kept = outputs; sink = l->w[-one];", "index -1 is out of"),
    "last member": ("layer l[2], *p = kept = l; p->b[1 + one] = 1;", "index 2 is out of bounds"),
    "no terminator": ('memset(line, 65, 8); printf("%s.", line);', "read of .* by printf.*line"),
    "atof": ("memset(line, 49, 8); sink = atof(line);", "by (atof|strtod).*past the end of line"),
    "strtok": ('memset(line, 49, 8); kept = strtok(line, ",");', "read of 9 bytes by strtok"),
    "strstr": ('memset(line, 49, 8); kept = strstr(line, "ab");', "read of 9 bytes by strstr"),
    "memchr": ("kept = memchr(codes, 1, 5 + one);", "read of 6 bytes by memchr"),
    "fwrite": ("fwrite(outputs, 4, 3 + one, stdout);", "read of 16 bytes by fwrite"),
    "sprintf": ('sprintf(line, "%f", sink);', f"write of 9 bytes by sprintf in {HERE}"),
    "snprintf": ('snprintf(line, 64 * one, "%f", sink);', "write of 9 bytes by snprintf"),
    "sscanf": ('float x; sscanf("0.5", "%lf", &x);', "write of 8 bytes by sscanf.*end of x"),
    "print_vector": ('print_vector("y", outputs, 4);', "read of 16 bytes by print_array"),
    "read_vector": ('read_vector("x", outputs, 4);', "write of 16 bytes by read_array"),
    "sum": ("one = INT32_MAX + one;", r"signed overflow: 1 \+ 2147483647 does not fit in"),
    "product": ("one = (one << 16) * 40000;", r"signed overflow: 65536 \* 40000 does not fit"),
    "64 bits": ("sink = INT64_MIN - one;", "overflow: -9223372036854775808 - 1 does not fit"),
    "negation": ("volatile int n = INT32_MIN; one = -n;", r"signed overflow: -\(-2147483648\)"),
    "quotient": ("volatile int n = INT32_MIN; one = n / -one;", "overflow: -2147483648 / -1"),
    "shift": ("one = 5 >> (31 + one);", f"shift of 5 by 32 is out of range in {HERE}"),
    "negative shift": ("one = 5u << -one;", "shift of 5 by -1 is out of range"),
    "quantise": ("codes[0] = (int8_t)(200.5f * one);", "float 200.5 does not fit in 'signed char'"),
    "NaN": ("one = (int)(sink / (double)sink);", "float -?nan does not fit in 'int'"),
    "largest float": (
        "float best; for (int i = 0; i < 5 + one; i++) if (weights[i] > best) best = weights[i];"
        " sink = best;",
        f"comparison with an uninitialised local variable in {HERE}",
    ),
    "largest int": (
        "int best[2]; best[!one] = 0; kept = best; if (codes[0] > best[one]) one++;",
        "comparison with an uninitialised local",
    ),
    "beside a true fill": (
        "memset(packet, -2, 4 * one); int all[2], *volatile best = all; if (one > *best) one++;",
        "comparison with an uninitialised local",
    ),
    "largest by fmaxf": (
        "float best; kept = &best; for (int i = 0; i < 6; i++) best = fmaxf(best, weights[i]);"
        " sink = best;",
        "comparison with an uninitialised local variable by fmaxf",
    ),
    "scores not cleared": (
        "float out[2], *volatile y = out; y[one] += 2; y[!one] += 1; if (y[one] > y[!one]) one++;",
        "comparison with an uninitialised local",
    ),
    "votes not cleared": (
        "int all[2], *volatile votes = all; votes[one] += 2; votes[!one]++;"
        " if (votes[one] > votes[!one]) one++;",
        "comparison with an uninitialised local",
    ),
    "unaligned float": ("sink = sum((float *)(packet + one), 2);", "unaligned access.* in sum"),
    "unaligned double": ("*(volatile double *)(packet + 2 * one) = sink;", "unaligned access"),
    "unaligned int64": ("sink = *(volatile int64_t *)(packet + one);", "unaligned access"),
    "unaligned LDM": (
        '__asm__ volatile("mov r0, %0; ldm r0!, {r1, r2}" :: "r"(packet + 1) : "r0", "r1", "r2");',
        "unaligned access",
    ),
}

RIGHT = {
    "shifts": "one = (-3 * one) << 2; one = 1 << (43 + one); one = (int64_t)one >> 40;",
    "wrapping": "uint32_t h = 2166136261u * one; for (int i = 0; i < 99; i++) h = h * 16777619 + i;"
    " int8_t c = 127 * one; c++; one = h + c;",
    "clamped": "float x = 3e10f * one; codes[0] = x > 127 ? 127 : (int8_t)x; one = (uint8_t)-0.5f;",
    "unaligned words": "one = *(volatile int *)(packet + one); float x; memcpy(&x, packet + 3, 4);"
    ' __asm__ volatile("mov r0, %0; ldr r1, [r0]; ldrd r2, r3, [sp]; ldr.w ip, [r0];'
    ' ldr.w lr, [sp, #-4]; ldr r1, [r0]" :: "r"(packet + 1)'
    ' : "r0", "r1", "r2", "r3", "ip", "lr");',
    "longjmp": 'if (!setjmp(escape)) jump(); char t[99]; sprintf(t, "%f", 1.5); float v[one + 90];'
    " fill(v, 91);",
    "unset fields": "matrix *m = malloc(3 * sizeof *m); m[0].rows = m[1].rows = 1;"
    " matrix t = m[0]; m[0] = m[one]; m[one] = t; one = m->rows;",
    "written by libraries": 'char *t = malloc(20); sprintf(t, "%d", 123456); one = t[6] + t[5];'
    ' double *d = malloc(8); sscanf(t, "%lf", d); sink = *d; t = strdup(t); one = t[3]; free(t);',
    "realloc": "float *v = 0; for (int n = 1; n < 300; n++) { v = realloc(v, 4 * n); v[n - 1] = 1;"
    " sink = sum(v, n); } free(v); free(malloc(0)); free(aligned_alloc(64, 128));",
    "qsort": "int v[50]; for (int i = 0; i < 50; i++) v[i] = rand(); qsort(v, 50, 4, compare);",
    "exact fits": 'snprintf(line, 99 * one, "%d", 1234567); strncpy(line, "accuracy", 8);'
    ' printf("%.8s", line); one = strncmp(line, "accuracy", 8); fill(outputs + 3, 0);',
    "VLAs in a loop": "for (int n = 1; n < 40; n++) { float v[n]; fill(v, n); sink = sum(v, n); }",
    "member of any length": "struct { int n; float v[1]; } *p = malloc(40); kept = p;"
    " for (int i = 0; i < 8 + one; i++) p->v[i] = i;",
    "weights like the fill": "memset(packet, -2, 4 * one);"
    " if (*(volatile uint32_t *)packet != 0) one++;",
    "pixels like the fill": "uint32_t four[2]; memset(kept = four, 254, 8 * one);"
    " for (int i = 0; i < 999; i++) if (four[one] > (uint32_t)i) sink++;"
    " if (0x0101010101010101ull * (253 + one) < (uint64_t)one) abort();",
    "a section as a table": "for (const int *p = __start_table; p < __stop_table; p++) one += *p;"
    " if (one != 4) abort();",
    "parsing": 'char *end; strcpy(line, "1.5,234"); sink = strtof(strtok(line, ","), &end);'
    ' one = atoi(strtok(0, ",")) + *end; kept = memchr(line, 0, 99 * one);',
    "copies that touch": "memcpy(packet, packet + 9, 9 * one); memcpy(packet + 9, packet, 9 * one);"
    ' memcpy(packet, kept = packet, 9 * one); strcpy(line, "abc"); strcpy(line + 4, kept = line);'
    " strncat(line, kept = line, 2 * one); strncpy(line, line + 2, 2 * one);",
    "maths": "int *e = malloc(4); float *f = malloc(8); sink = frexpf(one, e) + modff(one, f);"
    " sincosf(one, f, f + 1); if (*e != 1 || *f < f[1]) abort();"
    " if (lroundf(-0x1p31f * one) != INT32_MIN) abort();"
    " sink = lround(2147483647.4 * one) + lrint(-2147483648.5 * one); sink = llrintf(-0x1p63f);",
    "bits set": "uint8_t *b = fresh(9); for (int i = 0; i < 70 + one; i++)"
    " if (i % 3) b[i / 8] |= 1 << i % 8; else b[i / 8] &= ~(1 << i % 8); one = b[8] >> 2 & 1;",
    "signs packed": "uint8_t *b = fresh(1); for (int i = 0; i < 7 + one; i++)"
    " *b = *b << 1 | (sink > i); one = *b;",
    "floats in nibbles": "uint8_t *b = fresh(2); for (int i = 0; i < 3 + one; i++)"
    " b[i / 2] = (b[i / 2] & 0xF0 >> i % 2 * 4) | ((int)(sink * i + 0.5f) & 15) << i % 2 * 4;",
    "bits as they were": "uint32_t *b = fresh(8); b[one] |= one; kept = 0;"
    " if (!(*(volatile uint32_t *)(b + one) & 1)) abort();",
    "nibbles": "uint8_t *b = fresh(8); for (int i = 0; i < 15 + one; i++)"
    " { uint8_t t = b[i / 2]; t &= ~(15 << i % 2 * 4); b[i / 2] = t | i << i % 2 * 4; }",
    "bits shifted in": "uint16_t *b = fresh(4); for (int i = 0; i < 31 + one; i++)"
    " b[i / 16] = b[i / 16] << 1 | (i & one);",
    "bits chosen": "uint64_t *b = fresh(8), m = 1ull << 40 * one; *b = one ? *b | m : *b & ~m;",
    "bit fields": "struct { unsigned a : 1, b : 3; } *p = fresh(8); p[one].a = 1;"
    " p[one].b = one; one = p[one].a;",
    "churn": "for (int i = 0; i < 3000; i++) { float *p = malloc(200); fill(p, 9); free(p); }",
}


def line_of(number):
    return COMMON.count("\n") + 1 + number


CASES = {name: body for name, (body, _) in BUGS.items()} | RIGHT
NUMBERS = {name: number for number, name in enumerate(CASES)}
SOURCE = (
    COMMON
    + "".join(f"void case_{n}(void) {{ {body} }}\n" for n, body in enumerate(CASES.values()))
    + f"void (*const cases[])(void) = {{{', '.join(f'case_{n}' for n in NUMBERS.values())}}};\n"
    + 'int main(void) { cases[getchar() - 32](); puts("right"); }\n'
)


@pytest.fixture(scope="module")
def run_case(bench, write_c):
    file, launches = write_c(SOURCE), {}

    def run_case(engine, name, *suppress, variant="check"):
        if (key := (engine, suppress, variant)) not in launches:
            chosen = bench.using(emulator=engine, suppress=suppress)
            launches[key] = chosen.launch(firmware=file, variant=variant)
        chip = Chip(launches[key])
        chip.write(bytes([32 + NUMBERS[name]]))
        return chip, run_on(chip.console)

    return run_case


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_named(run_case, engine, name):
    chip, ran = run_case(engine, name)
    chip.close()
    line = line_of(NUMBERS[name])
    assert ran.ending.kind == "fault", ran.ending.text
    assert re.search(BUGS[name][1].replace("LINE", str(line)), ran.ending.text, re.S), (
        ran.ending.text
    )
    assert f"main.c:{line})" in ran.ending.text
    assert re.fullmatch(r"main.c:\d+", ran.ending.location)
    assert "sanitizer" not in ran.ending.text.replace("test_sanitizer", "")


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_is_not_accused(run_case, engine, name):
    chip, ran = run_case(engine, name)
    assert (ran.ending.text, chip.console.target.unchecked()) == ("main returned", [])
    assert ran.output.endswith(b"right\n")
    chip.close()


@pytest.mark.parametrize("name", ["sincos", "gamma_r"])
def test_a_programs_own_function_may_have_a_librarys_name(bench, tmp_path, name):
    head = f"void {name}(int degrees, short *s, short *c)"
    body = f"short s, c; {name}(7, &s, &c); return lroundf(s * 0.9f) + c - 13;"
    (tmp_path / "table.c").write_text(f"{head} {{ *s = *c = degrees; }}")
    (tmp_path / "main.c").write_text(f"long lroundf(float); {head};\nint main(void) {{ {body} }}")
    chip = Chip(bench.launch(firmware=tmp_path))
    assert run_on(chip.console).ending.text == "main returned"
    chip.close()


def test_a_full_ccm_has_room_for_red_zones(bench, write_c):
    source = """__attribute__((section(".ccmram"))) char big[65532], small[4];
    int main(void) { char *volatile p = big; p[65531] = 1; p = small; p[3] = 1; p[4] = 1; }"""
    chip = Chip(bench.launch(firmware=write_c(source)))
    assert "just past the end of small, a global variable" in run_on(chip.console).ending.text
    chip.close()


@pytest.mark.parametrize("name", [name for name in RIGHT if "fresh" in RIGHT[name]])
def test_bits_may_be_set_in_the_unoptimised_build_too(run_case, name):
    chip, ran = run_case("renode", name, variant="debug")
    chip.close()
    assert ran.ending.text == "main returned"


@pytest.mark.parametrize(
    ("name", "suppression", "is_used"),
    [
        ("constant", "out-of-bounds:sum", True),
        ("constant", "out-of-bounds:main.c:12", True),
        ("constant", "out-of-bounds:fill", False),
        ("constant", "out-of-bounds:ain.c", False),
        ("constant", "shift:*", False),
        ("memcpy", "out-of-bounds:programs*/*.c", True),
        ("recycled", "uninitialized:sum", True),
        ("unaligned float", "unaligned:sum", True),
    ],
)
def test_a_finding_is_suppressed_by_its_kind_and_place(run_case, name, suppression, is_used):
    chip, ran = run_case("renode", name, suppression)
    chip.close()
    assert ran.ending.kind == ("finished" if is_used else "fault")
    assert bool(chip.launch.suppressions.notes) == is_used
