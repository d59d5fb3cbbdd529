/* The functions with which the package inspects devices, manages their memory and changes
 * settings. */

#include "binding/hooks.h"
#include "binding/replay/cache.h"
#include "binding/watch.h"
#include "cpu/cpu.h"
#include "cpu/loops.h"
#include "cuda/cuda.h"
#include "host/memory.h"
#include "plan/planner.h"

/* The package interprets device=. Its answer for the default is cached here, so that an ordinary
 * call runs no Python. */
static gs_devices default_devices;
static bool knows_default;

static bool is_named(PyObject *device, const char *name) {
    return device && PyUnicode_Check(device) && !PyUnicode_CompareWithASCIIString(device, name);
}

bool gs_resolve_devices(PyObject *device, gs_devices *devices) {
    devices->count = 0;
    if (is_named(device, "auto"))
        return true;
    if (is_named(device, "cpu")) {
        devices->device[devices->count++] = &gs_cpu;
        return true;
    }
    if (!device && knows_default) {
        devices->count = default_devices.count;
        memcpy(devices->device, default_devices.device, devices->count * sizeof(gs_device *));
        return true;
    }
    PyObject *indices = gs_call_hook(GS_HOOK_devices_for_call, "(O)", device ? device : Py_None);
    const bool ok = indices && (!PyObject_IsTrue(indices) || gs_parse_devices(indices, devices));
    Py_XDECREF(indices);
    if (ok && !device)
        default_devices = *devices;
    knows_default |= ok && !device;
    return ok;
}

/* forget_default()
 * Makes the next call ask the package for the default devices again. */
static PyObject *forget_default(PyObject *module, PyObject *unused) {
    knows_default = false;
    gs_forget_recordings();
    Py_RETURN_NONE;
}

/* properties(gpu)
 * Returns the GPU's name, compute capability, memory size and limits, as a tuple. */
static PyObject *properties(PyObject *module, PyObject *index) {
    gs_device *device;
    if (!gs_parse_gpu(index, &device))
        return NULL;
    const gs_gpu_properties *p = gs_cuda_properties(device);
    const int *block = p->max_block_shape, *grid = p->max_grid_shape;
    return Py_BuildValue("s(ii)liii(iii)(iii)l", p->name, p->major, p->minor, p->total_memory,
                         p->multiprocessors, p->warp_size, p->max_threads_per_block, block[0],
                         block[1], block[2], grid[0], grid[1], grid[2], p->shared_memory_per_block);
}

/* Releases the GIL before something that may wait for the GPUs, which Ctrl-C can then interrupt.
 * Follow it with gs_watch_end. */
static bool begin_waiting(gs_watch *watch) {
    if (PyErr_Occurred() || !gs_watch_init(watch, NULL))
        return false;
    gs_watch_begin(watch);
    return true;
}

/* gpu_count()
 * Returns the number of GPUs. */
static PyObject *gpu_count(PyObject *module, PyObject *unused) {
    gs_watch watch;
    int count;
    if (!begin_waiting(&watch) || !gs_watch_end(&watch, gs_cuda_discover(&count)))
        return NULL;
    return PyLong_FromLong(count);
}

/* memory_info(gpu)
 * Returns the bytes that are (used, cached, free, total). */
static PyObject *memory_info(PyObject *module, PyObject *index) {
    gs_watch watch;
    gs_device *device;
    gs_memory_info m;
    if (!gs_parse_gpu(index, &device) || !begin_waiting(&watch) ||
        !gs_watch_end(&watch, gs_cuda_memory_info(device, &m)))
        return NULL;
    return Py_BuildValue("llll", m.used, m.cached, m.free, m.total);
}

/* synchronize()
 * Waits for all the GPUs that have been used. */
static PyObject *synchronize(PyObject *module, PyObject *unused) {
    gs_watch watch;
    if (!begin_waiting(&watch) || !gs_watch_end(&watch, gs_cuda_synchronize_all(&watch.monitor)))
        return NULL;
    Py_RETURN_NONE;
}

/* release_memory()
 * Frees the memory that is kept for reuse, on the host and on the GPUs. */
static PyObject *release_memory(PyObject *module, PyObject *unused) {
    gs_watch watch;
    gs_forget_recordings();
    gs_host_release_kept();
    if (!begin_waiting(&watch) || !gs_watch_end(&watch, gs_cuda_release_memory()))
        return NULL;
    Py_RETURN_NONE;
}

/* set_memory_limit(nbytes)
 * Limits the GPU memory that the engine may use. */
static PyObject *set_memory_limit(PyObject *module, PyObject *nbytes) {
    gs_watch watch;
    const int64_t bytes = PyNumber_AsSsize_t(nbytes, NULL);
    gs_forget_recordings();
    if (!begin_waiting(&watch) || !gs_watch_end(&watch, gs_cuda_set_memory_limit(bytes)))
        return NULL;
    Py_RETURN_NONE;
}

/* set_threads(count)
 * Sets the number of CPU threads that a call may use. */
static PyObject *set_threads(PyObject *module, PyObject *count) {
    gs_forget_recordings();
    return PyArg_Parse(count, "i", &gs_thread_count) ? Py_NewRef(Py_None) : NULL;
}

/* set_compilation(mode)
 * Sets one of COMPILATION_MODES, and returns the previous mode. */
static PyObject *set_compilation(PyObject *module, PyObject *mode) {
    const int before = gs_compilation_mode;
    gs_forget_recordings();
    return PyArg_Parse(mode, "i", &gs_compilation_mode) ? PyLong_FromLong(before) : NULL;
}

/* set_piece_bytes(nbytes)
 * Sets the largest size of a piece, and returns the previous limit. */
static PyObject *set_piece_bytes(PyObject *module, PyObject *object) {
    int64_t bytes;
    if (!PyArg_Parse(object, "l", &bytes))
        return NULL;
    gs_forget_recordings();
    return PyLong_FromLong(atomic_exchange(&gs_max_piece_bytes, gs_max(bytes, 1)));
}

/* set_slab_bytes(nbytes)
 * Sets the largest size of a slab, and returns the previous limit. */
static PyObject *set_slab_bytes(PyObject *module, PyObject *object) {
    int64_t bytes;
    if (!PyArg_Parse(object, "l", &bytes))
        return NULL;
    gs_forget_recordings();
    return PyLong_FromLong(atomic_exchange(&gs_max_slab_bytes, gs_max(bytes, 1)));
}

/* build_info()
 * Returns the CUDA architectures, the toolkit's version, the CPU's instruction set and the number
 * of threads. */
static PyObject *build_info(PyObject *module, PyObject *unused) {
    return Py_BuildValue("sisi", GS_CUDA_ARCHS, gs_cuda_toolkit_version(),
                         gs_cpu_loops()->instruction_set, gs_thread_count);
}

/* driver_version()
 * Returns the CUDA driver's version, such as 13000 for 13.0, or 0 if there is no driver. */
static PyObject *driver_version(PyObject *module, PyObject *unused) {
    return PyLong_FromLong(gs_cuda_driver_version());
}

/* Calls the object that `callable` points to, and replaces that pointer with the result. */
static void call_in_place(void *callable) {
    *(PyObject **)callable = PyObject_CallNoArgs(*(PyObject **)callable);
}

/* with_current(gpu, function, times=False)
 * Calls the function with that GPU current, and returns its result. With `times`, it returns
 * instead the seconds that the GPU spends on the work that the function queues. */
static PyObject *with_current(PyObject *module, PyObject *args) {
    gs_device *device;
    PyObject *object;
    int times = false;
    float ms;
    if (!PyArg_ParseTuple(args, "O&O|p", gs_parse_gpu, &device, &object, &times) ||
        !gs_succeeded(gs_cuda_with_current(device, call_in_place, &object, times ? &ms : NULL)))
        return NULL;
    if (object && times)
        Py_SETREF(object, PyFloat_FromDouble(ms * 1e-3));
    return object;
}

PyMethodDef gs_system_functions[] = {
    {"synchronize", synchronize, METH_NOARGS, NULL},
    {"release_memory", release_memory, METH_NOARGS, NULL},
    {"forget_default", forget_default, METH_NOARGS, NULL},
    {"gpu_count", gpu_count, METH_NOARGS, NULL},
    {"properties", properties, METH_O, NULL},
    {"memory_info", memory_info, METH_O, NULL},
    {"set_memory_limit", set_memory_limit, METH_O, NULL},
    {"set_compilation", set_compilation, METH_O, NULL},
    {"set_threads", set_threads, METH_O, NULL},
    {"set_piece_bytes", set_piece_bytes, METH_O, NULL},
    {"set_slab_bytes", set_slab_bytes, METH_O, NULL},
    {"build_info", build_info, METH_NOARGS, NULL},
    {"driver_version", driver_version, METH_NOARGS, NULL},
    {"with_current", with_current, METH_VARARGS, NULL},
    {NULL},
};
