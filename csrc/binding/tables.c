/* The primitives that the package composes its functions of: lookups, scatter-adds and library ops.
 * It gives them operands of the dtypes and shapes that core/ asks for, and none that is empty. */
#include "binding/invoke.h"
#include "binding/value.h"
#include "cuda/cuda.h"

/* _lookup(table, offsets) */
static gs_node *build_lookup(gs_expression *e, const gs_arguments *arguments) {
    gs_node *table = gs_expression_node(e, arguments->value[GS_P_a]);
    gs_node *offsets = table ? gs_expression_node(e, arguments->value[GS_P_b]) : NULL;
    return offsets ? gs_graph_lookup(&e->graph, table, gs_graph_cast(&e->graph, offsets, GS_U64))
                   : NULL;
}

/* _reinterpret(x, dtype=one of the same size). The step that copies an unsigned integer will do. */
static gs_node *build_reinterpret(gs_expression *e, const gs_arguments *arguments) {
    gs_dtype to;
    gs_node *x = gs_expression_node(e, arguments->value[GS_P_a]);
    if (!x || !gs_parse_dtype(arguments->value[GS_P_dtype], &to))
        return NULL;
    const gs_dtype bits = GS_U8 + __builtin_ctz(gs_dtype_size(to));
    return gs_graph_apply(&e->graph, GS_STEP_CODE(gs_cast_op(bits), bits), to, &x, 1);
}

/* _tally(bins, amounts or None, _option=4 * the number of bins + a gs_scatter_add_kind) */
static gs_node *build_scatter_add(gs_expression *e, const gs_arguments *arguments) {
    PyObject *amounts = arguments->value[GS_P_b];
    const int64_t option = PyLong_AsLongLong(arguments->value[GS_P__option]);
    gs_node *bin =
        gs_graph_cast(&e->graph, gs_expression_node(e, arguments->value[GS_P_a]), GS_U32);
    gs_node *amount =
        bin && amounts ? gs_graph_cast(&e->graph, gs_expression_node(e, amounts), GS_U64) : bin;
    return gs_graph_scatter_add(&e->graph, option % 4, bin, amount, option / 4);
}

/* The functions that follow complete a library op on the nodes `x`, and give its result's shape.
 * They return its number of axes, or -1 with an exception. */

/* _put(positions, values, out, _option=..., _in_place=True) */
static int prepare_put(gs_library_op *r, PyObject *out, int64_t *shape) {
    gs_form form;
    if (!gs_value_form(out, &form))
        return -1;
    r->size = form.size;
    memcpy(shape, form.shape, form.ndim * sizeof *shape);
    return form.ndim;
}

/* _product(a, b[, out], _option=...), of three axes each */
static int prepare_product(gs_library_op *r, gs_node *const *x, int64_t *shape) {
    const int64_t *a = x[0]->shape, *b = x[1]->shape; /* NOLINT: a product has both */
    shape[0] = r->matrices = gs_max(a[0], b[0]);
    shape[1] = r->rows = a[r->options & GS_A_IS_TRANSPOSED ? 2 : 1];
    shape[2] = r->columns = b[r->options & GS_B_IS_TRANSPOSED ? 1 : 2];
    r->depth = a[r->options & GS_A_IS_TRANSPOSED ? 1 : 2];
    return 3;
}

/* _scan(values, axis=..., dtype=..., _option=...)
 * _ranks(keys, ranks, axis=...), whose result has the ranks' first axis in place of that one, first
 * _sort(keys, values or None, axis=0, _option=...), whatever their shape */
static int prepare_lines(gs_library_op *r, gs_node *const *x, PyObject *const *value,
                         int64_t *shape) {
    const int64_t axis = PyLong_AsLongLong(value[GS_P_axis]), ndim = x[0]->key.ndim;
    gs_dtype dtype = r->kind == GS_LIBRARY_OP_SORT && x[1] ? GS_U32 : r->source;
    if (value[GS_P_dtype] && !gs_parse_dtype(value[GS_P_dtype], &dtype))
        return -1;
    r->dtype = dtype;
    r->size = x[0]->size;
    r->lines = (gs_lines){1, x[0]->shape[axis], 1};
    for (int a = 0; a < ndim; a++)
        *(a < axis ? &r->lines.outer : &r->lines.inner) *= a == axis ? 1 : x[0]->shape[a];
    memcpy(shape, x[0]->shape, ndim * sizeof *shape);
    if (r->kind == GS_LIBRARY_OP_RANKS) {
        memmove(shape + 1, shape, axis * sizeof *shape);
        shape[0] = x[1]->shape[0]; /* NOLINT: it has both */
        r->size = shape[0] * r->lines.outer * r->lines.inner;
    }
    return (int)ndim;
}

/* Those, and _select(mask, values or None, _option=the number that are true) */
static gs_node *build_library_op(gs_expression *e, const gs_arguments *arguments) {
    PyObject *const *value = arguments->value;
    const int64_t option = value[GS_P__option] ? PyLong_AsLongLong(value[GS_P__option]) : 0;
    const bool selects = arguments->which == GS_LIBRARY_OP_SELECT;
    gs_library_op r = {arguments->which, selects ? 0 : option, GS_I64, .size = option};
    gs_node *x[2] = {NULL, NULL}, *tables[2] = {NULL, NULL};
    for (int i = 0; i < 2 && (!i || value[GS_P_b]); i++) {
        if (!(x[i] = gs_expression_node(e, value[GS_P_a + i])) ||
            !(tables[i] = gs_graph_tabulate(&e->graph, x[i])))
            return NULL;
        r.table_size[i] = x[i]->size;
        *(i ? &r.dtype : &r.source) = gs_node_dtype(x[i]);
    }
    int64_t shape[GS_MAX_DIMS] = {option};
    const int ndim = selects                           ? 1
                     : r.kind == GS_LIBRARY_OP_PUT     ? prepare_put(&r, value[GS_P_out], shape)
                     : r.kind == GS_LIBRARY_OP_PRODUCT ? prepare_product(&r, x, shape)
                                                       : prepare_lines(&r, x, value, shape);
    return ndim < 0 ? NULL : gs_graph_library_op(&e->graph, &r, tables, ndim, shape);
}

#define OPTIONS (GS_KEYWORD(_option) | GS_KEYWORD(_in_place) | GS_KEYWORD(axis) | GS_KEYWORD(dtype))
static const gs_signature signature = {1, 2, 3, {GS_P_a, GS_P_b, GS_P_out}, OPTIONS};

/* X(name, builder, its `which`) */
/* clang-format off */
#define PRIMITIVES(X) \
    X(lookup, build_lookup, 0) X(reinterpret, build_reinterpret, 0) X(scatter_add, build_scatter_add, 0) \
    X(select, build_library_op, GS_LIBRARY_OP_SELECT) X(put, build_library_op, GS_LIBRARY_OP_PUT) \
    X(product, build_library_op, GS_LIBRARY_OP_PRODUCT) X(scan, build_library_op, GS_LIBRARY_OP_SCAN) \
    X(ranks, build_library_op, GS_LIBRARY_OP_RANKS) X(sort, build_library_op, GS_LIBRARY_OP_SORT)
/* clang-format on */
#define DEFINE(name, builder, which) \
    GS_DEFINE_FUNCTION(call_##name, "copy", which, &signature, builder, NULL)
PRIMITIVES(DEFINE)

/* _load_cublas(path): whether it is loaded */
static PyObject *load_cublas(PyObject *module, PyObject *argument) {
    const char *path;
    if (!PyArg_Parse(argument, "s", &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_loaded = gs_cuda_load_blas(path);
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(is_loaded);
}

#define ROW(name, builder, which) GS_FUNCTION_ROW(call_##name, "_" #name, NULL),
PyMethodDef gs_table_functions[] = {
    PRIMITIVES(ROW){"_load_cublas", load_cublas, METH_O, NULL},
    {NULL},
};
