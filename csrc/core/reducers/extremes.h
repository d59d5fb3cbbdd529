/* The accumulators of min, max and their relatives. A template: see core/instantiate.h. */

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

GS_APPLY(GS_DEFINE_ACCUMULATOR, min, TAG, extreme, T, x, *acc = FN(minimum)(x, *acc),
         FN(key)(acc, true, GS_KEY_FIRST))
GS_APPLY(GS_DEFINE_ACCUMULATOR, max, TAG, extreme, T, x, *acc = FN(maximum)(x, *acc),
         FN(key)(acc, false, GS_KEY_FIRST))

#if KIND_FLOAT
GS_APPLY(GS_DEFINE_ACCUMULATOR, nanmin, TAG, extreme, T, x,
         *acc = (x < *acc) | FN(isnan)(*acc) ? x : *acc, FN(key)(acc, true, 0))
GS_APPLY(GS_DEFINE_ACCUMULATOR, nanmax, TAG, extreme, T, x,
         *acc = (x > *acc) | FN(isnan)(*acc) ? x : *acc, FN(key)(acc, false, 0))
#endif

typedef struct {
    T best;
    int32_t j;
} FN(leader);

/* The first NaN wins, and stays. */
GS_INLINE void FN(challenge)(FN(leader) * acc, T x, int32_t j, bool holds) {
    const bool stays = holds | FN(isnan)(acc->best);
    acc->best = stays ? acc->best : x;
    acc->j = stays ? acc->j : j;
}

GS_INLINE gs_ranked_state FN(rank)(FN(leader) acc, bool least, int64_t at, int64_t step) {
    const T best = acc.best == 0 ? (T)0 : acc.best; /* the two zeros tie */
    return GS_MAKE(gs_ranked_state, FN(key)(best, least, GS_KEY_FIRST), at + acc.j * step);
}

GS_APPLY(GS_DEFINE_ACCUMULATOR, argmin, TAG, ranked, FN(leader), GS_MAKE(FN(leader), x, j),
         FN(challenge)(acc, x, j, acc->best <= x), FN(rank)(acc, true, at, step))
GS_APPLY(GS_DEFINE_ACCUMULATOR, argmax, TAG, ranked, FN(leader), GS_MAKE(FN(leader), x, j),
         FN(challenge)(acc, x, j, acc->best >= x), FN(rank)(acc, false, at, step))

#endif
