/* Makes proxies, and moves their memory between the states that proxy.h draws. */
#include "array/overlap.h"
#include "binding/proxy/proxy.h"
#include "binding/value.h"

_Static_assert(offsetof(gs_proxy, in_place_of_flags) == offsetof(PyArrayObject_fields, flags),
               "see the field's comment");

_Thread_local gs_fused_call *gs_current_call;
PyTypeObject *gs_array_proxy_type, *gs_scalar_proxy_type;

static gs_variable *variable_of(const gs_proxy *p) {
    const gs_value *value = p->value && gs_is_value(p->value) ? (gs_value *)p->value : NULL;
    return value && value->view ? value->view->variable : NULL;
}

gs_proxy *gs_proxy_new(gs_fused_call *call, gs_proxy *base, PyObject *real, PyObject *value) {
    const bool is_scalar = value && gs_is_scalar(value);
    gs_proxy *p = PyObject_New(gs_proxy, is_scalar ? gs_scalar_proxy_type : gs_array_proxy_type);
    if (!p) {
        Py_XDECREF(real);
        Py_XDECREF(value);
        return NULL;
    }
    p->real = real;
    p->value = value;
    p->base = (gs_proxy *)Py_XNewRef(base);
    p->weak_references = p->in_place_of_flags = NULL;
    p->latest_row = NULL;
    gs_list_append(base ? &base->views : &call->bases, &p->link);
    if (base)
        return p;
    p->call = call;
    gs_list_init(&p->views);
    p->locks[0].ndarray = p->locks[1].ndarray = NULL;
    p->debt_ns = 0;
    p->known_references[0] = 1;
    p->known_references[1] = 1;
    p->is_argument = p->is_shared = p->may_be_lent = false;
    if (variable_of(p))
        variable_of(p)->proxy = p;
    return p;
}

gs_proxy *gs_proxy_of_stand_in(gs_fused_call *call, PyObject *real, PyObject *stand_in) {
    gs_proxy *p = gs_proxy_new(call, NULL, real, stand_in);
    PyObject *bytes = p ? PyObject_GetAttrString(stand_in, "bytes_to_lend") : NULL;
    if (bytes)
        p->stand_in_bytes = PyFloat_AsDouble(bytes);
    else
        Py_CLEAR(p);
    Py_XDECREF(bytes);
    return p;
}

PyObject *gs_proxy_of_shared(gs_fused_call *call, PyObject *ndarray) {
    gs_proxy *p = gs_proxy_new(call, NULL, ndarray, NULL);
    if (p)
        p->is_shared = true;
    return (PyObject *)p;
}

void gs_proxy_leave_engine(gs_proxy *base) {
    gs_variable *v = variable_of(base);
    if (v) {
        v->proxy = NULL;
        if (v->is_borrowed && (v->is_exposed || !base->is_shared))
            gs_tracer_of(&v->whole)->choice.argument_bytes -= gs_array_bytes(v->home);
        /* Without a home, memory that pending values still read counts as an orphan. */
        if (!v->is_aliased && !base->is_shared)
            gs_variable_set_memory(v, &v->home, NULL);
        if (v->is_exposed || !base->is_shared)
            gs_variable_drop_argument(v);
    }
    GS_FOR_EACH (gs_proxy, view, &base->views, link)
        Py_CLEAR(view->value);
    Py_CLEAR(base->value);
    gs_unlock(&base->locks[0]);
    gs_unlock(&base->locks[1]);
    base->debt_ns = 0;
}

void gs_proxy_clear(gs_proxy *p) {
    gs_list_remove(&p->link);
    if (!p->base && p->value)
        gs_proxy_leave_engine(p);
    Py_XDECREF(p->value);
    Py_XDECREF(p->real);
    Py_XDECREF(p->base);
}

/* ---- Loans ---- */

PyObject *gs_root_of(PyObject *ndarray) {
    PyObject *base = PyArray_BASE((PyArrayObject *)ndarray);
    return base && Py_IS_TYPE(base, Py_TYPE(ndarray)) ? base : ndarray;
}

/* Counts the references to the base's ndarray and to its root, apart from those of the views that
 * have proxies. Returns false if anything else refers to one of those views. */
static bool count_references(gs_proxy *base, Py_ssize_t counts[2]) {
    PyObject *const counted[] = {base->real, gs_root_of(base->real)};
    bool are_views_private = true;
    for (int i = 0; i < 2; i++) {
        counts[i] = Py_REFCNT(counted[i]);
        GS_FOR_EACH (gs_proxy, view, &base->views, link) {
            if (!view->real || !PyArray_Check(view->real))
                continue;
            counts[i] -= PyArray_BASE((PyArrayObject *)view->real) == counted[i];
            are_views_private &= Py_REFCNT(view->real) == 1;
        }
    }
    return are_views_private;
}

void gs_proxy_count_references(gs_proxy *base) { count_references(base, base->known_references); }

static bool is_lent(gs_proxy *base) {
    Py_ssize_t counts[2];
    if (base->may_be_lent && !base->is_shared)
        base->may_be_lent = !count_references(base, counts) ||
                            counts[0] > base->known_references[0] ||
                            counts[1] > base->known_references[1];
    return base->is_shared || base->may_be_lent;
}

/* ---- To the engine ---- */

/* Makes an argument read-only, in case the function has a name for it that could not be found. Its
 * root stays writeable if it has other elements, since other threads often work on those. */
static void lock(gs_proxy *base) {
    PyObject *root = gs_root_of(base->real);
    gs_lock_ndarray(&base->locks[0], base->real);
    if (PyArray_NBYTES((PyArrayObject *)root) <= PyArray_NBYTES((PyArrayObject *)base->real))
        gs_lock_ndarray(&base->locks[1], root);
}

bool gs_proxy_adopt(gs_proxy *base) {
    if (!(base->value = gs_tracer_take_argument(base->call->tracer, base->real)))
        return false;
    variable_of(base)->proxy = base;
    if (base->is_argument)
        lock(base);
    return true;
}

/* Gives a view that NumPy has made its placeholder, if the engine has such views. */
static bool locate(gs_proxy *p) {
    gs_tracer *t = p->base->call->tracer;
    if (!gs_tracer_enter(t))
        return false;
    gs_array *in_home = gs_hold_ndarray(p->real);
    gs_variable_view *view = NULL;
    bool ok = in_home && gs_succeeded(gs_variable_locate(variable_of(p->base), in_home, &view));
    gs_array_release(in_home);
    gs_tracer_leave(t);
    return ok && (!view || (p->value = gs_wrap_variable_view(view)));
}

PyObject *gs_proxy_operand(gs_proxy *p) {
    gs_proxy *base = gs_proxy_base(p);
    const gs_variable *v = variable_of(base);
    if (!base->call || base->call != gs_current_call || (v && v->is_exposed))
        return gs_proxy_real(p);
    if (!base->value) {
        if (!base->real || is_lent(base) || gs_ndarray_size(base->real) < base->call->min_size)
            return gs_proxy_real(p);
        if (!gs_proxy_adopt(base))
            return NULL;
    }
    if (!p->value && !locate(p))
        return NULL;
    return p->value ? p->value : gs_proxy_real(p);
}

/* ---- To the host ---- */

/* Makes the other variables on this memory ones that are read and written at once. Returns whether
 * there are any. */
static bool expose_aliases(gs_tracer *t, const gs_array *memory, const gs_variable *ignored) {
    bool is_any = false;
    GS_FOR_EACH (gs_value, value, &t->trace.placeholders, in_tracer) {
        gs_variable *v = value->view->variable;
        if (v != ignored && v->is_aliased && v->memory && gs_views_may_overlap(v->memory, memory))
            v->is_exposed = is_any = true;
    }
    return is_any;
}

/* Gives a proxy that the engine has made its real object, once its variable is on the host. */
static bool make_real(gs_proxy *p) {
    if (p->real)
        return true;
    const gs_value *value = (gs_value *)p->value;
    gs_array *array;
    if (!gs_succeeded(gs_variable_view_apply(&array, value->view, value->view->variable->memory)))
        return false;
    p->real = gs_held_ndarray(array, !p->base);
    gs_array_release(array);
    if (p->real && value->is_scalar)
        p->real = PyArray_Return((PyArrayObject *)p->real);
    return p->real;
}

/* Returns whether the engine goes on using the GPU, although NumPy has needed this variable. A
 * script draws or saves one array and then goes on with all the others. */
static bool stays_on_gpu(const gs_fused_call *call, const gs_variable *v) {
    enum { LARGE_BYTES = 4 << 20 }; /* Even with a trip each way, the GPU beats NumPy on these. */
    return call->is_script && call->has_gpu &&
           (gs_array_bytes(v->memory) >= LARGE_BYTES || v->trace->held_bytes >= LARGE_BYTES);
}

static bool hand_over(gs_tracer *t, gs_proxy *base) {
    gs_variable *v = variable_of(base);
    const bool was_aliased = v->is_aliased;
    if (!gs_succeeded(gs_variable_hand_over(v)) || !make_real(base))
        return false;
    GS_FOR_EACH (gs_proxy, view, &base->views, link)
        if (!make_real(view))
            return false;
    if (v->whole.size >= base->call->min_size && !stays_on_gpu(base->call, v))
        gs_tracer_choose_again(t);
    base->is_shared |=
        !PyArray_Check(base->real) || (was_aliased && expose_aliases(t, v->memory, v));
    gs_variable_view *whole = gs_variable_view_retain(&v->whole);
    gs_proxy_leave_engine(base);
    base->is_shared |= whole->references > 1; /* as when it is the data of a masked array */
    gs_variable_view_release(whole);
    return true;
}

static bool bring_home(gs_proxy *base) {
    gs_tracer *t = base->call->tracer;
    if (!gs_tracer_enter(t))
        return false;
    const bool ok = !base->value || hand_over(t, base); /* Another thread may have done it. */
    gs_tracer_leave(t);
    return ok;
}

/* A masked array stays with NumPy from now on. A store goes on being read by the engine too. */
static bool lend_stand_in(gs_proxy *p) {
    PyObject *stand_in = Py_NewRef(p->value);
    PyObject *real = PyObject_CallMethod(stand_in, "lend", "(O)", p->real ? p->real : Py_None);
    Py_DECREF(stand_in);
    if (!real)
        return false;
    Py_XSETREF(p->real, real);
    p->is_shared = true;
    if (PyArray_Check(real) || PyArray_IsScalar(real, Generic))
        gs_proxy_leave_engine(p);
    return true;
}

PyObject *gs_proxy_real(gs_proxy *p) {
    gs_proxy *base = gs_proxy_base(p);
    if (base->value && !(variable_of(base) ? bring_home(base) : lend_stand_in(base)))
        return NULL;
    if (!p->real)
        PyErr_SetString(PyExc_TypeError, GS_NEVER_COMPUTED);
    return p->real;
}

PyObject *gs_proxy_form(gs_proxy *p) {
    if (!p->real && !p->value)
        PyErr_SetString(PyExc_TypeError, GS_NEVER_COMPUTED);
    return p->real && !gs_proxy_is_stand_in(p) ? p->real : p->value;
}
