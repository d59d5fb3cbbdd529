/* Finds the functions that get and set the number of threads in whichever BLAS NumPy uses. */
#include "cpu/blas_threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include "cpu/numpy.h"

static int (*get_threads)(void);
static void (*set_threads)(int);

/* Looks the functions up in NumPy's extension module. That search also covers the libraries that
 * the module is linked with. */
static void find_functions(void) {
    static const char *const names[][2] = {
        /* These are the names in NumPy's wheels. */
        {"scipy_openblas_get_num_threads64_", "scipy_openblas_set_num_threads64_"},
        {"openblas_get_num_threads", "openblas_set_num_threads"},
        {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
    };
    Dl_info numpy;
    void *library = dladdr((void *)gs_product_loops[GS_F64], &numpy)
                        ? dlopen(numpy.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    for (int i = 0; library && !set_threads && i < GS_COUNT_OF(names); i++) {
        get_threads = dlsym(library, names[i][0]);
        set_threads = get_threads ? dlsym(library, names[i][1]) : NULL;
    }
}

int gs_blas_limit_threads(int most) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    const int count = set_threads ? get_threads() : 0;
    if (count <= most)
        return 0;
    set_threads(most);
    return count;
}

void gs_blas_restore_threads(int count) {
    if (count)
        set_threads(count);
}
