/* Opens the call of a user's fused function. */
#include "binding/proxy/call.h"

#include "binding/proxy/operation.h"
#include "binding/tracer/statement.h"
#include "binding/value.h"

enum { DEFAULT_MIN_SIZE = 1 << 16 };

int64_t gs_min_size = -1;

static bool names_device(PyObject *device) {
    return device && (!PyUnicode_Check(device) || PyUnicode_CompareWithASCIIString(device, "auto"));
}

int64_t gs_min_size_for(const gs_arguments *launch, bool is_forced) {
    if (is_forced ||
        (launch && (names_device(launch->value[GS_P_device]) || launch->value[GS_P_block] ||
                    launch->value[GS_P_grid] || launch->value[GS_P__explain])))
        return 0;
    return gs_min_size < 0 ? DEFAULT_MIN_SIZE : gs_min_size;
}

bool gs_call_open(gs_fused_call *call, const gs_fused *fused, const gs_arguments *launch,
                  bool is_forced) {
    PyObject *f = fused->function;
    *call = (gs_fused_call){
        .outer = gs_current_call,
        .outer_depth = gs_statement_depth,
        .package = fused->package,
        .min_size = gs_min_size_for(launch, is_forced),
        .weighs_costs = gs_min_size < 0,
        .computes_scalars = fused->computes_scalars && !launch->value[GS_P__explain],
    };
    gs_list_init(&call->bases);
    if (!(call->tracer = gs_tracer_open(launch)))
        return false;
    if (!(call->tracer->borrowed = PyList_New(0)) || !(call->arguments = PyList_New(0))) {
        Py_DECREF(call->tracer->capsule);
        return false;
    }
    call->globals = PyFunction_Check(f) ? Py_NewRef(PyFunction_GET_GLOBALS(f)) : NULL;
    gs_current_call = call;
    gs_statement_depth = 0;
    return true;
}

PyObject *gs_call_take_ndarray(gs_fused_call *call, PyObject *ndarray, bool is_shared) {
    if (!gs_deserves_proxy(call, ndarray))
        return Py_NewRef(ndarray);
    gs_proxy *p = gs_proxy_new(call, NULL, Py_NewRef(ndarray), NULL);
    if (!p)
        return NULL;
    p->is_argument = true;
    bool ok = PyList_Append(call->arguments, (PyObject *)p) == 0;
    if (call->tracer->trace.is_explained) {
        /* The engine gives it a private copy before anything is written, and NumPy gets that. */
        ok = ok && gs_proxy_adopt(p);
        Py_CLEAR(p->real);
    }
    p->is_shared = is_shared;
    if (!ok)
        Py_CLEAR(p);
    return (PyObject *)p;
}

PyObject *gs_call_take_array(gs_fused_call *call, PyObject *array) {
    PyObject *inside = gs_tracer_take_argument(call->tracer, array);
    PyObject *pair = inside ? PyTuple_Pack(2, inside, array) : NULL;
    if (!pair || (!call->arrays && !(call->arrays = PyList_New(0))) ||
        PyList_Append(call->arrays, pair) < 0)
        Py_CLEAR(inside);
    Py_XDECREF(pair);
    return inside;
}

void gs_call_count_references(gs_fused_call *call) {
    GS_FOR_EACH (gs_proxy, base, &call->bases, link)
        if (base->is_argument && base->real)
            gs_proxy_count_references(base);
}
