/* Runs or explains one evaluation: checks its keywords, chooses its devices, and makes its
 * result. */
#include "binding/compute.h"

#include "backend/recording.h"
#include "binding/profile.h"
#include "binding/replay/interruption.h"
#include "binding/report.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "cpu/cpu.h"
#include "execute/execute.h"

typedef struct {
    gs_expression *expression;
    const gs_arguments *arguments;
    gs_request request;
    gs_devices demanded; /* the devices that device= names, in a call on Arrays */
    gs_choice *choice;
    gs_device *home[1 + GS_MAX_GPUS]; /* the distinct devices of the call's Arrays */
    int homes;
    gs_watch watch;
    gs_report *report; /* NULL unless the call is explained or profiled */
    PyObject *spilled; /* a list of the temporaries that are stores, or NULL */
    bool runs;
} computation;

/* Adds an Array's devices to `c->home`. For a store, it raises the request's `spill_bytes` to the
 * store's. `array` may be NULL. */
static void note_devices(computation *c, const gs_array *array) {
    if (array && gs_array_store(array))
        c->request.spill_bytes =
            gs_max(c->request.spill_bytes, gs_store_spill_bytes(gs_array_store(array)));
    for (int s = 0; array && !array->is_host && s < array->shards; s++) {
        int known = 0;
        while (known < c->homes && c->home[known] != array->shard[s].device)
            known++;
        c->home[known] = array->shard[s].device;
        c->homes += known == c->homes;
    }
}

typedef struct {
    const gs_array *like;
    gs_array **store;
} spilling;

static bool spill_in_python(gs_watch *watch, void *context) {
    computation *c = (computation *)((char *)watch - offsetof(computation, watch));
    const spilling *s = context;
    PyObject *store = gs_new_scratch(s->like->dtype, s->like->ndim, s->like->shape);
    if (store && !c->spilled)
        c->spilled = PyList_New(0);
    const bool is_held = store && c->spilled && PyList_Append(c->spilled, store) == 0;
    *s->store = is_held ? gs_memory_of(store) : NULL;
    Py_XDECREF(store);
    return is_held;
}

/* Makes a scratch store for a temporary. The store lives until the computation ends. */
static gs_status spill(gs_monitor *monitor, const gs_array *like, gs_array **store) {
    return gs_watch_run(monitor, spill_in_python, &(spilling){like, store});
}

/* Chooses the device for device="auto". */
static bool choose_for_user(computation *c) {
    gs_load load = {0};
    gs_load_add_graph(&load, c->request.graph, c->request.outputs, c->request.count);
    if (!gs_choice_weigh(c->choice, &load))
        return false;
    c->request.devices.count = 1;
    c->request.devices.device[0] = c->choice->device;
    return true;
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
    request->demanded = NULL;
    if (!request->has_arrays && !c->expression->device) {
        if (!gs_resolve_devices(device, &request->devices))
            return false;
        return request->devices.count ? true : choose_for_user(c);
    }
    request->devices.count = 1;
    request->devices.device[0] = c->expression->device ? c->expression->device : c->home[0];
    if (device && !gs_resolve_devices(device, &c->demanded))
        return false;
    request->demanded = request->has_arrays && device && c->demanded.count ? &c->demanded : NULL;
    return true;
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
    *count = value ? PyNumber_AsSsize_t(value, NULL) : 0; /* saturates on overflow */
    return !value || !PyErr_Occurred();
}

/* Reads block= and grid=, and checks them against every device that the call may use. */
static bool choose_launch(computation *c) {
    return parse_count(c->arguments, GS_P_block, &c->watch.call.block) &&
           parse_count(c->arguments, GS_P_grid, &c->watch.call.grid) &&
           gs_succeeded(check_launch(c, c->home, c->homes)) &&
           gs_succeeded(check_launch(c, c->request.devices.device, c->request.devices.count));
}

/* Explains the request, runs it, or does both. */
static gs_status fulfil(computation *c, const gs_request *request, const gs_call *call) {
    if (c->report)
        GS_TRY(gs_report_add(c->report, request, call));
    return c->runs ? gs_execute(request, call) : GS_OK;
}

/* Computes the minimum of an integer exponent, and fails if it is negative, as NumPy does. This
 * must happen before anything is written. */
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
    const gs_call movement_call = gs_call_for_data_movement(&c->watch.call);
    const gs_status status = fulfil(c, &request, &movement_call);
    gs_array_release(output.array);
    if (status == GS_OK && value < 0)
        return GS_FAIL(GS_BAD_VALUE, "Integers to negative integer powers are not allowed.");
    return status;
}

/* Does the part of the work that needs no GIL. If another library's memory is involved, it also
 * waits for the devices to finish. */
static gs_status evaluate(computation *c) {
    for (const gs_link *link = c->expression->exponents; link; link = link->next)
        GS_TRY(check_exponent(c, link->item));
    if (c->request.count)
        GS_TRY(fulfil(c, &c->request, &c->watch.call));
    for (int d = 0; c->expression->has_foreign && c->runs && d < c->homes; d++)
        GS_TRY(c->home[d]->backend->synchronize(c->home[d], &c->watch.monitor));
    return GS_OK;
}

static void count_write(const gs_array *array) {
    for (int s = 0; array && s < array->shards; s++)
        if (array->shard[s].buffer)
            array->shard[s].buffer->writes++;
}

static bool run(computation *c) {
    if (!choose_devices(c) || !choose_launch(c))
        return false;
    for (int i = 0; i < c->request.count; i++)
        count_write(c->request.outputs[i].array);
    gs_monitor *monitor = &c->watch.monitor;
    monitor->bytes_total = monitor->bytes_before_pass = c->expression->bytes_done;
    gs_watch_begin(&c->watch);
    if (!gs_watch_end(&c->watch, evaluate(c)))
        return false;
    c->expression->bytes_done = monitor->bytes_total;
    if (c->report && c->runs)
        gs_report_traffic(c->report);
    PyObject *recorder = c->arguments->value[GS_P__explain];
    return !recorder || gs_report_to(recorder, c->report, c->choice, c->runs);
}

bool gs_compute(gs_expression *e, const gs_arguments *launch, gs_output *outputs, int count) {
    computation c;
    c.expression = e;
    c.arguments = launch;
    gs_choice choice = {NULL};
    c.choice = e->choice ? e->choice : &choice;
    gs_report report = {
        .end = &report.first, .launches.arena = &e->graph.arena, .is_summary = e->is_summary};
    const bool is_explained = launch->value[GS_P__explain];
    c.report = is_explained || gs_is_profiling ? &report : NULL;
    if (c.report || launch->value[GS_P_progress])
        gs_spoil_recording(); /* A replay would tell nobody. */
    gs_spoil_recording_if_interrupted();
    c.runs = !is_explained || e->runs_when_explained;
    c.request.graph = &e->graph;
    c.request.host = &gs_cpu;
    c.request.outputs = outputs;
    c.request.count = count;
    c.request.reports_progress = launch->value[GS_P_progress];
    c.request.held_bytes = e->held_bytes;
    c.spilled = NULL;
    c.request.spill_bytes = 0;
    c.request.spill = spill;
    c.request.monitor = &c.watch.monitor;
    c.watch.is_explained = is_explained;
    bool ok = gs_watch_init(&c.watch, is_explained ? NULL : launch->value[GS_P_progress]);
    c.watch.defers_signals = e->defers_signals;
    ok = ok && run(&c);
    Py_XDECREF(c.watch.progress);
    Py_XDECREF(c.spilled);
    return ok;
}

gs_array *gs_memory_of(PyObject *object) {
    return gs_is_value(object) ? gs_array_retain(((gs_value *)object)->array)
                               : gs_borrow_ndarray((PyArrayObject *)object);
}

bool gs_lay_out_on_host(gs_array **array, gs_dtype dtype, int ndim, const int64_t *shape,
                        const int8_t *order) {
    const gs_placement host = {1, -1, {&gs_cpu}, {0}};
    if (!gs_succeeded(gs_array_lay_out(array, dtype, ndim, shape, order, &host)))
        return false;
    (*array)->shard->data = (char *)GS_FIRST_PLANNED_ADDRESS;
    (*array)->is_host = true;
    return true;
}

/* Computes a call that has no `out`, and returns a new ndarray, scalar or Array. Returns None if
 * the call is only explained. */
static PyObject *compute_result(gs_expression *e, const gs_arguments *arguments,
                                gs_output *output) {
    const gs_node *node = output->node;
    const bool to_host = !e->has_arrays || arguments->value[GS_P__to_host];
    const bool is_dry = arguments->value[GS_P__explain] && !e->runs_when_explained;
    PyObject *ndarray = NULL;
    if (to_host && is_dry) {
        if (!gs_lay_out_on_host(&output->array, gs_node_dtype(node), node->key.ndim, node->shape,
                                node->order))
            return NULL;
    } else if (to_host) {
        ndarray = gs_expression_hold(
            e, gs_new_ndarray(gs_node_dtype(node), node->key.ndim, node->shape, node->order));
        output->array = ndarray ? gs_memory_of(ndarray) : NULL;
        if (!output->array)
            return NULL;
    }
    if (!gs_compute(e, arguments, output, 1))
        return NULL;
    if (is_dry)
        Py_RETURN_NONE;
    if (!to_host)
        return gs_wrap_array(gs_array_retain(output->array));
    Py_INCREF(ndarray);
    if (arguments->value[GS_P__to_host])
        return ndarray;
    return PyArray_Return((PyArrayObject *)ndarray); /* turns a 0-d array into a scalar */
}

PyObject *gs_compute_call(gs_expression *e, gs_builder builder, gs_arguments *arguments) {
    PyObject *out = arguments->value[GS_P_out], *result = NULL;
    gs_output output = {.node = gs_expression_check(e, builder(e, arguments))};
    output.is_data_movement = arguments->value[GS_P__to_host] && e->runs_when_explained;
    if (output.node && !out) {
        output.order = output.node->order;
        result = compute_result(e, arguments, &output);
    } else {
        output.node = gs_fit_to_out(e, output.node, out);
        output.array = output.node ? gs_memory_of(out) : NULL;
        if (!output.array)
            return NULL;
        e->has_arrays |= gs_is_array(out);
        result = gs_compute(e, arguments, &output, 1) ? Py_NewRef(Py_None) : NULL;
    }
    gs_array_release(output.array);
    return result;
}
