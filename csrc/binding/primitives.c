/* The primitives from which the package builds its functions: lookups, scatter-adds and library
 * ops. The package must pass operands that are not empty, with the dtypes and shapes that core/
 * requires. */
#include "binding/invoke.h"
#include "binding/value.h"
#include "cuda/cuda.h"

/* lookup(table, offsets)
 * Returns the table's elements at those offsets. */
static gs_node *build_lookup(gs_expression *e, const gs_arguments *arguments) {
    gs_node *table = gs_expression_node(e, arguments->value[GS_P_a]);
    gs_node *offsets = table ? gs_expression_node(e, arguments->value[GS_P_b]) : NULL;
    return offsets ? gs_graph_lookup(&e->graph, table, gs_graph_cast(&e->graph, offsets, GS_U64))
                   : NULL;
}

/* reinterpret(x, *, dtype)
 * Returns the same bits as another dtype of the same size. It uses the step that copies an unsigned
 * integer. */
static gs_node *build_reinterpret(gs_expression *e, const gs_arguments *arguments) {
    gs_dtype to;
    gs_node *x = gs_expression_node(e, arguments->value[GS_P_a]);
    if (!x || !gs_parse_dtype(arguments->value[GS_P_dtype], &to))
        return NULL;
    const gs_dtype bits = GS_U8 + __builtin_ctz(gs_dtype_size(to));
    return gs_graph_apply(&e->graph, GS_STEP_CODE(gs_cast_op(bits), bits), to, &x, 1);
}

/* Returns the value of an integer or bool keyword, or 0 if it was left out. */
static int64_t option(const gs_arguments *arguments, gs_parameter parameter) {
    return arguments->value[parameter] ? PyLong_AsLongLong(arguments->value[parameter]) : 0;
}

/* search(table, x, *, kind)
 * Counts the elements of the sorted table that come before each element of x, which has the same
 * dtype. If `kind` is true, equal elements count too. */
static gs_node *build_search(gs_expression *e, const gs_arguments *arguments) {
    gs_node *table = gs_expression_node(e, arguments->value[GS_P_a]);
    gs_node *x = table ? gs_expression_node(e, arguments->value[GS_P_b]) : NULL;
    return x ? gs_graph_search(&e->graph, table, gs_graph_cast(&e->graph, x, gs_node_dtype(table)),
                               option(arguments, GS_P_kind))
             : NULL;
}

/* scatter_add(bins, amounts, *, kind, count)
 * Returns `count` bins. `amounts` may be None, and `kind` is a value of SCATTER_KINDS. */
static gs_node *build_scatter_add(gs_expression *e, const gs_arguments *arguments) {
    PyObject *amounts = arguments->value[GS_P_b];
    gs_node *bin =
        gs_graph_cast(&e->graph, gs_expression_node(e, arguments->value[GS_P_a]), GS_U32);
    gs_node *amount =
        bin && amounts ? gs_graph_cast(&e->graph, gs_expression_node(e, amounts), GS_U64) : bin;
    return gs_graph_scatter_add(&e->graph, option(arguments, GS_P_kind), bin, amount,
                                option(arguments, GS_P_count));
}

/* Each prepare_ function completes the description `r` of a library op on the nodes `x`, and fills
 * in the shape of its result. It returns the number of axes, or -1 with an exception set. */

/* put(positions, values, out, *, are_distinct, _in_place)
 * Writes the values to those positions of `out`. `_in_place` must be True. */
static int prepare_put(gs_library_op *r, PyObject *out, int64_t *shape) {
    gs_form form;
    if (!gs_value_form(out, &form))
        return -1;
    r->size = form.size;
    memcpy(shape, form.shape, form.ndim * sizeof *shape);
    return form.ndim;
}

/* product(a, b[, out], *, transposes_a, transposes_b)
 * Multiplies two stacks of matrices. Each operand has three axes. */
static int prepare_product(gs_library_op *r, gs_node *const *x, int64_t *shape) {
    const int64_t *a = x[0]->shape, *b = x[1]->shape; /* NOLINT: a product has both */
    shape[0] = r->matrices = gs_max(a[0], b[0]);
    shape[1] = r->rows = a[r->options & GS_A_IS_TRANSPOSED ? 2 : 1];
    shape[2] = r->columns = b[r->options & GS_B_IS_TRANSPOSED ? 1 : 2];
    r->depth = a[r->options & GS_A_IS_TRANSPOSED ? 1 : 2];
    return 3;
}

/* Returns the lines that the axes from `first` to `last` make. */
static gs_lines lines_of(const int64_t *shape, int64_t ndim, int64_t first, int64_t last) {
    gs_lines lines = {1, 1, 1};
    for (int a = 0; a < ndim; a++) {
        if (a < first)
            lines.outer *= shape[a];
        else if (a > last)
            lines.inner *= shape[a];
        else
            lines.length *= shape[a];
    }
    return lines;
}

/* scan(x, *, axis, dtype, kind)
 * `kind` is a value of SCAN_KINDS.
 *
 * ranks(keys, ranks, *, axis)
 * The result lacks `axis`, and starts with the first axis of `ranks` instead.
 *
 * sort(keys, values, *, axis, bits)
 * `axis` is 0, whatever the shape, and `values` may be None. `bits` is how many bits of a key
 * count. */
static int prepare_lines(gs_library_op *r, gs_node *const *x, PyObject *const *value,
                         int64_t *shape) {
    const int64_t axis = PyLong_AsLongLong(value[GS_P_axis]), ndim = x[0]->key.ndim;
    gs_dtype dtype = r->kind == GS_LIBRARY_OP_SORT && x[1] ? GS_U32 : r->source;
    if (value[GS_P_dtype] && !gs_parse_dtype(value[GS_P_dtype], &dtype))
        return -1;
    r->dtype = dtype;
    r->size = x[0]->size;
    r->lines = lines_of(x[0]->shape, ndim, axis, axis);
    memcpy(shape, x[0]->shape, ndim * sizeof *shape);
    if (r->kind == GS_LIBRARY_OP_RANKS) {
        memmove(shape + 1, shape, axis * sizeof *shape);
        shape[0] = x[1]->shape[0]; /* NOLINT: it has both */
        r->size = shape[0] * r->lines.outer * r->lines.inner;
    }
    return (int)ndim;
}

/* fourier(x, None, *, axis, axes, is_inverse, dtype, count)
 * Transforms so many `axes` from `axis` on. `count` is the length of the
 * last of those axes, on the side of the transform that is not half a spectrum. */
static int prepare_fourier(gs_library_op *r, const gs_node *x, const gs_arguments *arguments,
                           int64_t *shape) {
    const int64_t axes = r->options & GS_FOURIER_AXES, ndim = x->key.ndim;
    const int64_t first = option(arguments, GS_P_axis), last = first + axes - 1;
    gs_dtype dtype;
    if (!gs_parse_dtype(arguments->value[GS_P_dtype], &dtype))
        return -1;
    r->dtype = dtype;
    memcpy(shape, x->shape, ndim * sizeof *shape);
    shape[last] = option(arguments, GS_P_count);
    for (int i = 0; i < 3; i++)
        r->sides[2 - i] = i < axes ? shape[last - i] : 1;
    r->lines = lines_of(shape, ndim, first, last);
    if (!gs_is_complex(r->source))
        shape[last] = shape[last] / 2 + 1;
    r->size = x->size / x->shape[last] * shape[last];
    return (int)ndim;
}

/* solve(a, b)
 * pivots(a, None)
 * eigen(a, None)
 * Each operand has three axes, and `b` may be None. */
static int prepare_small_matrices(gs_library_op *r, gs_node *const *x, int64_t *shape) {
    r->dtype = r->source;
    shape[0] = r->matrices = x[0]->shape[0];
    shape[1] = r->rows = x[0]->shape[1];
    shape[2] = r->columns = x[1] ? x[1]->shape[2] : r->rows;
    if (r->kind == GS_LIBRARY_OP_EIGEN) {
        shape[0] *= r->rows * (r->rows + 1);
        return 1;
    }
    return r->kind == GS_LIBRARY_OP_PIVOTS ? 2 : 3;
}

static uint8_t options_of(const gs_arguments *arguments) {
    switch (arguments->which) {
    case GS_LIBRARY_OP_PUT: return option(arguments, GS_P_are_distinct) ? GS_POSITIONS_DIFFER : 0;
    case GS_LIBRARY_OP_PRODUCT:
        return (option(arguments, GS_P_transposes_a) ? GS_A_IS_TRANSPOSED : 0) |
               (option(arguments, GS_P_transposes_b) ? GS_B_IS_TRANSPOSED : 0);
    case GS_LIBRARY_OP_SCAN: return option(arguments, GS_P_kind);
    case GS_LIBRARY_OP_RANKS:
    case GS_LIBRARY_OP_SORT: return option(arguments, GS_P_bits);
    case GS_LIBRARY_OP_FOURIER:
        return option(arguments, GS_P_axes) |
               (option(arguments, GS_P_is_inverse) ? GS_FOURIER_IS_INVERSE : 0);
    default: return 0;
    }
}

/* select(mask, values, *, count)
 * `values` may be None, and `count` is the number of true elements in the mask.
 *
 * This also builds the other library ops above. */
static gs_node *build_library_op(gs_expression *e, const gs_arguments *arguments) {
    PyObject *const *value = arguments->value;
    const int64_t count = option(arguments, GS_P_count);
    gs_library_op r = {arguments->which, options_of(arguments), GS_I64, .size = count};
    gs_node *x[2] = {NULL, NULL}, *tables[2] = {NULL, NULL};
    for (int i = 0; i < 2 && (!i || value[GS_P_b]); i++) {
        if (!(x[i] = gs_expression_node(e, value[GS_P_a + i])) ||
            !(tables[i] = gs_graph_tabulate(&e->graph, x[i])))
            return NULL;
        r.table_size[i] = x[i]->size;
        if (i == 0)
            r.source = gs_node_dtype(x[i]);
        else
            r.dtype = gs_node_dtype(x[i]);
    }
    int64_t shape[GS_MAX_DIMS] = {count};
    int ndim;
    switch (arguments->which) {
    case GS_LIBRARY_OP_SELECT: ndim = 1; break;
    case GS_LIBRARY_OP_PUT: ndim = prepare_put(&r, value[GS_P_out], shape); break;
    case GS_LIBRARY_OP_PRODUCT: ndim = prepare_product(&r, x, shape); break;
    case GS_LIBRARY_OP_FOURIER: ndim = prepare_fourier(&r, x[0], arguments, shape); break;
    case GS_LIBRARY_OP_SOLVE:
    case GS_LIBRARY_OP_PIVOTS:
    case GS_LIBRARY_OP_EIGEN: ndim = prepare_small_matrices(&r, x, shape); break;
    default: ndim = prepare_lines(&r, x, value, shape); break;
    }
    return ndim < 0 ? NULL : gs_graph_library_op(&e->graph, &r, tables, ndim, shape);
}

#define OPTIONS                                                                           \
    (GS_KEYWORD(kind) | GS_KEYWORD(count) | GS_KEYWORD(bits) | GS_KEYWORD(are_distinct) | \
     GS_KEYWORD(transposes_a) | GS_KEYWORD(transposes_b) | GS_KEYWORD(_in_place) |        \
     GS_KEYWORD(axis) | GS_KEYWORD(axes) | GS_KEYWORD(is_inverse) | GS_KEYWORD(dtype))
static const gs_signature signature = {1, 2, 3, {GS_P_a, GS_P_b, GS_P_out}, OPTIONS};

/* Each entry is X(name, builder, the value of `arguments->which`). */
/* clang-format off */
#define PRIMITIVES(X) \
    X(lookup, build_lookup, 0) X(search, build_search, 0) X(reinterpret, build_reinterpret, 0) \
    X(scatter_add, build_scatter_add, 0) \
    X(select, build_library_op, GS_LIBRARY_OP_SELECT) X(put, build_library_op, GS_LIBRARY_OP_PUT) \
    X(product, build_library_op, GS_LIBRARY_OP_PRODUCT) X(scan, build_library_op, GS_LIBRARY_OP_SCAN) \
    X(ranks, build_library_op, GS_LIBRARY_OP_RANKS) X(sort, build_library_op, GS_LIBRARY_OP_SORT) \
    X(fourier, build_library_op, GS_LIBRARY_OP_FOURIER) X(solve, build_library_op, GS_LIBRARY_OP_SOLVE) \
    X(pivots, build_library_op, GS_LIBRARY_OP_PIVOTS) X(eigen, build_library_op, GS_LIBRARY_OP_EIGEN)
/* clang-format on */
#define DEFINE(name, builder, which) \
    GS_DEFINE_FUNCTION(call_##name, "copy", which, &signature, builder)
PRIMITIVES(DEFINE)

static PyObject *load_library(bool (*load)(const char *path), PyObject *argument) {
    const char *path;
    if (!PyArg_Parse(argument, "s", &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_loaded = load(path);
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(is_loaded);
}

/* load_cublas(path)
 * load_cufft(path)
 * These try to load the library, and return whether it is loaded. */
static PyObject *load_cublas(PyObject *module, PyObject *path) {
    return load_library(gs_cuda_load_blas, path);
}
static PyObject *load_cufft(PyObject *module, PyObject *path) {
    return load_library(gs_cuda_load_fft, path);
}

#define ROW(name, builder, which) GS_FUNCTION_ROW(call_##name, #name),
PyMethodDef gs_primitive_functions[] = {
    PRIMITIVES(ROW){"load_cublas", load_cublas, METH_O, NULL},
    {"load_cufft", load_cufft, METH_O, NULL},
    {NULL},
};
