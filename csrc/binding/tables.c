/* The primitives that read whole arrays: lookups and routines. The package gives them operands of
 * the dtypes and shapes that core/routine.h asks for, and none that is empty. */
#include "binding/invoke.h"
#include "binding/value.h"
#include "cpu/routines.h"
#include "cuda/cuda.h"

#define NO_IMPORT_UFUNC
#include <numpy/ufuncobject.h>

/* _lookup(table, offsets) */
static gs_node *build_lookup(gs_expression *e, const gs_arguments *arguments) {
    gs_node *table = gs_expression_node(e, arguments->value[GS_P_a]);
    gs_node *offsets = table ? gs_expression_node(e, arguments->value[GS_P_b]) : NULL;
    return offsets ? gs_graph_lookup(&e->graph, table, gs_graph_cast(&e->graph, offsets, GS_U64))
                   : NULL;
}

/* _select(mask, values or None, _option=the number that are true)
 * _put(positions, values, out, _option=..., _in_place=True)
 * _product(a, b[, out], _option=...), of three axes each */
static gs_node *build_routine(gs_expression *e, const gs_arguments *arguments) {
    PyObject *const *value = arguments->value;
    const int64_t option = PyLong_AsLongLong(value[GS_P__option]);
    gs_routine r = {arguments->which, GS_I64, .size = option};
    gs_node *x[2] = {NULL, NULL}, *tables[2] = {NULL, NULL};
    for (int i = 0; i < 2 && value[GS_P_a + i]; i++) {
        if (!(x[i] = gs_expression_node(e, value[GS_P_a + i])) ||
            !(tables[i] = gs_graph_tabulate(&e->graph, x[i])))
            return NULL;
        r.table_size[i] = x[i]->size;
        r.dtype = i ? gs_node_dtype(x[i]) : r.dtype;
    }
    if (r.kind == GS_ROUTINE_SELECT)
        return gs_graph_routine(&e->graph, &r, tables, 1, &r.size);
    r.options = option;
    if (r.kind == GS_ROUTINE_PUT) {
        gs_form form;
        if (!gs_value_form(value[GS_P_out], &form))
            return NULL;
        r.size = form.size;
        return gs_graph_routine(&e->graph, &r, tables, form.ndim, form.shape);
    }
    const int64_t *a = x[0]->shape, *b = x[1]->shape; /* NOLINT: a product has both */
    r.matrices = gs_max(a[0], b[0]);
    r.rows = a[option & GS_A_IS_TRANSPOSED ? 2 : 1];
    r.depth = a[option & GS_A_IS_TRANSPOSED ? 1 : 2];
    r.columns = b[option & GS_B_IS_TRANSPOSED ? 1 : 2];
    return gs_graph_routine(&e->graph, &r, tables, 3, (int64_t[]){r.matrices, r.rows, r.columns});
}

static const gs_signature lookup = {2, 2, 2, {GS_P_a, GS_P_b}, 0};
static const gs_signature routine = {
    1, 2, 3, {GS_P_a, GS_P_b, GS_P_out}, GS_KEYWORD(_option) | GS_KEYWORD(_in_place)};
GS_DEFINE_FUNCTION(call_lookup, "copy", 0, &lookup, build_lookup, NULL)
GS_DEFINE_FUNCTION(call_select, "copy", GS_ROUTINE_SELECT, &routine, build_routine, NULL)
GS_DEFINE_FUNCTION(call_put, "copy", GS_ROUTINE_PUT, &routine, build_routine, NULL)
GS_DEFINE_FUNCTION(call_product, "copy", GS_ROUTINE_PRODUCT, &routine, build_routine, NULL)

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

bool gs_init_product_loops(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    PyUFuncObject *matmul = numpy ? (PyUFuncObject *)PyObject_GetAttrString(numpy, "matmul") : NULL;
    for (ptrdiff_t i = 0; matmul && i < matmul->ntypes; i++)
        for (gs_dtype dtype = GS_F16; dtype < GS_DTYPE_COUNT; dtype++)
            if (matmul->types[3 * i] == gs_descr(dtype)->type_num)
                gs_product_loops[dtype] = matmul->functions[i];
    Py_XDECREF(matmul);
    Py_XDECREF(numpy);
    return matmul;
}

PyMethodDef gs_table_functions[] = {
    GS_FUNCTION_ROW(call_lookup, "_lookup", NULL), GS_FUNCTION_ROW(call_select, "_select", NULL),
    GS_FUNCTION_ROW(call_put, "_put", NULL),       GS_FUNCTION_ROW(call_product, "_product", NULL),
    {"_load_cublas", load_cublas, METH_O, NULL},   {NULL},
};
