#include "cpu/pool.h"

#include <time.h>

/* Waking a sleeper takes about this long, so spinning for it at most doubles the cost. */
enum { SPIN_NS = 100000 };

struct gs_crew {
    gs_worker worker;
    void *context;
    int64_t items;
    int forks; /* in a child forked since, the crew and its helpers are gone */
    _Atomic int64_t next_item;
    atomic_int helpers; /* at work now */
    /* Under the pool's lock: */
    int seats, next_seat;
    gs_status status;
    gs_error error;
    gs_crew *next;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t seat_opened, helper_left;
    gs_crew *crews;
    int threads;
    atomic_int open_seats;
} pool;

static void reset_pool(void) {
    pthread_mutexattr_t adaptive; /* spins a little first: all helpers arrive at once */
    pthread_mutexattr_init(&adaptive);
    pthread_mutexattr_settype(&adaptive, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&pool.lock, &adaptive);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&pool.seat_opened, NULL);
    pthread_cond_init(&pool.helper_left, &monotonic);
    pool.crews = NULL;
    pool.threads = 0;
    pool.open_seats = 0;
}

/* A forked child has none of the threads, and starts again from nothing. */
__attribute__((constructor)) static void set_up_pool(void) {
    reset_pool();
    pthread_atfork(NULL, NULL, reset_pool);
}

static void spin_until(atomic_int *value, bool nonzero) {
    const int64_t deadline = gs_now_ns() + SPIN_NS;
    while ((*value != 0) != nonzero && gs_now_ns() < deadline) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/* Returns with the pool's lock held. */
static void work_then_lock(gs_crew *crew, int seat) {
    const gs_status status = crew->worker(crew->context, crew, seat);
    pthread_mutex_lock(&pool.lock);
    if (status != GS_OK && crew->status == GS_OK) {
        crew->status = status;
        crew->error = *gs_last_error();
        crew->next_item = crew->items;
    }
}

static void *help(void *unused) {
    for (;;) {
        spin_until(&pool.open_seats, true);
        pthread_mutex_lock(&pool.lock);
        while (!pool.open_seats)
            pthread_cond_wait(&pool.seat_opened, &pool.lock);
        gs_crew *crew = pool.crews;
        while (crew->next_seat == crew->seats)
            crew = crew->next;
        const int seat = crew->next_seat++;
        pool.open_seats--;
        crew->helpers++;
        pthread_mutex_unlock(&pool.lock);

        gs_work work;
        gs_work_begin(&work);
        work_then_lock(crew, seat);
        gs_work_end(&work);
        if (--crew->helpers == 0) /* the crew may be gone from here on */
            pthread_cond_broadcast(&pool.helper_left);
        pthread_mutex_unlock(&pool.lock);
    }
    return unused;
}

static void open_crew(gs_crew *crew) {
    pthread_mutex_lock(&pool.lock);
    crew->next = pool.crews;
    pool.crews = crew;
    pool.open_seats += crew->seats - 1;
    int wanted = 0;
    for (const gs_crew *open = pool.crews; open; open = open->next)
        wanted += open->seats - 1;
    wanted = (int)gs_min(wanted, gs_max(crew->seats - 1, GS_MAX_SHARDS));
    for (pthread_t thread; pool.threads < wanted; pool.threads++) {
        if (pthread_create(&thread, NULL, help, NULL))
            break; /* those there are will do */
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.seat_opened);
}

/* Takes the lock held, and releases it. */
static void close_crew(gs_crew *crew, gs_monitor *monitor) {
    gs_crew **link = &pool.crews;
    while (*link && *link != crew)
        link = &(*link)->next;
    if (*link) {
        *link = crew->next;
        pool.open_seats -= crew->seats - crew->next_seat;
    }
    pthread_mutex_unlock(&pool.lock);

    spin_until(&crew->helpers, false);
    while (crew->helpers && crew->forks == gs_fork_count()) {
        const int64_t until = gs_now_ns() + GS_POLL_NS;
        const struct timespec deadline = {until / 1000000000, until % 1000000000};
        pthread_mutex_lock(&pool.lock);
        if (crew->helpers)
            pthread_cond_timedwait(&pool.helper_left, &pool.lock, &deadline);
        pthread_mutex_unlock(&pool.lock);
        if (gs_monitor_check(monitor) != GS_OK) /* the helpers see that too, and must be awaited */
            continue;
    }
}

gs_status gs_pool_run(gs_worker worker, void *context, int64_t items, int seats,
                      gs_monitor *monitor) {
    gs_crew crew = {.worker = worker,
                    .context = context,
                    .items = items,
                    .forks = gs_fork_count(),
                    .next_seat = 1};
    crew.seats = (int)gs_min(seats, items);
    if (crew.seats <= 1)
        return worker(context, &crew, 0);
    open_crew(&crew);
    work_then_lock(&crew, 0);
    close_crew(&crew, monitor);
    if (crew.status != GS_OK)
        *gs_last_error() = crew.error;
    return monitor->stopped ? GS_INTERRUPTED : crew.status;
}

bool gs_crew_claim(gs_crew *crew, int64_t *item) {
    *item = atomic_fetch_add_explicit(&crew->next_item, 1, memory_order_relaxed);
    return *item < crew->items;
}
