/* Decides whether NumPy or the engine does an operation that both can do.
 *
 * The engine gains on each byte of a large operation, and loses a fixed time on every operation.
 * Memory changes sides only when the time lost by staying has reached the cost of moving:
 *
 * - On the host, the gains that were passed up are the call's credit. The engine takes over when
 *   that covers the cost of starting it.
 * - With the engine, the losses on small operations are a base's debt, which large ones pay off. It
 *   is brought home when its debt covers the cost of that.
 *
 * So each move has been paid for by as much time lost. A program loses at most a factor of two by
 * not knowing its future, and cannot thrash. All times are estimates, so that the same call always
 * takes the same route. */
#include "binding/proxy/operation.h"
#include "binding/watch.h"

static const double GAIN_NS_PER_BYTE = 0.03;
static const double QUICK_NS = 3000, COMPOSED_NS = 100000; /* the engine's overhead */
/* An operation on a few elements usually needs an evaluation of its own as well. */
static const double CPU_EVALUATION_NS = 7000, GPU_EVALUATION_NS = 25000;
/* The first evaluation wakes threads and fills their caches. Later moves are cheaper. */
static const double START_NS = 600000, MOVE_NS = 30000;
/* Two threads gain at once on so many bytes. Each further one, up to eight, needs that much less.
 */
static const double TEAM_BYTES = 4 << 20;
static const double LARGE_SIZE = 900000; /* The engine gains on so many elements, of any dtype. */
static const double COPY_NS_PER_BYTE = 0.03, ROUND_TRIP_NS_PER_BYTE = 0.08;

/* NumPy's time for an operation, and how many times more a transform, a solver or a sort takes. */
static const double NUMPY_NS_PER_BYTE = 0.2, COSTLY_TIMES = 5;
/* Importing the package takes a tenth of a second, and starting a GPU a few tenths. A script waits
 * until NumPy would have spent about as long, which is a few times more than this estimate. */
static const double IMPORT_NS = 3e7, GPU_START_NS = 1e8;

static const gs_variable *variable_of(const gs_proxy *base) {
    return gs_is_value(base->value) ? ((gs_value *)base->value)->view->variable : NULL;
}

static bool is_on_gpu(const gs_variable *v) { return v && v->memory && !v->memory->is_host; }

/* Returns the cost of bringing a base home. For a pending value that includes a pass over its
 * inputs, which it might have shared with other values by waiting. */
static double price_ns(const gs_proxy *base) {
    const gs_variable *v = variable_of(base);
    if (!v)
        return base->stand_in_bytes * ROUND_TRIP_NS_PER_BYTE + MOVE_NS;
    const int64_t size = gs_max(v->whole.size, v->pending ? v->pending->largest_input : 0);
    const double bytes = (double)size * gs_dtype_size(v->whole.dtype);
    if (is_on_gpu(v))
        return MOVE_NS + bytes * ROUND_TRIP_NS_PER_BYTE;
    const bool is_at_home = !v->pending && (!v->home || v->memory == v->home);
    return MOVE_NS + (is_at_home ? 0 : bytes * COPY_NS_PER_BYTE);
}

/* Returns the base of a noted proxy if the engine has it, and it is the first proxy of that base.
 */
static gs_proxy *debtor(const gs_survey *s, int i) {
    gs_proxy *base = gs_proxy_base(s->noted[i]);
    for (int before = 0; before < i; before++)
        if (gs_proxy_base(s->noted[before]) == base)
            return NULL;
    return base->value && base->call == s->call ? base : NULL;
}

/* Adds a loss to the debts of the operands, or a gain if it is negative. Returns whether they can
 * all pay for coming home. */
static bool charge(const gs_survey *s, double loss_ns, bool needs_evaluation) {
    bool can_pay = true;
    for (int i = 0; i < gs_min(s->proxies, GS_NOTED_PROXIES); i++) {
        gs_proxy *base = debtor(s, i);
        if (!base)
            continue;
        if (needs_evaluation)
            base->debt_ns += is_on_gpu(variable_of(base)) ? GPU_EVALUATION_NS : CPU_EVALUATION_NS;
        base->debt_ns = fmax(0, base->debt_ns + loss_ns);
        can_pay &= base->debt_ns >= price_ns(base);
    }
    return can_pay;
}

/* Returns whether an operand has yet to be computed, so that the engine could do both in one
 * pass. */
static bool has_pending(const gs_survey *s) {
    for (int i = 0; i < gs_min(s->proxies, GS_NOTED_PROXIES); i++) {
        const gs_proxy *base = debtor(s, i);
        if (base && (!variable_of(base) || variable_of(base)->pending))
            return true;
    }
    return false;
}

/* Returns whether NumPy does this operation faster than the engine would on the CPU. Values that
 * are read from a store might not fit in memory, and so stay with the engine. */
static bool is_slower_on_cpu(const gs_survey *s, int threads_to_match) {
    enum { REPAID_BY_FUSING = 4 };
    return s->call->weighs_costs && gs_thread_count < threads_to_match && !s->has_stand_ins &&
           !s->call->tracer->trace.spill_bytes &&
           !(threads_to_match <= REPAID_BY_FUSING && has_pending(s));
}

/* Estimates how much sooner the engine is done than NumPy. On one core it gains only by saving
 * trips to memory, and so not while all is in the cache. */
static double gain_ns(const gs_survey *s, gs_operation_kind kind, double size, double bytes) {
    const double overhead_ns = kind >= GS_COMPOSED || s->has_stand_ins ? COMPOSED_NS : QUICK_NS;
    const bool gains = gs_thread_count > 1 || size >= LARGE_SIZE;
    return (gains ? bytes * GAIN_NS_PER_BYTE : 0) - overhead_ns;
}

static const char *weigh_view(const gs_survey *s) {
    if (!s->has_placeholders)
        return "view";
    return charge(s, s->has_stand_ins ? COMPOSED_NS : QUICK_NS, false) ? "small" : NULL;
}

const char *gs_weigh_operation(const gs_survey *s, gs_operation_kind kind, int threads_to_match) {
    gs_fused_call *call = s->call;
    if (!call->min_size)
        return NULL;
    if (kind == GS_VIEW)
        return weigh_view(s);
    const double size = gs_survey_size(s, kind), bytes = size * (double)gs_max(s->itemsize, 2);
    const double gain = gain_ns(s, kind, size, bytes);
    if (size < (double)call->min_size)
        return !s->has_placeholders || charge(s, fmax(-gain, 0), true) ? "small" : NULL;

    call->small_results = 0;
    const bool is_slower = is_slower_on_cpu(s, threads_to_match);
    if (is_slower && !call->has_gpu)
        return "slower";
    const double helpers = (double)gs_min(gs_thread_count - 1, 8);
    const bool is_large =
        !call->weighs_costs || size >= LARGE_SIZE || (gain > 0 && bytes * helpers >= TEAM_BYTES);
    if (gain <= 0 && !is_large)
        return !s->has_placeholders || charge(s, -gain, false) ? "small" : NULL;
    if (s->has_placeholders) {
        charge(s, -fmax(gain, QUICK_NS), false);
        return NULL;
    }
    call->credit_ns += fmax(gain, 0);
    return call->credit_ns >= START_NS || (is_large && !is_slower) ? NULL : "little";
}

void gs_note_work(const gs_survey *s, const gs_operation *op) {
    enum { MANY_THREADS = 1024 };
    const double size = gs_survey_size(s, op->kind);
    const bool is_costly = op->threads_to_match > MANY_THREADS && s->product <= size;
    if (op->kind != GS_LACKING && op->kind != GS_VIEW && size >= (double)s->call->min_size)
        s->call->numpy_ns +=
            size * s->itemsize * NUMPY_NS_PER_BYTE * (is_costly ? COSTLY_TIMES : 1);
}

bool gs_has_earned_package(const gs_fused_call *call) {
    return !call->weighs_costs || call->numpy_ns >= IMPORT_NS;
}

bool gs_has_earned_gpu(const gs_fused_call *call) {
    return !call->weighs_costs || call->numpy_ns >= GPU_START_NS;
}

void gs_note_homecoming(gs_fused_call *call) {
    call->credit_ns = fmin(call->credit_ns, START_NS - 2 * MOVE_NS);
}

void gs_inherit_debt(gs_proxy *base, const gs_survey *s) {
    for (int i = 0; i < gs_min(s->proxies, GS_NOTED_PROXIES); i++)
        base->debt_ns = fmax(base->debt_ns, gs_proxy_base(s->noted[i])->debt_ns);
}
