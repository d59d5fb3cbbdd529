#include "cuda/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuda/snippets.h"
#include "host/memory.h"

enum {
    MAX_ENTRIES = 256,
    /* A program is compiled once its steps times its elements add up to WORTH_COMPILING, which
     * takes the interpreter some tenths of a millisecond. A small launch counts as LAUNCH_ELEMENTS,
     * the number that it takes to keep a GPU busy. */
    WORTH_COMPILING = 1 << 27,
    LAUNCH_ELEMENTS = 1 << 16,
    WAIT_US = 200,
};

typedef enum { COUNTING, QUEUED, READY, REFUSED } progress;

/* A recipe, with the steps and sizes that follow it in an entry, is all that a kernel is made from.
 * Recipes are compared as bytes. */
typedef struct {
    gs_gpu *gpu;
    gs_strip_style style;
    /* This copy has no pointers, and only the kinds and dtypes of its reducers. */
    gs_program program;
} recipe;

typedef struct gs_cached_program {
    struct gs_cached_program *next; /* The most recently used entry comes first. */
    /* The launches under way and the compiler's thread are users. The count rises only under the
     * lock. */
    atomic_int users;
    int64_t work;
    _Atomic progress progress;
    void *library;
    const void *kernel;
    char log[160], refusal[240]; /* The driver keeps the address of `log`. */
    recipe recipe;
    gs_step step[]; /* The size of each slot and of each constant follows the steps. */
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static entry *entries, *evicted;
static bool has_thread;

static gs_program program_of(entry *e) {
    gs_program program = e->recipe.program;
    program.step = e->step;
    program.slot_bytes = (uint8_t *)(e->step + program.steps);
    program.constant_bytes = program.slot_bytes + program.slots;
    return program;
}

/* ---- The compiler's thread ----
 * The driver takes from 10 ms to seconds to compile, and no launch waits for it meanwhile. */

#if CUDART_VERSION >= 12080
/* Loading alone compiles nothing. The driver compiles for the current GPU when it is first asked
 * for the kernel's attributes. */
static cudaError_t load(entry *e, const char *ptx, char *log, size_t log_bytes) {
    enum cudaJitOption options[] = {cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
    void *values[] = {log, (void *)log_bytes};
    cudaKernel_t kernel;
    struct cudaFuncAttributes attributes;
    cudaError_t error =
        cudaLibraryLoadData((cudaLibrary_t *)&e->library, ptx, options, values, 2, NULL, NULL, 0);
    if (!error)
        error = cudaLibraryGetKernel(&kernel, e->library, "strips");
    if (error)
        return error;
    e->kernel = kernel;
    return cudaFuncGetAttributes(&attributes, e->kernel);
}
#else
static cudaError_t load(entry *e, const char *ptx, char *log, size_t log_bytes) {
    snprintf(log, log_bytes, "that takes a build with CUDA 12.8 or later");
    return cudaErrorNotSupported;
}
#define cudaLibraryUnload(library) cudaSuccess
#endif

static gs_status compile(entry *e) {
    const gs_program program = program_of(e);
    char *ptx = gs_snippet_count ? gs_ptx_generate(&program, e->recipe.style) : NULL;
    char *log = e->log;
    const cudaError_t error = ptx ? load(e, ptx, log, sizeof e->log) : cudaErrorNotSupported;
    free(ptx);
    if (gs_cuda_succeeded(error))
        return GS_OK;
    return GS_FAIL(GS_CUDA_FAILED, "%s%s%s", cudaGetErrorName(error), *log ? ": " : "", log);
}

/* The kernel may still be queued on any of our streams, so each is waited for. Waiting for the
 * whole device would invalidate a CUDA graph that another library is capturing. */
static gs_status unload(entry *e) {
    gs_gpu *gpu = e->recipe.gpu;
    gs_cuda_succeeded(cudaStreamSynchronize(gpu->stream));
    for (gs_gpu_channel *c = gpu->channels; c < gpu->channels + GS_MAX_CHANNELS; c++)
        if (c->stream)
            gs_cuda_succeeded(cudaStreamSynchronize(c->stream));
    gs_cuda_succeeded(cudaLibraryUnload(e->library));
    return GS_OK;
}

/* Runs an action in the relaxed capture mode. In the default mode, a wait on any thread invalidates
 * a CUDA graph that another thread is capturing. */
static gs_status beside_captures(entry *e, gs_status (*action)(entry *)) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    GS_TRY(GS_CUDA(e->recipe.gpu, cudaThreadExchangeStreamCaptureMode, &mode));
    return action(e);
}

static gs_status on_its_gpu(entry *e, gs_status (*action)(entry *)) {
    if (gs_is_exiting())
        return GS_FAIL(GS_INTERRUPTED, "the process is exiting");
    GS_RETURN_ON_GPU(e->recipe.gpu, beside_captures(e, action));
}

/* The driver's first refusal to compile is kept, so that the user is warned of it once. */
static char first_refusal[sizeof(((entry *)NULL)->refusal)];
static _Atomic enum { NONE_REFUSED, UNREPORTED, REPORTED } refusals;

static void note_refusal(const entry *e) {
    if (refusals != NONE_REFUSED)
        return;
    memcpy(first_refusal, e->refusal, sizeof first_refusal);
    refusals = UNREPORTED;
}

const char *gs_cuda_take_refusal(void) {
    const bool is_new = refusals == UNREPORTED && atomic_exchange(&refusals, REPORTED) != REPORTED;
    return is_new ? first_refusal : NULL;
}

static entry *first_queued(void) {
    entry *e = entries;
    while (e && e->progress != QUEUED)
        e = e->next;
    return e;
}

/* Waits for work, and returns an evicted entry to unload or else the most recently used entry that
 * is queued for compiling. */
static entry *take_work(bool *is_evicted) {
    pthread_mutex_lock(&lock);
    entry *e = first_queued();
    while (!e && !evicted) {
        pthread_cond_wait(&has_work, &lock);
        e = first_queued();
    }
    *is_evicted = evicted != NULL;
    if (evicted) {
        e = evicted;
        evicted = e->next;
    }
    e->users++;
    pthread_mutex_unlock(&lock);
    return e;
}

static void *serve(void *unused) {
    for (;;) {
        bool is_evicted;
        entry *e = take_work(&is_evicted);
        gs_work work;
        gs_work_begin(&work);
        const gs_status status = on_its_gpu(e, is_evicted ? unload : compile);
        gs_work_end(&work);
        if (is_evicted) {
            free(e);
            continue;
        }
        snprintf(e->refusal, sizeof e->refusal,
                 "interpreted, as the driver did not compile it: %.180s", gs_last_error()->message);
        if (status == GS_CUDA_FAILED)
            note_refusal(e);
        e->progress = status == GS_OK ? READY : REFUSED;
        gs_compiled_release(&(gs_compiled){.entry = e});
    }
    return unused;
}

/* ---- The cache. The callers of the static functions below hold the lock. ---- */

static void write_recipe(recipe *r, const gs_work_item *item, gs_strip_style style) {
    const gs_program *from = item->task->program;
    gs_program *to = &r->program;
    memset(r, 0, sizeof *r);
    r->gpu = gs_gpu_of(item->device);
    r->style = style;
    memcpy(to, from, offsetof(gs_program, dtype));
    memcpy(to->dtype, from->dtype, gs_program_operands(from));
    memcpy(to->slot, from->slot, gs_program_first_reducer(from) * sizeof to->slot[0]);
    memcpy(to->terms, from->terms, from->reducers * sizeof to->terms[0]);
    for (int f = 0; f < from->reducers; f++)
        to->reducer[f] = (gs_reducer){from->reducer[f].kind, .result = from->reducer[f].result};
    for (int f = 0; f < from->row_reducers; f++)
        to->row_reducer[f] =
            (gs_reducer){from->row_reducer[f].kind, .result = from->row_reducer[f].result};
    for (int t = 0; t < from->scatter_adds; t++) {
        to->scatter_add[t].bin = from->scatter_add[t].bin;
        to->scatter_add[t].amount = from->scatter_add[t].amount;
        to->scatter_add[t].kind = from->scatter_add[t].kind;
    }
}

static bool matches(entry *e, const recipe *r, const gs_program *p) {
    const gs_program own = program_of(e);
    return !memcmp((const char *)&e->recipe, (const char *)r, sizeof *r) &&
           !memcmp(own.step, p->step, p->steps * sizeof *p->step) &&
           !memcmp(own.slot_bytes, p->slot_bytes, p->slots) &&
           !memcmp(own.constant_bytes, p->constant_bytes, p->constants);
}

static entry *create(const recipe *r, const gs_program *p) {
    entry *e = gs_host_allocate(sizeof *e + p->steps * sizeof *p->step + p->slots + p->constants);
    if (!e)
        return NULL;
    memset(e, 0, sizeof *e);
    memcpy(&e->recipe, r, sizeof *r);
    const gs_program own = program_of(e);
    memcpy(own.step, p->step, p->steps * sizeof *p->step);
    memcpy(own.slot_bytes, p->slot_bytes, p->slots);
    memcpy(own.constant_bytes, p->constant_bytes, p->constants);
    return e;
}

static void evict(entry **link) {
    entry *e = *link;
    *link = e->next;
    if (!e->library) {
        free(e);
        return;
    }
    e->next = evicted;
    evicted = e;
    pthread_cond_signal(&has_work);
}

/* Moves the recipe's entry to the front of the list, and returns it. If there is none, one is made,
 * which in a full cache replaces the least recently used entry that has no users. Returns NULL if
 * memory ran out. */
static entry *find(const recipe *r, const gs_program *program) {
    entry **link = &entries, **idlest = NULL;
    int count = 0;
    while (*link && !matches(*link, r, program)) {
        if (!(*link)->users)
            idlest = link;
        link = &(*link)->next;
        count++;
    }
    entry *e = *link;
    if (e) {
        *link = e->next;
    } else {
        e = create(r, program);
        if (!e)
            return NULL;
        if (count >= MAX_ENTRIES && idlest)
            evict(idlest);
    }
    e->next = entries;
    entries = e;
    return e;
}

/* Queues an entry for the compiler's thread. If that thread cannot be started, the entry goes on
 * counting and is queued again at its next launch. */
static void queue(entry *e) {
    pthread_t thread;
    if (!has_thread && pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_detach(thread);
        has_thread = true;
    }
    e->progress = has_thread ? QUEUED : COUNTING;
    pthread_cond_signal(&has_work);
}

gs_status gs_compiled_acquire(gs_compiled *compiled, const gs_work_item *item, gs_strip_style style,
                              int64_t elements) {
    const gs_program *program = item->task->program;
    const bool waits = item->call->compilation == GS_COMPILE_AND_WAIT;
    recipe r;
    write_recipe(&r, item, style);
    pthread_mutex_lock(&lock);
    entry *e = find(&r, program);
    if (e) {
        e->users++;
        if (e->progress == COUNTING && elements)
            e->work += gs_max(elements, LAUNCH_ELEMENTS) * gs_max(program->steps, 1);
        if (e->progress == COUNTING && (waits || e->work >= WORTH_COMPILING))
            queue(e);
    }
    pthread_mutex_unlock(&lock);
    compiled->entry = e;
    if (!e)
        return GS_FAIL_HOST_MEMORY(sizeof *e);

    while (waits && e->progress == QUEUED) {
        if (gs_monitor_check(item->call->monitor) != GS_OK) {
            gs_compiled_release(compiled);
            return GS_INTERRUPTED;
        }
        usleep(WAIT_US);
    }
    const progress now = e->progress;
    const char *const texts[] = {"interpreted, until it has run enough to be worth compiling",
                                 "interpreted, while it is being compiled", "compiled", e->refusal};
    compiled->text = texts[now];
    compiled->kernel = now == READY ? e->kernel : NULL;
    return GS_OK;
}

void gs_compiled_release(gs_compiled *compiled) {
    if (compiled->entry)
        compiled->entry->users--;
}
