/* Evaluates an expression for Python: settles where it runs, makes the results, drops the GIL, and
 * has the request carried out or explained. */
#include "binding/invoke.h"

#include "binding/report.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "cpu/cpu.h"
#include "execute/execute.h"

typedef struct {
    gs_expression *expression;
    const gs_arguments *arguments;
    gs_request request;
    gs_devices demanded;
    gs_device *home[1 + GS_MAX_GPUS]; /* the distinct devices of the call's Arrays */
    int homes;
    gs_watch watch;
    gs_report *report; /* NULL unless the call is only explained */
} computation;

static gs_array *open_out(PyObject *out) {
    if (!gs_is_value(out)) {
        PyArrayObject *ndarray = (PyArrayObject *)out;
        return PyArray_FailUnlessWriteable(ndarray, "out") < 0 ? NULL : gs_borrow_ndarray(ndarray);
    }
    gs_array *array;
    if (!gs_parse_array(out, &array) ||
        (array->is_read_only && !GS_REFUSE(PyExc_ValueError, "out is read-only")))
        return NULL;
    return gs_array_retain(array);
}

static bool aim_at_out(computation *c, gs_output *output, PyObject *out) {
    const gs_array *array = output->array = open_out(out);
    if (!array)
        return false;
    if (gs_is_value(out)) {
        output->copy_to = ((gs_value *)out)->origin;
        output->copy_from = ((gs_value *)out)->snapshot;
    }
    if (gs_is_being_traced(output->copy_to ? output->copy_to : array))
        return GS_REFUSE(PyExc_TypeError,
                         "a fused function may not write to an array that it has read, "
                         "since the reading happens after it returns");
    const gs_node *node = output->node;
    bool fits = node->key.ndim <= array->ndim;
    for (int a = 1; fits && a <= node->key.ndim; a++)
        fits = node->shape[node->key.ndim - a] == 1 ||
               node->shape[node->key.ndim - a] == array->shape[array->ndim - a];
    if (!fits)
        return GS_REFUSE(PyExc_ValueError,
                         "could not broadcast a result of shape %s into out, of shape %s",
                         gs_shape_format(node->key.ndim, node->shape).text,
                         gs_shape_format(array->ndim, array->shape).text);
    c->expression->has_arrays |= !array->is_host;
    output->node = gs_graph_cast(&c->expression->graph, output->node, array->dtype);
    return gs_expression_check(c->expression, output->node);
}

static bool make_ndarray(computation *c, gs_output *output, PyObject **result) {
    const gs_node *node = output->node;
    if (!c->report) {
        *result = gs_new_ndarray(gs_node_dtype(node), node->key.ndim, node->shape, node->order);
        return *result && (output->array = gs_borrow_ndarray((PyArrayObject *)*result));
    }
    const gs_placement host = {
        1, -1, {&gs_cpu}, {0}}; /* and no memory, which a plan does not need */
    return gs_succeeded(gs_array_lay_out(&output->array, gs_node_dtype(node), node->key.ndim,
                                         node->shape, node->order, &host)) &&
           (output->array->is_host = true);
}

static void note_devices(computation *c, const gs_array *array) {
    for (int s = 0; array && !array->is_host && s < array->shards; s++) {
        int known = 0;
        while (known < c->homes && c->home[known] != array->shard[s].device)
            known++;
        c->home[known] = array->shard[s].device;
        c->homes += known == c->homes;
    }
}

static bool choose_devices(computation *c) {
    PyObject *device = c->arguments->value[GS_P_device];
    gs_request *request = &c->request;
    c->homes = 0;
    for (int i = 0; i < request->count; i++)
        note_devices(c, request->outputs[i].array);
    for (const gs_node *node = request->graph->first; node; node = node->next)
        note_devices(c, node->leaf);
    request->has_arrays = c->expression->has_arrays;
    request->demanded = request->has_arrays && device ? &c->demanded : NULL;
    if (!request->has_arrays)
        return gs_resolve_devices(device, &request->devices);
    request->devices.count = 1;
    request->devices.device[0] = c->home[0];
    return !device || gs_resolve_devices(device, &c->demanded);
}

static gs_status check_launch(const computation *c, gs_device *const *devices, int count) {
    for (int d = 0; d < count; d++) {
        if (c->arguments->value[GS_P_block])
            GS_TRY(gs_device_check_launch(devices[d], "block", c->watch.call.block,
                                          devices[d]->max_block));
        if (c->arguments->value[GS_P_grid])
            GS_TRY(gs_device_check_launch(devices[d], "grid", c->watch.call.grid,
                                          devices[d]->max_grid));
    }
    return GS_OK;
}

static bool parse_count(const gs_arguments *arguments, gs_parameter p, int64_t *count) {
    PyObject *value = arguments->value[p];
    if (value && (PyBool_Check(value) || !PyIndex_Check(value)))
        return GS_REFUSE(PyExc_TypeError, "%s must be an int, not %s", gs_parameter_name(p),
                         Py_TYPE(value)->tp_name);
    *count = value ? PyNumber_AsSsize_t(value, NULL) : 0; /* saturates */
    return !value || !PyErr_Occurred();
}

static bool choose_launch(computation *c) {
    return parse_count(c->arguments, GS_P_block, &c->watch.call.block) &&
           parse_count(c->arguments, GS_P_grid, &c->watch.call.grid) &&
           gs_succeeded(check_launch(c, c->home, c->homes)) &&
           gs_succeeded(check_launch(c, c->request.devices.device, c->request.devices.count));
}

static gs_status fulfil(computation *c, const gs_request *request, const gs_call *call) {
    return c->report ? gs_report_add(c->report, request, call) : gs_execute(request, call);
}

/* NumPy refuses negative integer exponents, and nothing may be written by then. */
static gs_status check_exponent(computation *c, gs_node *least) {
    int64_t value = 0;
    gs_output output = {.node = gs_graph_cast(&c->expression->graph, least, GS_I64)};
    if (!output.node)
        return c->expression->graph.status;
    GS_TRY(gs_array_borrow(&output.array, &gs_cpu, (char *)&value, GS_I64, 0, NULL, NULL));
    output.array->is_host = true;
    gs_request request = c->request;
    request.outputs = &output;
    request.count = 1;
    request.demanded = NULL;
    const gs_call chore = gs_call_for_chores(&c->watch.call);
    const gs_status status = fulfil(c, &request, &chore);
    gs_array_release(output.array);
    if (status == GS_OK && value < 0)
        return GS_FAIL(GS_BAD_VALUE, "Integers to negative integer powers are not allowed.");
    return status;
}

static gs_status evaluate(computation *c) {
    for (const gs_link *link = c->expression->exponents; link; link = link->next)
        GS_TRY(check_exponent(c, link->item));
    GS_TRY(fulfil(c, &c->request, &c->watch.call));
    for (int d = 0; c->expression->has_foreign && !c->report && d < c->homes; d++)
        GS_TRY(c->home[d]->backend->synchronize(c->home[d], &c->watch.monitor));
    return GS_OK;
}

static bool run(computation *c, PyObject *const *outs, PyObject **results) {
    const gs_arguments *arguments = c->arguments;
    for (int i = 0; i < c->request.count; i++)
        if (outs[i] && !aim_at_out(c, &c->request.outputs[i], outs[i]))
            return false;
    if (!choose_devices(c) || !choose_launch(c))
        return false;
    const bool to_host = !c->request.has_arrays || arguments->value[GS_P__to_host];
    for (int i = 0; to_host && i < c->request.count; i++)
        if (!outs[i] && !make_ndarray(c, &c->request.outputs[i], &results[i]))
            return false;

    gs_watch_begin(&c->watch);
    if (!gs_watch_end(&c->watch, evaluate(c)))
        return false;

    for (int i = 0; i < c->request.count; i++) {
        if (c->report)
            results[i] = gs_report_to_python(c->report);
        else if (outs[i])
            results[i] = Py_NewRef(outs[i]);
        else if (!to_host)
            results[i] = gs_wrap_array(gs_array_retain(c->request.outputs[i].array));
        else if (!arguments->value[GS_P__to_host])
            results[i] = PyArray_Return((PyArrayObject *)results[i]); /* a scalar, if 0-d */
        if (!results[i])
            return false;
    }
    return true;
}

bool gs_compute(gs_expression *expression, const gs_arguments *arguments, int count,
                gs_node *const *nodes, PyObject *const *outs, PyObject **results) {
    computation c;
    c.expression = expression;
    c.arguments = arguments;
    gs_report report = {.end = &report.first, .launches.arena = &expression->graph.arena};
    c.report = arguments->value[GS_P__explain] ? &report : NULL;
    c.request.graph = &expression->graph;
    c.request.host = &gs_cpu;
    c.request.count = count;
    c.request.outputs = gs_arena_allocate(&expression->graph.arena, count * sizeof(gs_output));
    if (!c.request.outputs)
        return gs_succeeded(GS_NO_HOST_MEMORY);
    for (int i = 0; i < count; i++) {
        c.request.outputs[i].node = nodes[i];
        results[i] = NULL;
    }
    const bool ok = gs_watch_init(&c.watch, c.report ? NULL : arguments->value[GS_P_progress]) &&
                    run(&c, outs, results);
    Py_XDECREF(c.watch.progress);
    for (int i = 0; i < count; i++) {
        gs_array_release(c.request.outputs[i].array);
        if (!ok)
            Py_CLEAR(results[i]);
    }
    return ok;
}
