#include "cpu/maths.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* Not power: the library is no faster at it, and slow for a base that is not positive. */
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

/* Programs expect exact powers and roots, which the library misses by an ulp. */
static bool must_be_exact(gs_op op) {
    return op == GS_OP_exp2 || op == GS_OP_log2 || op == GS_OP_log10 || op == GS_OP_cbrt;
}

static gs_vector_step steps[GS_OP_COUNT][2]; /* of float32, and of float64 */

/* The x86 vector ABI names a function by its instruction set, its lanes and its arguments. */
static gs_vector_function find(void *library, const char *name, int arity, gs_dtype dtype) {
    const int bytes = gs_cpu_loops()->vector_bytes;
    char symbol[32];
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%s_%s%s", "bde"[bytes / 32],
             bytes / gs_dtype_size(dtype), arity == 1 ? "v" : "vv", name,
             dtype == GS_F32 ? "f" : "");
    return (gs_vector_function)dlsym(library, symbol);
}

/* It is opened, not linked, so that a wheel runs with an older glibc than it was built with. */
static void find_functions(void) {
    void *library = dlopen("libmvec.so.1", RTLD_LAZY);
    for (gs_op op = 0; library && op < GS_OP_COUNT; op++) {
        if (!names[op])
            continue;
        const int arity = gs_op_describe(op).arity;
        /* By way of float64, float32 is exact; and a diagonal's angle is 45 degrees. */
        const bool widens = must_be_exact(op) || op == GS_OP_arctan2;
        const gs_vector_function wide = find(library, names[op], arity, GS_F64);
        const gs_vector_function narrow = widens ? wide : find(library, names[op], arity, GS_F32);
        steps[op][0] = (gs_vector_step){narrow, arity, sizeof(float), widens};
        steps[op][1] =
            (gs_vector_step){must_be_exact(op) ? NULL : wide, arity, sizeof(double), false};
    }
}

const gs_vector_step *gs_cpu_vector_step(int code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const gs_dtype dtype = code % GS_DTYPE_COUNT;
    if ((dtype != GS_F32 && dtype != GS_F64) || gs_step_group(code) == GS_GROUP_COMMON)
        return NULL; /* so arithmetic alone opens nothing */
    pthread_once(&once, find_functions);
    const gs_vector_step *step = &steps[code / GS_DTYPE_COUNT][dtype - GS_F32];
    return step->function ? step : NULL;
}

void gs_vector_step_run(const gs_vector_step *step, char *result, const char *a, const char *b,
                        int64_t count) {
    enum { CHUNK = 128 };
    const gs_loops *loops = gs_cpu_loops();
    if (!step->widens) {
        loops->map(step->function, step->arity, result, a, b, count * step->item_bytes);
        return;
    }
    const gs_step_loop widen = loops->step[GS_STEP_CODE(GS_OP_to_F64, GS_F32)];
    const gs_step_loop narrow = loops->step[GS_STEP_CODE(GS_OP_to_F32, GS_F64)];
    double x[CHUNK], y[CHUNK];
    for (int64_t at = 0; at < count; at += CHUNK) {
        const int64_t length = gs_min(CHUNK, count - at), offset = at * step->item_bytes;
        widen(x, a + offset, NULL, NULL, length);
        widen(y, b + offset, NULL, NULL, step->arity == 2 ? length : 0);
        loops->map(step->function, step->arity, (char *)x, (char *)x, (char *)y,
                   length * (int64_t)sizeof(double));
        narrow(result + offset, x, NULL, NULL, length);
    }
}
