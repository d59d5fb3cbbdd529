/* Chooses among the builds of loops.c, by the instruction sets that the processor has. */
#include "cpu/loops.h"
#include "host/process.h"

const gs_loops *gs_cpu_loops(void) {
#ifdef GS_X86_LOOPS
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &gs_loops_avx512;
    if (__builtin_cpu_supports("avx2"))
        return &gs_loops_avx2;
#endif
    return &gs_loops_portable;
}

gs_scalar gs_cpu_step(int code, gs_scalar argument) {
    gs_scalar result = {{0}};
    gs_work work;
    gs_work_begin(&work);
    gs_loops_portable.step[code](&result, &argument, &argument, &argument, 1);
    gs_work_end(&work);
    return result;
}
