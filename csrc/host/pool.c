/* The thread pool. A caller opens a team with some vacancies, and idle helper threads fill them. */
#include "host/pool.h"

#include <time.h>

/* Waking a sleeping thread takes about this long, so spinning first at most doubles the cost. */
enum { SPIN_NS = 100000 };

struct gs_team {
    gs_worker worker;
    void *context;
    int64_t items;
    /* The fork count when the team opened. In a child forked since then, the helpers are gone. */
    int forks;
    _Atomic int64_t next_item;
    atomic_int helpers; /* The number of helpers that are at work now. */
    /* The pool's lock guards the remaining fields. */
    int members, next_member;
    gs_status status;
    gs_error error;
    gs_team *next;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t vacancy_opened, helper_left;
    gs_team *teams;
    int threads;
    atomic_int vacancies;
} pool;

static void reset_pool(void) {
    /* An adaptive mutex spins a little before it sleeps, which helps because all helpers arrive
     * at once. */
    pthread_mutexattr_t adaptive;
    pthread_mutexattr_init(&adaptive);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&adaptive, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(&pool.lock, &adaptive);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&pool.vacancy_opened, NULL);
    pthread_cond_init(&pool.helper_left, &monotonic);
    pool.teams = NULL;
    pool.threads = 0;
    pool.vacancies = 0;
}

/* A forked child has none of the pool's threads, so it starts again with an empty pool. */
__attribute__((constructor)) static void set_up_pool(void) {
    reset_pool();
    pthread_atfork(NULL, NULL, reset_pool);
}

/* Spins for at most SPIN_NS, until the value is nonzero or is zero, as `nonzero` asks. */
static void spin_until(atomic_int *value, bool nonzero) {
    const int64_t deadline = gs_now_ns() + SPIN_NS;
    while ((*value != 0) != nonzero && gs_now_ns() < deadline) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/* Runs the worker, and records the team's first failure. Returns with the pool's lock held. */
static void work_then_lock(gs_team *team, int member) {
    const gs_status status = team->worker(team->context, team, member);
    pthread_mutex_lock(&pool.lock);
    if (status != GS_OK && team->status == GS_OK) {
        team->status = status;
        team->error = *gs_last_error();
        team->next_item = team->items;
    }
}

/* The main loop of a helper thread. */
static void *help(void *unused) {
    for (;;) {
        spin_until(&pool.vacancies, true);
        pthread_mutex_lock(&pool.lock);
        while (!pool.vacancies)
            pthread_cond_wait(&pool.vacancy_opened, &pool.lock);
        gs_team *team = pool.teams;
        while (team->next_member == team->members)
            team = team->next;
        const int member = team->next_member++;
        pool.vacancies--;
        team->helpers++;
        pthread_mutex_unlock(&pool.lock);

        gs_work work;
        gs_work_begin(&work);
        work_then_lock(team, member);
        gs_work_end(&work);
        /* Once the count reaches 0, the caller may return and the team may no longer exist. */
        if (--team->helpers == 0)
            pthread_cond_broadcast(&pool.helper_left);
        pthread_mutex_unlock(&pool.lock);
    }
    return unused;
}

/* Offers the team's vacancies to the helpers, and starts more threads if too few exist. */
static void open_team(gs_team *team) {
    pthread_mutex_lock(&pool.lock);
    team->next = pool.teams;
    pool.teams = team;
    pool.vacancies += team->members - 1;
    int wanted = 0;
    for (const gs_team *open = pool.teams; open; open = open->next)
        wanted += open->members - 1;
    wanted = (int)gs_min(wanted, gs_max(team->members - 1, GS_MAX_SHARDS));
    for (pthread_t thread; pool.threads < wanted; pool.threads++) {
        if (pthread_create(&thread, NULL, help, NULL))
            break; /* The threads that already exist will do. */
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.vacancy_opened);
}

/* Withdraws the team's vacancies and waits for its helpers. It is called with the pool's lock
 * held, and releases it. */
static void close_team(gs_team *team, gs_monitor *monitor) {
    gs_team **link = &pool.teams;
    while (*link && *link != team)
        link = &(*link)->next;
    if (*link) {
        *link = team->next;
        pool.vacancies -= team->members - team->next_member;
    }
    pthread_mutex_unlock(&pool.lock);

    spin_until(&team->helpers, false);
    while (team->helpers && team->forks == gs_fork_count()) {
        const int64_t until = gs_now_ns() + GS_POLL_NS;
        const struct timespec deadline = {until / 1000000000, until % 1000000000};
        pthread_mutex_lock(&pool.lock);
        if (team->helpers)
            pthread_cond_timedwait(&pool.helper_left, &pool.lock, &deadline);
        pthread_mutex_unlock(&pool.lock);
        /* The helpers see a request to stop too, and must still be waited for. */
        if (gs_monitor_check(monitor) != GS_OK)
            continue;
    }
}

gs_status gs_pool_run(gs_worker worker, void *context, int64_t items, int members,
                      gs_monitor *monitor) {
    gs_team team = {.worker = worker,
                    .context = context,
                    .items = items,
                    .forks = gs_fork_count(),
                    .next_member = 1};
    team.members = (int)gs_min(members, items);
    if (team.members <= 1)
        return worker(context, &team, 0);
    open_team(&team);
    work_then_lock(&team, 0);
    close_team(&team, monitor);
    if (team.status != GS_OK)
        *gs_last_error() = team.error;
    return monitor->stopped ? GS_INTERRUPTED : team.status;
}

bool gs_team_claim(gs_team *team, int64_t *item) {
    *item = atomic_fetch_add_explicit(&team->next_item, 1, memory_order_relaxed);
    return *item < team->items;
}
