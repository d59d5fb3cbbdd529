/* Evaluates an expression for Python: settles where it runs, makes the results, and drops the GIL.
 */
#include "binding/invoke.h"

#include "binding/results.h"
#include "binding/system.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "cpu/cpu.h"
#include "runtime/evaluate.h"

typedef struct {
    gs_expression *expression;
    const gs_arguments *arguments;
    int count;
    PyObject *const *outs;
    gs_output *outputs;
    gs_request request;
    gs_devices demanded;
    gs_watch watch;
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

/* `out` as a value, if it is an element, whose snapshot must be copied back. */
static const gs_value *as_element(PyObject *out) {
    return out && gs_is_value(out) && ((gs_value *)out)->origin ? (gs_value *)out : NULL;
}

static bool aim_at_out(computation *c, gs_output *output, PyObject *out) {
    const gs_array *array = output->array = open_out(out);
    if (!array)
        return false;
    if (gs_is_being_traced(as_element(out) ? as_element(out)->origin : array))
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
    if (!c->watch.call.report) {
        *result = gs_new_ndarray(gs_node_dtype(node), node->key.ndim, node->shape, node->order);
        return *result && (output->array = gs_borrow_ndarray((PyArrayObject *)*result));
    }
    gs_placement host;
    gs_placement_single(&host, &gs_cpu);
    if (!gs_succeeded(gs_array_allocate(&output->array, gs_node_dtype(node), node->key.ndim,
                                        node->shape, node->order, &host, &c->watch.call)))
        return false;
    output->array->is_host = true;
    return true;
}

/* Calls `visit` for each Array of the call, until it fails. */
static gs_status each_array(computation *c, gs_status (*visit)(computation *, const gs_array *)) {
    for (int i = 0; i < c->count; i++)
        if (c->outputs[i].array && !c->outputs[i].array->is_host)
            GS_TRY(visit(c, c->outputs[i].array));
    for (const gs_node *node = c->expression->graph.first; node; node = node->next)
        if (node->leaf && !node->leaf->is_host)
            GS_TRY(visit(c, node->leaf));
    return GS_OK;
}

static gs_status adopt_first_device(computation *c, const gs_array *array) {
    if (!c->request.devices.count)
        c->request.devices.device[c->request.devices.count++] = array->shard->device;
    return GS_OK;
}

static bool choose_devices(computation *c) {
    PyObject *device = c->arguments->value[GS_P_device];
    gs_request *request = &c->request;
    request->has_arrays = c->expression->has_arrays;
    request->demanded = request->has_arrays && device ? &c->demanded : NULL;
    if (!request->has_arrays)
        return gs_resolve_devices(device, &request->devices);
    request->devices.count = 0;
    return gs_succeeded(each_array(c, adopt_first_device)) &&
           (!device || gs_resolve_devices(device, &c->demanded));
}

static gs_status check_launch(const computation *c, const gs_device *device) {
    if (c->arguments->value[GS_P_block])
        GS_TRY(gs_device_check_launch(device, "block", c->watch.call.block, device->max_block));
    if (c->arguments->value[GS_P_grid])
        GS_TRY(gs_device_check_launch(device, "grid", c->watch.call.grid, device->max_grid));
    return GS_OK;
}

static gs_status check_launch_on_shards(computation *c, const gs_array *array) {
    for (int s = 0; s < array->shards; s++)
        GS_TRY(check_launch(c, array->shard[s].device));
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
    if (!parse_count(c->arguments, GS_P_block, &c->watch.call.block) ||
        !parse_count(c->arguments, GS_P_grid, &c->watch.call.grid))
        return false;
    gs_status status = each_array(c, check_launch_on_shards);
    for (int d = 0; status == GS_OK && d < c->request.devices.count; d++)
        status = check_launch(c, c->request.devices.device[d]);
    return gs_succeeded(status);
}

/* NumPy refuses negative integer exponents, and nothing may be written by then. */
static gs_status check_exponent(computation *c, gs_node *least) {
    int64_t value = 0;
    gs_output output = {gs_graph_cast(&c->expression->graph, least, GS_I64), NULL};
    if (!output.node)
        return c->expression->graph.status;
    GS_TRY(gs_array_borrow(&output.array, &gs_cpu, (char *)&value, GS_I64, 0, NULL, NULL));
    output.array->is_host = true;
    gs_request request = c->request;
    request.demanded = NULL;
    const gs_call aside = gs_call_aside(&c->watch.call);
    const gs_status status = gs_evaluate(&c->expression->graph, &output, 1, &request, &aside);
    gs_array_release(output.array);
    if (status == GS_OK && value < 0)
        return GS_FAIL(GS_BAD_VALUE, "Integers to negative integer powers are not allowed.");
    return status;
}

static gs_status await_array(computation *c, const gs_array *array) {
    for (const gs_shard *shard = array->shard; shard < array->shard + array->shards; shard++)
        GS_TRY(shard->device->backend->synchronize(shard->device, &c->watch.monitor));
    return GS_OK;
}

static gs_status evaluate(computation *c) {
    for (const gs_link *link = c->expression->exponents; link; link = link->next)
        GS_TRY(check_exponent(c, link->item));
    GS_TRY(gs_evaluate(&c->expression->graph, c->outputs, c->count, &c->request, &c->watch.call));
    for (int i = 0; i < c->count; i++) {
        const gs_value *element = as_element(c->outs[i]);
        if (element)
            GS_TRY(gs_copy_array(element->origin, element->snapshot, &c->watch.call));
    }
    return c->expression->has_foreign && !c->watch.call.report ? each_array(c, await_array) : GS_OK;
}

static bool run(computation *c, PyObject *const *outs, PyObject **results) {
    const gs_arguments *arguments = c->arguments;
    for (int i = 0; i < c->count; i++)
        if (outs[i] && !aim_at_out(c, &c->outputs[i], outs[i]))
            return false;
    if (!choose_devices(c) || !choose_launch(c))
        return false;
    const bool to_host = !c->request.has_arrays || arguments->value[GS_P__to_host];
    for (int i = 0; to_host && i < c->count; i++)
        if (!outs[i] && !make_ndarray(c, &c->outputs[i], &results[i]))
            return false;

    gs_watch_begin(&c->watch);
    if (!gs_watch_end(&c->watch, evaluate(c)) || !gs_watch_finish(&c->watch))
        return false;

    for (int i = 0; i < c->count; i++) {
        if (c->watch.call.report)
            results[i] = gs_watch_report(&c->watch);
        else if (outs[i])
            results[i] = Py_NewRef(outs[i]);
        else if (!to_host)
            results[i] = gs_wrap_array(gs_array_retain(c->outputs[i].array));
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
    c.count = count;
    c.outs = outs;
    c.outputs = gs_arena_allocate(&expression->graph.arena, count * sizeof(gs_output));
    if (!c.outputs)
        return gs_succeeded(GS_NO_HOST_MEMORY);
    for (int i = 0; i < count; i++) {
        c.outputs[i].node = nodes[i];
        results[i] = NULL;
    }
    const bool ok =
        gs_watch_init(&c.watch, arguments->value[GS_P_progress], arguments->value[GS_P__explain]) &&
        run(&c, outs, results);
    gs_watch_free(&c.watch);
    for (int i = 0; i < count; i++) {
        gs_array_release(c.outputs[i].array);
        if (!ok)
            Py_CLEAR(results[i]);
    }
    return ok;
}
