/* The declarations here follow cufft.h and cufftXt.h, so that building needs neither header. */
#include "cuda/cufft.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { ALLOCATION_FAILED = 2, FORWARD = -1, INVERSE = 1 };
enum { MAX_PLANS = 16 };

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int (*create)(int *plan);
    int (*destroy)(int plan);
    int (*set_auto_allocation)(int plan, int allocates);
    int (*set_stream)(int plan, cudaStream_t);
    int (*set_work_area)(int plan, void *work);
    int (*make_plan)(int plan, int rank, long long *sides, long long *input_sides,
                     long long input_stride, long long input_distance, long long *result_sides,
                     long long result_stride, long long result_distance, int type, long long count,
                     size_t *work_bytes);
    int (*execute)(int plan, const void *input, void *result, int direction);
} cufft;

/* Finds cuFFT's functions. `execute` is set last, so it shows that all of them were found. */
static void load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    cufft.create = dlsym(library, "cufftCreate");
    cufft.destroy = dlsym(library, "cufftDestroy");
    cufft.set_auto_allocation = dlsym(library, "cufftSetAutoAllocation");
    cufft.set_stream = dlsym(library, "cufftSetStream");
    cufft.set_work_area = dlsym(library, "cufftSetWorkArea");
    cufft.make_plan = dlsym(library, "cufftMakePlanMany64");
    if (cufft.create && cufft.destroy && cufft.set_auto_allocation && cufft.set_stream &&
        cufft.set_work_area && cufft.make_plan)
        cufft.execute = dlsym(library, "cufftXtExec");
}

bool gs_cuda_load_fft(const char *path) {
    pthread_mutex_lock(&load_lock);
    if (!cufft.execute)
        load(path);
    const bool is_loaded = cufft.execute != NULL;
    pthread_mutex_unlock(&load_lock);
    return is_loaded;
}

static gs_status check(const gs_gpu *gpu, int result) {
    if (!result)
        return GS_OK;
    if (result == ALLOCATION_FAILED) {
        gs_set_message("out of memory on cuda:%d, for a plan of cuFFT", gpu->device.index);
        return gs_with_details(GS_NO_DEVICE_MEMORY, result, "CUFFT_ALLOC_FAILED",
                               gpu->device.index);
    }
    gs_set_message("cuFFT failed on cuda:%d with error %d", gpu->device.index, result);
    return gs_with_details(GS_CUDA_FAILED, result, "cufftResult", gpu->device.index);
}

static int type_of(const gs_library_op *transform) {
    enum { REAL_TO_COMPLEX = 0x2a, COMPLEX_TO_REAL = 0x2c, COMPLEX_TO_COMPLEX = 0x29, WIDE = 0x40 };
    const int precision = gs_dtype_part(transform->dtype) == GS_F64 ? WIDE : 0;
    if (!gs_is_complex(transform->source))
        return REAL_TO_COMPLEX | precision;
    return (gs_is_complex(transform->dtype) ? COMPLEX_TO_COMPLEX : COMPLEX_TO_REAL) | precision;
}

/* The transforms either follow each other, which is cuFFT's default, or are interleaved. */
static int lay_out(int handle, const gs_library_op *t, size_t *work_bytes) {
    long long all_sides[] = {t->sides[0], t->sides[1], t->sides[2]};
    const int rank = t->options & GS_FOURIER_AXES;
    long long *sides = all_sides + 3 - rank, *interleaved = t->lines.inner > 1 ? sides : NULL;
    return cufft.make_plan(handle, rank, sides, interleaved, t->lines.inner, 1, interleaved,
                           t->lines.inner, 1, type_of(t), t->lines.outer * t->lines.inner,
                           work_bytes);
}

/* cuFFT does not say how much a plan allocates, so this watches the GPU's free memory. That also
 * falls when kernels are loaded or other programs allocate, and so the estimate is capped. */
static gs_status prepare(gs_gpu *gpu, gs_fourier_plan *plan) {
    enum { MOST_TABLES = 8 }; /* each as large as one transform */
    const gs_library_op *t = &plan->transform;
    size_t free_before, free_after, total, work_bytes;
    GS_TRY(check(gpu, cufft.set_auto_allocation(plan->handle, false)));
    GS_TRY(GS_CUDA(gpu, cudaMemGetInfo, &free_before, &total));
    GS_TRY(check(gpu, lay_out(plan->handle, t, &work_bytes)));
    GS_TRY(GS_CUDA(gpu, cudaMemGetInfo, &free_after, &total));
    plan->work_bytes = (int64_t)work_bytes;
    plan->own_bytes = gs_clamp((int64_t)free_before - (int64_t)free_after, 0,
                               MOST_TABLES * t->lines.length * gs_dtype_size(t->source));
    return check(gpu, cufft.set_stream(plan->handle, gpu->stream));
}

static gs_status make(gs_gpu *gpu, const gs_library_op *transform, gs_fourier_plan **result) {
    gs_fourier_plan plan = {.transform = *transform};
    GS_TRY(check(gpu, cufft.create(&plan.handle)));
    gs_status status = prepare(gpu, &plan);
    if (status == GS_OK && !(*result = malloc(sizeof plan)))
        status = GS_NO_HOST_MEMORY;
    if (status != GS_OK) {
        cufft.destroy(plan.handle);
        return status;
    }
    **result = plan;
    gpu->plan_bytes += plan.own_bytes;
    return GS_OK;
}

/* One plan serves both directions. */
static bool suits(const gs_fourier_plan *plan, const gs_library_op *t) {
    const gs_library_op *own = &plan->transform;
    return type_of(own) == type_of(t) && !memcmp(own->sides, t->sides, sizeof t->sides) &&
           own->lines.outer == t->lines.outer && own->lines.inner == t->lines.inner;
}

gs_status gs_fourier_plan_take(gs_gpu *gpu, const gs_library_op *transform,
                               gs_fourier_plan **plan) {
    pthread_mutex_lock(&gpu->lock);
    gs_fourier_plan **link = &gpu->plans;
    while (*link && !suits(*link, transform))
        link = &(*link)->next;
    *plan = *link;
    if (*plan)
        *link = (*plan)->next;
    pthread_mutex_unlock(&gpu->lock);
    return *plan ? GS_OK : make(gpu, transform, plan);
}

/* cuFFT frees a plan's tables with cudaFree, which waits for the kernels that use them. */
static void keep_only(gs_gpu *gpu, int count) {
    pthread_mutex_lock(&gpu->lock);
    gs_fourier_plan **link = &gpu->plans;
    for (int kept = 0; *link && kept < count; kept++)
        link = &(*link)->next;
    gs_fourier_plan *dropped = *link;
    *link = NULL;
    pthread_mutex_unlock(&gpu->lock);
    for (gs_fourier_plan *next; dropped; dropped = next) {
        next = dropped->next;
        void *waiting = gs_waiting.begin();
        cufft.destroy(dropped->handle);
        gs_waiting.end(waiting);
        gpu->plan_bytes -= dropped->own_bytes;
        free(dropped);
    }
}

void gs_fourier_plan_put_back(gs_gpu *gpu, gs_fourier_plan *plan) {
    pthread_mutex_lock(&gpu->lock);
    plan->next = gpu->plans;
    gpu->plans = plan;
    pthread_mutex_unlock(&gpu->lock);
    keep_only(gpu, gs_gpu_is_over_limit(gpu) ? 0 : MAX_PLANS);
}

void gs_fourier_plans_drop(gs_gpu *gpu) { keep_only(gpu, 0); }

gs_status gs_fourier_plan_run(gs_gpu *gpu, const gs_fourier_plan *plan, bool is_inverse,
                              const char *input, char *result, char *work) {
    if (plan->work_bytes)
        GS_TRY(check(gpu, cufft.set_work_area(plan->handle, work)));
    return check(gpu, cufft.execute(plan->handle, input, result, is_inverse ? INVERSE : FORWARD));
}
