/* The runs of min, max and their relatives. A template: see core/instantiate.h. */

#if !KIND_COMPLEX

/* The key of `x` when looking for the least or the greatest; `nan` stands in for NaN. */
GS_INLINE uint64_t FN(key)(T x, bool least, uint64_t nan) {
#if KIND_FLOAT
    const uint64_t key = gs_real_key((double)x);
#elif KIND_SIGNED
    const uint64_t key = (uint64_t)(int64_t)x ^ GS_KEY_SIGN;
#else
    const uint64_t key = x;
#endif
    return FN(isnan)(x) ? nan : least ? ~key : key;
}

GS_APPLY(GS_DEFINE_RUN, min, TAG, extreme, T, x, *run = FN(minimum)(x, *run),
         FN(key)(run, true, GS_KEY_FIRST))
GS_APPLY(GS_DEFINE_RUN, max, TAG, extreme, T, x, *run = FN(maximum)(x, *run),
         FN(key)(run, false, GS_KEY_FIRST))

#if KIND_FLOAT
GS_APPLY(GS_DEFINE_RUN, nanmin, TAG, extreme, T, x, *run = (x < *run) | FN(isnan)(*run) ? x : *run,
         FN(key)(run, true, 0))
GS_APPLY(GS_DEFINE_RUN, nanmax, TAG, extreme, T, x, *run = (x > *run) | FN(isnan)(*run) ? x : *run,
         FN(key)(run, false, 0))
#endif

typedef struct {
    T best;
    int32_t j;
} FN(leader);

GS_INLINE FN(leader) FN(lead)(T x, int32_t j) {
    const FN(leader) run = {x, j};
    return run;
}

/* The first NaN wins, and stays. */
GS_INLINE void FN(challenge)(FN(leader) * run, T x, int32_t j, bool holds) {
    const bool stays = holds | FN(isnan)(run->best);
    run->best = stays ? run->best : x;
    run->j = stays ? run->j : j;
}

GS_INLINE gs_ranked_state FN(rank)(FN(leader) run, bool least, int64_t at, int64_t step) {
    const T best = run.best == 0 ? (T)0 : run.best; /* the two zeros tie */
    const gs_ranked_state state = {FN(key)(best, least, GS_KEY_FIRST), at + run.j * step};
    return state;
}

GS_APPLY(GS_DEFINE_RUN, argmin, TAG, ranked, FN(leader), FN(lead)(x, j),
         FN(challenge)(run, x, j, run->best <= x), FN(rank)(run, true, at, step))
GS_APPLY(GS_DEFINE_RUN, argmax, TAG, ranked, FN(leader), FN(lead)(x, j),
         FN(challenge)(run, x, j, run->best >= x), FN(rank)(run, false, at, step))

#endif
