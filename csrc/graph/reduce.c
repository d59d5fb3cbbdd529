/* Builds each of NumPy's reductions: it chooses the dtype to accumulate in, and the reducer and
 * steps that give NumPy's result. */
#include "graph/reduce.h"

#include "cpu/cpu.h"
#include "graph/unroll.h"

/* The reduction that is being built. */
typedef struct {
    gs_graph *graph;
    gs_reduce_options options;
    int ndim;
    int64_t shape[GS_MAX_DIMS]; /* The shape of the result. */
    int64_t count;              /* The number of elements that go into each output element. */
} reduction_builder;

static void begin(reduction_builder *r, gs_graph *graph, gs_reduce_options options, int ndim,
                  const int64_t *shape) {
    r->graph = graph;
    r->options = options;
    r->ndim = gs_reduced_shape(r->shape, ndim, shape, options.axes, options.keepdims);
    r->count = 1;
    for (int a = 0; a < ndim; a++)
        r->count *= gs_has_bit(options.axes, a) ? shape[a] : 1;
}

/* Adds the reducer `name` at the dtype of `a`. `empty` is the result if there are no elements. */
static gs_node *apply_reducer(const reduction_builder *r, gs_reducer_name name, gs_reducer settings,
                              gs_node *a, gs_node *b, double empty) {
    if (!a || !b)
        return NULL;
    if (!r->count) {
        const gs_node *value = gs_graph_number(r->graph, settings.result, empty);
        return value ? gs_graph_constant(r->graph, settings.result, value->key.value, r->ndim,
                                         r->shape)
                     : NULL;
    }
    settings.kind = gs_reducer_find(name, gs_node_dtype(a));
    if (settings.kind == GS_REDUCER_KINDS)
        settings.kind = gs_reducer_find(name, gs_dtype_unsigned(gs_node_dtype(a)));
    return gs_graph_apply_reducer(r->graph, settings, a, b, r->options.axes, r->options.keepdims);
}

static gs_node *reduce_as(const reduction_builder *r, gs_reducer_name name, gs_reducer settings,
                          gs_node *x, gs_dtype dtype, double empty) {
    x = gs_graph_cast(r->graph, x, dtype);
    return apply_reducer(r, name, settings, x, x, empty);
}

/* Returns whether the inexact dtype `to` can hold every value of `from`. */
static bool is_held_by(gs_dtype from, gs_dtype to) {
    if (gs_is_complex(from) != gs_is_complex(to))
        return false;
    if (gs_is_inexact(from))
        return gs_dtype_size(from) <= gs_dtype_size(to);
    return from == GS_BOOL || gs_dtype_size(from) < gs_dtype_size(to);
}

/* Returns float32 if that holds every value of `dtype`, and otherwise float64. */
static gs_dtype float_for(gs_dtype dtype) { return is_held_by(dtype, GS_F32) ? GS_F32 : GS_F64; }

/* Casts `x` to the inexact `dtype`, unless that would change no value. A reducer can then read
 * `x` as it is. */
static gs_node *with_values_of(const reduction_builder *r, gs_node *x, gs_dtype dtype) {
    return !x || is_held_by(gs_node_dtype(x), dtype) ? x : gs_graph_cast(r->graph, x, dtype);
}

static gs_node *part(const reduction_builder *r, gs_node *z, bool imaginary) {
    return gs_graph_unary(r->graph, imaginary ? GS_OP_imag : GS_OP_real, z);
}

static gs_node *join(const reduction_builder *r, gs_dtype dtype, gs_node *re, gs_node *im) {
    return gs_graph_step(r->graph, GS_OP_complex, dtype, re, im, NULL);
}

/* Returns `x`, but with `value` wherever `tested` is NaN. */
static gs_node *replace_nan(const reduction_builder *r, gs_node *tested, gs_node *x, double value) {
    if (!x || !gs_is_inexact(gs_node_dtype(x)))
        return x;
    return gs_graph_where(r->graph, gs_graph_unary(r->graph, GS_OP_isnan, tested),
                          gs_graph_number(r->graph, gs_node_dtype(x), value), x);
}

/* Returns the real or imaginary part of `z`, but with NaN wherever either part is NaN. */
static gs_node *part_or_nan(const reduction_builder *r, gs_node *z, bool imaginary) {
    return replace_nan(r, z, part(r, z, imaginary), NAN);
}

static bool is_wide_integer(const gs_node *x) {
    return gs_dtype_unsigned(gs_node_dtype(x)) == GS_U64;
}

/* float64 cannot hold every 64-bit integer, but it holds the upper 53 bits and the lower 11 bits
 * separately. This puts those two terms side by side along a new `axis` of a domain of `ndim`
 * axes, which the sum then reduces as well. */
static gs_node *in_two_terms(gs_graph *graph, gs_node *x, int axis, int ndim) {
    static const uint64_t masks[2] = {~(uint64_t)0x7ff, 0x7ff};
    int64_t shape[GS_MAX_DIMS];
    for (int a = 0; a < ndim; a++)
        shape[a] = a == axis ? 2 : 1;
    gs_array *array;
    const gs_status status =
        gs_array_borrow(&array, &gs_cpu, (char *)masks, gs_node_dtype(x), ndim, shape, NULL);
    if (status != GS_OK)
        return gs_graph_fail(graph, status);
    array->is_host = true;
    gs_node *terms = gs_graph_binary(graph, GS_OP_bitwise_and, x, gs_graph_leaf(graph, array));
    gs_array_release(array);
    return terms;
}

static gs_node *sum_exactly(const reduction_builder *r, gs_node *x, gs_dtype dtype) {
    if (!x)
        return NULL;
    const gs_dtype from = gs_node_dtype(x), real = gs_dtype_part(dtype);
    if (gs_is_complex(dtype))
        return join(r, dtype, sum_exactly(r, x, real),
                    gs_is_complex(from) ? sum_exactly(r, part(r, x, true), real)
                                        : gs_graph_number(r->graph, real, 0));
    return reduce_as(r, GS_REDUCER_exact_sum, (gs_reducer){.result = dtype}, x,
                     float_for(gs_dtype_part(from)), 0);
}

static gs_node *any_or_all(const reduction_builder *r, gs_node *x, bool all) {
    if (gs_is_worth_unrolling(x, r->options.axes, GS_BOOL))
        return gs_graph_unroll(r->graph, all ? GS_OP_minimum : GS_OP_maximum, GS_BOOL, x,
                               r->options.axes, r->options.keepdims);
    return reduce_as(r, all ? GS_REDUCER_min : GS_REDUCER_max,
                     (gs_reducer){.result = GS_BOOL, .least = all}, x, GS_BOOL, all);
}

static bool is_never_negative(const gs_node *x) {
    const gs_op op = x->key.code / GS_DTYPE_COUNT;
    return op == GS_OP_square || op == GS_OP_abs ||
           (op == GS_OP_multiply && x->key.input[0] == x->key.input[1]);
}

/* Sums by unrolling. Terms that are never negative cannot cancel, so they need no float64, which
 * on a GPU would cost more than all the rest. */
static gs_node *sum_unrolled(const reduction_builder *r, gs_node *x, gs_dtype dtype,
                             double divisor) {
    gs_graph *graph = r->graph;
    const bool is_plain =
        dtype == GS_F32 && gs_node_dtype(x) == GS_F32 && divisor == 1 && is_never_negative(x);
    const gs_dtype wide = gs_is_inexact(dtype) && !is_plain ? GS_F64 : dtype;
    gs_node *total =
        gs_graph_unroll(graph, GS_OP_add, wide, x, r->options.axes, r->options.keepdims);
    /* NumPy's sum starts from zero, so it is never -0. */
    if (wide == GS_F64 && !is_never_negative(x))
        total = gs_graph_binary(graph, GS_OP_add, total, gs_graph_number(graph, wide, 0));
    if (divisor != 1)
        total = gs_graph_binary(graph, GS_OP_divide, total, gs_graph_number(graph, wide, divisor));
    return gs_graph_cast(graph, total, dtype);
}

/* Sums `x` and divides by `divisor`. Any cast that would change the values of `x` is already
 * done. */
static gs_node *sum_values(const reduction_builder *r, gs_node *x, gs_dtype dtype, double divisor) {
    if (!x)
        return NULL;
    if (!gs_is_complex(dtype) && gs_is_worth_unrolling(x, r->options.axes, dtype))
        return sum_unrolled(r, x, dtype, divisor);
    gs_dtype from = gs_node_dtype(x);
    if (gs_is_inexact(dtype) && !gs_is_inexact(from) && gs_dtype_size(from) > 2)
        from = GS_F64; /* A sum of such wide integers might wrap. */
    else if (dtype == GS_F64 && gs_is_inexact(from))
        from = GS_F64; /* Only the float64 reducer keeps an error term. */
    else if (dtype == GS_C128)
        from = GS_C128;
    gs_node *sum = reduce_as(r, GS_REDUCER_sum, (gs_reducer){.result = dtype, .divisor = divisor},
                             x, from, 0 / divisor);
    if (sum && divisor == 0 && gs_is_complex(dtype))
        /* Squaring puts NaN in both parts. */
        return gs_graph_binary(r->graph, GS_OP_multiply, sum, sum);
    return sum;
}

static gs_node *sum(const reduction_builder *r, gs_node *x, gs_dtype dtype, double divisor) {
    if (!x)
        return NULL;
    if (dtype == GS_BOOL)
        return any_or_all(r, x, false);
    /* Wrapping once at the end gives the same bits as wrapping after each addition. */
    if (gs_is_integer(dtype))
        return sum_values(
            r, gs_is_inexact(gs_node_dtype(x)) ? gs_graph_cast(r->graph, x, dtype) : x, dtype, 1);
    if (r->options.exact)
        return sum_exactly(r, x, dtype);
    return sum_values(r, with_values_of(r, x, dtype), dtype, divisor);
}

static gs_node *product(const reduction_builder *r, gs_node *x, gs_dtype dtype) {
    if (dtype == GS_BOOL)
        return any_or_all(r, x, true);
    if (gs_is_inexact(dtype))
        x = with_values_of(r, x, dtype);
    else if (gs_is_inexact(gs_node_dtype(x)))
        x = gs_graph_cast(r->graph, x, dtype);
    gs_dtype wide = GS_U64;
    if (gs_is_complex(dtype))
        wide = GS_C128;
    else if (gs_is_inexact(dtype) && x)
        wide = float_for(gs_node_dtype(x));
    return reduce_as(r, GS_REDUCER_prod, (gs_reducer){.result = dtype}, x, wide, 1);
}

static gs_node *mean(const reduction_builder *r, gs_node *x, gs_dtype dtype) {
    if (gs_is_inexact(dtype))
        return sum(r, x, dtype, (double)r->count);
    gs_graph *graph = r->graph;
    gs_node *total = gs_graph_cast(graph, sum(r, x, dtype, 1), GS_F64);
    gs_node *count = gs_graph_number(graph, GS_F64, (double)r->count);
    return gs_graph_cast(graph, gs_graph_binary(graph, GS_OP_divide, total, count), dtype);
}

static gs_node *nanmean(const reduction_builder *r, gs_node *x, gs_dtype dtype) {
    x = with_values_of(r, x, dtype);
    if (!x)
        return NULL;
    const gs_dtype real = gs_dtype_part(dtype);
    if (gs_is_complex(dtype))
        return join(r, dtype, nanmean(r, part_or_nan(r, x, false), real),
                    nanmean(r, part_or_nan(r, x, true), real));
    return reduce_as(r, GS_REDUCER_nanmean, (gs_reducer){.result = dtype}, x, float_for(dtype),
                     NAN);
}

/* Builds a variance, or with `root` a standard deviation. A complex variance is the sum of the
 * variances of the two parts. */
static gs_node *variance(const reduction_builder *r, gs_node *x, gs_dtype dtype, bool root,
                         bool skips_nan) {
    if (!x)
        return NULL;
    gs_graph *graph = r->graph;
    const gs_dtype from = gs_node_dtype(x), wanted = gs_dtype_part(r->options.dtype);
    if (gs_is_complex(from)) {
        gs_node *parts[2];
        for (int i = 0; i < 2; i++)
            parts[i] = variance(r, skips_nan ? part_or_nan(r, x, i) : part(r, x, i), GS_F64, false,
                                skips_nan);
        gs_node *total = gs_graph_binary(graph, GS_OP_add, parts[0], parts[1]);
        return gs_graph_cast(graph, root ? gs_graph_unary(graph, GS_OP_sqrt, total) : total, dtype);
    }
    const bool is_float = gs_is_inexact(dtype) && !gs_is_complex(dtype);
    const gs_reducer settings = {.result = is_float ? dtype : GS_F64,
                                 .root = root,
                                 .skips_nan = skips_nan,
                                 .divisor = r->options.ddof};
    gs_dtype taken = GS_F64;
    if (from == GS_U8 || from == GS_BOOL)
        taken = GS_U8;
    else if (wanted == GS_F16 || wanted == GS_F32)
        taken = float_for(from);
    if (taken == GS_F32 && !skips_nan && gs_is_worth_unrolling_variance(x, r->options.axes)) {
        gs_node *v = gs_graph_unroll_variance(graph, x, r->options.axes, r->options.keepdims,
                                              r->options.ddof);
        return gs_graph_cast(graph, root ? gs_graph_unary(graph, GS_OP_sqrt, v) : v, dtype);
    }
    return gs_graph_cast(
        graph,
        reduce_as(r, skips_nan ? GS_REDUCER_nanvar : GS_REDUCER_var, settings, x, taken, NAN),
        dtype);
}

/* Builds a minimum or maximum of real numbers, or the index of one. */
static gs_node *real_extreme(const reduction_builder *r, gs_node *x, gs_reducer_name name,
                             bool least) {
    const bool is_ranked = name == GS_REDUCER_argmin || name == GS_REDUCER_argmax;
    const char *what = least ? "min" : "max";
    if (!x)
        return NULL;
    /* The messages are NumPy's own, because Dask recognises them. */
    if (!r->count) {
        gs_set_message(is_ranked
                           ? "attempt to get arg%s of an empty sequence"
                           : "zero-size array to reduction operation %simum which has no identity",
                       what);
        return gs_graph_fail(r->graph, GS_BAD_VALUE);
    }
    if ((name == GS_REDUCER_min || name == GS_REDUCER_max) &&
        gs_is_worth_unrolling(x, r->options.axes, gs_node_dtype(x)))
        return gs_graph_unroll(r->graph, least ? GS_OP_minimum : GS_OP_maximum, gs_node_dtype(x), x,
                               r->options.axes, r->options.keepdims);
    return apply_reducer(
        r, name, (gs_reducer){.result = is_ranked ? GS_I64 : gs_node_dtype(x), .least = least}, x,
        x, 0);
}

/* Complex numbers are ordered by their real parts, and those that tie by their imaginary parts. So
 * a first pass finds the extreme real part, and a second looks among the elements that have it. */
static gs_node *complex_extreme(const reduction_builder *r, gs_node *z, gs_reducer_name name,
                                bool least) {
    gs_graph *graph = r->graph;
    gs_node *re = part_or_nan(r, z, false), *im = part(r, z, true);
    if (!r->count || !re || !im)
        return real_extreme(r, re, name, least);
    const bool is_ranked = name == GS_REDUCER_argmin || name == GS_REDUCER_argmax;
    const gs_reducer_name of_part = !is_ranked ? name : least ? GS_REDUCER_min : GS_REDUCER_max;
    gs_reduce_options options = r->options;
    options.keepdims = true;
    reduction_builder kept;
    begin(&kept, graph, options, z->key.ndim, z->shape);

    gs_node *ties =
        gs_graph_binary(graph, GS_OP_equal, re, real_extreme(&kept, re, of_part, least));
    gs_node *worst = gs_graph_number(graph, gs_node_dtype(im), least ? INFINITY : -INFINITY);
    gs_node *rivals = replace_nan(r, z, gs_graph_where(graph, ties, im, worst), NAN);
    if (!is_ranked)
        return join(r, gs_node_dtype(z), real_extreme(r, re, name, least),
                    real_extreme(r, rivals, name, least));
    gs_node *best = real_extreme(&kept, rivals, of_part, least);
    gs_node *wins = gs_graph_binary(graph, GS_OP_bitwise_and, ties,
                                    gs_graph_binary(graph, GS_OP_equal, im, best));
    wins = gs_graph_binary(graph, GS_OP_bitwise_or, wins, gs_graph_unary(graph, GS_OP_isnan, z));
    return real_extreme(r, wins, GS_REDUCER_argmax, false);
}

static gs_node *extreme(const reduction_builder *r, gs_node *x, gs_reducer_name name, bool least) {
    return gs_is_complex(gs_node_dtype(x)) ? complex_extreme(r, x, name, least)
                                           : real_extreme(r, x, name, least);
}

gs_dtype gs_reduction_dtype(gs_reduction reduction, gs_dtype input) {
    switch (reduction) {
    case GS_REDUCE_sum:
    case GS_REDUCE_nansum:
    case GS_REDUCE_prod:
        if (gs_is_inexact(input))
            return input;
        return input == GS_BOOL || gs_is_signed(input) ? GS_I64 : GS_U64;
    case GS_REDUCE_mean:
    case GS_REDUCE_nanmean: return gs_is_inexact(input) ? input : GS_F64;
    case GS_REDUCE_var:
    case GS_REDUCE_std:
    case GS_REDUCE_nanvar:
    case GS_REDUCE_nanstd: return gs_is_inexact(input) ? gs_dtype_part(input) : GS_F64;
    case GS_REDUCE_argmin:
    case GS_REDUCE_argmax: return GS_I64;
    case GS_REDUCE_any:
    case GS_REDUCE_all: return GS_BOOL;
    default: return input;
    }
}

/* Returns whether the sum is exact, with a single rounding to a float at the end. */
static bool rounds_once(gs_reduce_options options) {
    return options.exact && gs_is_inexact(options.dtype);
}

/* Builds the exact sum of `a`, or of its products with `b`, when either has 64-bit integers. */
static gs_node *sum_wide_integers(gs_graph *graph, gs_node *a, gs_node *b,
                                  gs_reduce_options options) {
    enum { ADDED = 2 }; /* The number of leading axes that are added, one for each operand. */
    const int ndim = (int)gs_max(a->key.ndim, b ? b->key.ndim : 0) + ADDED;
    if (ndim > GS_MAX_DIMS)
        return gs_graph_fail(graph, GS_FAIL(GS_BAD_VALUE,
                                            "an exact sum of 64-bit integers takes at most %d axes",
                                            GS_MAX_DIMS - ADDED));
    options.axes = options.axes << ADDED | gs_all_axes(ADDED);
    gs_node *x[2] = {a, b};
    for (int i = 0; i < 2; i++) {
        if (!x[i] || !is_wide_integer(x[i]))
            continue;
        x[i] = gs_graph_cast(graph, in_two_terms(graph, x[i], i, ndim), GS_F64);
        if (!x[i])
            return NULL;
    }
    gs_node *total = b ? gs_graph_dot(graph, x[0], x[1], options)
                       : gs_graph_reduce(graph, GS_REDUCE_sum, x[0], options);
    return options.keepdims ? gs_graph_squeeze_to(graph, total, ndim - ADDED) : total;
}

gs_node *gs_graph_reduce(gs_graph *graph, gs_reduction reduction, gs_node *x,
                         gs_reduce_options options) {
    if (!x)
        return NULL;
    if (rounds_once(options) && is_wide_integer(x))
        return sum_wide_integers(graph, x, NULL, options);
    reduction_builder r;
    begin(&r, graph, options, x->key.ndim, x->shape);
    const gs_dtype dtype = options.dtype;
    const bool has_nan = gs_is_inexact(gs_node_dtype(x));
    switch (reduction) {
    case GS_REDUCE_sum: return sum(&r, x, dtype, 1);
    case GS_REDUCE_nansum: return sum(&r, replace_nan(&r, x, x, 0), dtype, 1);
    case GS_REDUCE_prod: return product(&r, x, dtype);
    case GS_REDUCE_mean: return mean(&r, x, dtype);
    case GS_REDUCE_nanmean:
        return has_nan && gs_is_inexact(dtype) ? nanmean(&r, x, dtype) : mean(&r, x, dtype);
    case GS_REDUCE_var: return variance(&r, x, dtype, false, false);
    case GS_REDUCE_std: return variance(&r, x, dtype, true, false);
    case GS_REDUCE_nanvar: return variance(&r, x, dtype, false, has_nan);
    case GS_REDUCE_nanstd: return variance(&r, x, dtype, true, has_nan);
    case GS_REDUCE_min: return extreme(&r, x, GS_REDUCER_min, true);
    case GS_REDUCE_max: return extreme(&r, x, GS_REDUCER_max, false);
    case GS_REDUCE_nanmin:
        return extreme(&r, x, has_nan ? GS_REDUCER_nanmin : GS_REDUCER_min, true);
    case GS_REDUCE_nanmax:
        return extreme(&r, x, has_nan ? GS_REDUCER_nanmax : GS_REDUCER_max, false);
    case GS_REDUCE_argmin: return extreme(&r, x, GS_REDUCER_argmin, true);
    case GS_REDUCE_argmax: return extreme(&r, x, GS_REDUCER_argmax, false);
    case GS_REDUCE__any_bits:
    case GS_REDUCE__odd_bits:
        return reduce_as(
            &r, GS_REDUCER_bits,
            (gs_reducer){.result = dtype, .is_parity = reduction == GS_REDUCE__odd_bits}, x, GS_U64,
            0);
    default: return any_or_all(&r, x, reduction == GS_REDUCE_all);
    }
}

/* Multiplies in a dtype where the products overflow no sooner than in float64. Products of
 * float16 and of float32 are exact in it. */
static gs_node *wide_products(gs_graph *graph, gs_node *a, gs_node *b) {
    const gs_dtype dtype = gs_node_dtype(a);
    gs_dtype wide = dtype;
    if (dtype == GS_F16)
        wide = GS_F32;
    else if (dtype == GS_C64)
        wide = GS_C128;
    return gs_graph_binary(graph, dtype == GS_F32 ? GS_OP_widening_multiply : GS_OP_multiply,
                           gs_graph_cast(graph, a, wide), gs_graph_cast(graph, b, wide));
}

/* Returns a dtype that the exact reducers take, and that holds every value of both dtypes. */
static gs_dtype holder_of(gs_dtype a, gs_dtype b) {
    if (gs_is_complex(a) || gs_is_complex(b))
        return GS_C128;
    return float_for(a) == GS_F32 ? float_for(b) : GS_F64;
}

/* Builds an exact dot product. The complex reducer sums a.re * b.re + a.im * b.im. That gives
 * the real part of a * b if `b` is conjugated, and the imaginary part if the parts of `b` are
 * swapped. */
static gs_node *dot_exactly(const reduction_builder *r, gs_node *a, gs_node *b, gs_dtype dtype) {
    const gs_reducer settings = {.result = gs_dtype_part(dtype)};
    if (!gs_is_complex(gs_node_dtype(a)))
        return gs_graph_cast(r->graph, apply_reducer(r, GS_REDUCER_exact_dot, settings, a, b, 0),
                             dtype);
    gs_node *conjugate = gs_graph_unary(r->graph, GS_OP_conj, b);
    gs_node *swapped = join(r, GS_C128, part(r, b, true), part(r, b, false));
    return join(r, dtype, apply_reducer(r, GS_REDUCER_exact_dot, settings, a, conjugate, 0),
                apply_reducer(r, GS_REDUCER_exact_dot, settings, a, swapped, 0));
}

gs_node *gs_graph_dot(gs_graph *graph, gs_node *a, gs_node *b, gs_reduce_options options) {
    if (a && b && rounds_once(options)) {
        if (is_wide_integer(a) || is_wide_integer(b))
            return sum_wide_integers(graph, a, b, options);
        const gs_dtype common = holder_of(gs_node_dtype(a), gs_node_dtype(b));
        a = gs_graph_cast(graph, a, common);
        b = gs_graph_cast(graph, b, common);
    }
    gs_node *products = a && b ? wide_products(graph, a, b) : NULL;
    if (!products)
        return NULL;
    reduction_builder r;
    begin(&r, graph, options, products->key.ndim, products->shape);
    const gs_dtype from = gs_node_dtype(a), dtype = options.dtype;
    if (!gs_is_inexact(from))
        return gs_graph_cast(graph, sum(&r, products, from, 1), dtype);
    if (!options.exact && from == GS_F32 && dtype == GS_F32)
        return apply_reducer(&r, GS_REDUCER_dot, (gs_reducer){.result = dtype, .divisor = 1}, a, b,
                             0);
    if (!options.exact)
        return sum_values(&r, products, dtype, 1);
    return from == GS_F64 || gs_is_complex(from) ? dot_exactly(&r, a, b, dtype)
                                                 : sum_exactly(&r, products, dtype);
}
