/* Finds each operation's vector function in libmvec or NumPy, and works around their flaws. */
#include "cpu/maths.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

gs_numpy_loop gs_maths_loops[GS_OP_COUNT];

/* The names of the functions in libmvec. Its pow is left out, being no faster than the plain
 * one. */
static const char *const names[GS_OP_COUNT] = {
    [GS_OP_exp] = "exp",       [GS_OP_expm1] = "expm1",   [GS_OP_log] = "log",
    [GS_OP_log1p] = "log1p",   [GS_OP_sin] = "sin",       [GS_OP_cos] = "cos",
    [GS_OP_tan] = "tan",       [GS_OP_arcsin] = "asin",   [GS_OP_arccos] = "acos",
    [GS_OP_arctan] = "atan",   [GS_OP_sinh] = "sinh",     [GS_OP_cosh] = "cosh",
    [GS_OP_tanh] = "tanh",     [GS_OP_arcsinh] = "asinh", [GS_OP_arccosh] = "acosh",
    [GS_OP_arctanh] = "atanh", [GS_OP_erf] = "erf",       [GS_OP_erfc] = "erfc",
    [GS_OP_arctan2] = "atan2", [GS_OP_hypot] = "hypot",   [GS_OP_exp2] = "exp2",
    [GS_OP_log2] = "log2",     [GS_OP_log10] = "log10",   [GS_OP_cbrt] = "cbrt",
};

/* Users expect exact powers and roots from these operations, and libmvec misses them by an ulp. */
static bool must_be_exact(gs_op op) {
    return op == GS_OP_exp2 || op == GS_OP_log2 || op == GS_OP_log10 || op == GS_OP_cbrt ||
           op == GS_OP_power;
}

/* NumPy's loops for these operations are exact, or else faster than libmvec's. But NumPy
 * vectorises them only for AVX-512. */
bool gs_cpu_prefers_numpy(gs_op op) {
    return gs_cpu_loops()->vector_bytes == 64 &&
           (must_be_exact(op) || op == GS_OP_exp || op == GS_OP_log || op == GS_OP_tanh);
}

/* Each operation's step for float32, and for float64. */
static gs_vector_step steps[GS_OP_COUNT][2];

/* The x86 vector ABI names a function by its instruction set, its lanes and its arguments. */
static gs_vector_function find(void *library, const char *name, int arity, gs_dtype dtype) {
    if (!library || !name)
        return NULL;
    const int bytes = gs_cpu_loops()->vector_bytes;
    char instruction_set = 'b'; /* SSE */
    if (bytes == 32)
        instruction_set = 'd'; /* AVX2 */
    else if (bytes == 64)
        instruction_set = 'e'; /* AVX-512 */
    char symbol[32];
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%s_%s%s", instruction_set,
             bytes / gs_dtype_size(dtype), arity == 1 ? "v" : "vv", name,
             dtype == GS_F32 ? "f" : "");
    return (gs_vector_function)dlsym(library, symbol);
}

/* libmvec is opened at run time instead of being linked, so that a wheel runs with an older
 * glibc than it was built with. */
static void find_functions(void) {
    void *library = dlopen("libmvec.so.1", RTLD_LAZY);
    for (gs_op op = 0; op < GS_OP_COUNT; op++) {
        const int arity = gs_op_describe(op).arity;
        /* Computing float32 in float64 gives the exact results, and makes the angle of a
         * diagonal exactly 45 degrees. */
        const bool widens = must_be_exact(op) || op == GS_OP_arctan2;
        const gs_vector_function wide =
            gs_maths_loops[op] ? NULL : find(library, names[op], arity, GS_F64);
        const gs_vector_function narrow = widens ? wide : find(library, names[op], arity, GS_F32);
        steps[op][0] = (gs_vector_step){op, narrow, arity, sizeof(float), widens};
        steps[op][1] =
            (gs_vector_step){op, must_be_exact(op) ? NULL : wide, arity, sizeof(double), false};
    }
}

const gs_vector_step *gs_cpu_vector_step(int code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const gs_dtype dtype = code % GS_DTYPE_COUNT;
    if ((dtype != GS_F32 && dtype != GS_F64) || gs_step_group(code) == GS_GROUP_COMMON)
        return NULL; /* Returning early means that plain arithmetic never opens the library. */
    pthread_once(&once, find_functions);
    const gs_vector_step *step = &steps[code / GS_DTYPE_COUNT][dtype - GS_F32];
    const bool is_wide = dtype == GS_F64 || step->widens;
    return step->function || (is_wide && gs_maths_loops[step->op]) ? step : NULL;
}

enum { CHUNK = 256 };

/* Calls NumPy's loop. If the input and the result are adjacent in memory, NumPy before 2.0.2
 * takes another algorithm with other bits, so the loop then runs in place on a copy. */
static void run_numpy(gs_op op, char *result, const char *a, const char *b, intptr_t count) {
    const intptr_t size = sizeof(double), bytes = count * size;
    if (gs_abs((intptr_t)result - (intptr_t)a) == bytes)
        a = memcpy(result, a, bytes);
    char *data[] = {(char *)a, b ? (char *)b : result, result};
    gs_maths_loops[op](data, &count, (intptr_t[]){size, size, size}, NULL);
}

/* Returns base ** exponent, given `power`, which is |base| ** exponent. */
static double signed_power(double power, double base, double exponent) {
    const bool is_small = fabs(exponent) < 0x1p62;
    const int64_t whole = is_small ? (int64_t)exponent : 0;
    if (is_small ? (double)whole != exponent : isnan(exponent))
        return base < 0 && !isinf(base) ? (double)NAN : power;
    return whole & 1 ? copysign(power, base) : power;
}

/* NumPy's loop is twenty times slower for a negative base, so it is given only magnitudes. */
static void run_power(double *result, const double *a, const double *b, int64_t count) {
    /* The padding keeps `power` from being adjacent to `b`. */
    double padded[CHUNK + 2], *power = padded + 1;
    uint64_t signs = 0;
    for (int64_t i = 0; i < count; i++) {
        power[i] = fabs(a[i]);
        signs |= gs_double_bits(a[i]);
    }
    run_numpy(GS_OP_power, (char *)power, (char *)power, (const char *)b, count);
    for (int64_t i = 0; signs >> 63 && i < count; i++)
        power[i] = signed_power(power[i], a[i], b[i]);
    memcpy(result, power, count * sizeof *power);
}

static void run_chunk(const gs_vector_step *step, void *result, const void *a, const void *b,
                      int64_t count) {
    /* libmvec's sines and cosines can be a few ulp above 1, which makes their arcsines NaN. They
     * can also be below 1 where the answer is exactly 1. map_bounded corrects both. */
    const int code = GS_STEP_CODE(step->op, step->item_bytes == sizeof(float) ? GS_F32 : GS_F64);
    if (step->op == GS_OP_sin || step->op == GS_OP_cos)
        gs_cpu_loops()->map_bounded(step->function, gs_cpu_loops()->step[code], step->item_bytes,
                                    result, a, count * step->item_bytes);
    else if (step->function)
        gs_cpu_loops()->map(step->function, step->arity, result, a, b,
                            count * (step->widens ? (int)sizeof(double) : step->item_bytes));
    else if (step->op == GS_OP_power)
        run_power(result, a, b, count);
    else
        run_numpy(step->op, result, a, NULL, count);
}

void gs_vector_step_run(const gs_vector_step *step, char *result, const char *a, const char *b,
                        int64_t count) {
    const gs_loops *loops = gs_cpu_loops();
    const gs_step_loop widen = loops->step[GS_STEP_CODE(GS_OP_to_F64, GS_F32)];
    const gs_step_loop narrow = loops->step[GS_STEP_CODE(GS_OP_to_F32, GS_F64)];
    for (int64_t at = 0; at < count; at += CHUNK) {
        const int64_t length = gs_min(CHUNK, count - at), offset = at * step->item_bytes;
        if (!step->widens) {
            run_chunk(step, result + offset, a + offset, b + offset, length);
            continue;
        }
        double x[CHUNK], y[CHUNK];
        widen(x, a + offset, NULL, NULL, length);
        widen(y, b + offset, NULL, NULL, step->arity == 2 ? length : 0);
        run_chunk(step, x, x, y, length);
        narrow(result + offset, x, NULL, NULL, length);
    }
}
