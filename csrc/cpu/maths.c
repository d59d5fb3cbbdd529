#include "cpu/maths.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* Not exp2, log2, log10, cbrt or power, of which programs expect exact powers and roots. */
static const struct {
    gs_op op;
    const char *name;
} names[] = {
    {GS_OP_exp, "exp"},       {GS_OP_expm1, "expm1"},   {GS_OP_log, "log"},
    {GS_OP_log1p, "log1p"},   {GS_OP_sin, "sin"},       {GS_OP_cos, "cos"},
    {GS_OP_tan, "tan"},       {GS_OP_arcsin, "asin"},   {GS_OP_arccos, "acos"},
    {GS_OP_arctan, "atan"},   {GS_OP_sinh, "sinh"},     {GS_OP_cosh, "cosh"},
    {GS_OP_tanh, "tanh"},     {GS_OP_arcsinh, "asinh"}, {GS_OP_arccosh, "acosh"},
    {GS_OP_arctanh, "atanh"}, {GS_OP_erf, "erf"},       {GS_OP_erfc, "erfc"},
};

static gs_vector_function functions[GS_STEP_CODES];

/* It is opened, not linked, so that a wheel runs with an older glibc than it was built with. The
 * x86 vector ABI names a function by its instruction set and its number of lanes. */
static void find_functions(void) {
    void *library = dlopen("libmvec.so.1", RTLD_LAZY);
    const int bytes = gs_cpu_loops()->vector_bytes;
    for (int i = 0; library && i < GS_COUNT_OF(names); i++) {
        for (gs_dtype dtype = GS_F32; dtype <= GS_F64; dtype++) {
            char symbol[32];
            snprintf(symbol, sizeof symbol, "_ZGV%cN%dv_%s%s", "bde"[bytes / 32],
                     bytes / gs_dtype_size(dtype), names[i].name, dtype == GS_F32 ? "f" : "");
            functions[GS_STEP_CODE(names[i].op, dtype)] =
                (gs_vector_function)dlsym(library, symbol);
        }
    }
}

gs_vector_function gs_cpu_vector_function(int code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (gs_step_group(code) == GS_GROUP_COMMON) /* so arithmetic alone opens nothing */
        return NULL;
    pthread_once(&once, find_functions);
    return functions[code];
}
