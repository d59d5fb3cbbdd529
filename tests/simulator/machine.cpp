// Devices, contexts, launches and planned failures. GRIDSTRIDE_SIM holds settings such as
// "devices=2 seed=7 driver=old image=missing peer=zeros pools=no", or
// "peer=zeros-once-opened", for a driver that loses peer copies into a pool whose access was set,
// or "peer=refused", for one that advertises peer access and cannot enable it.
#include "machine.h"

#include <cstring>
#include <sstream>
#include <unistd.h>
#include <utility>

static thread_local int context = -1;
static thread_local cudaError_t last_error = cudaSuccess;

// Devices 0 to 3 differ in their features; 4 to 7 are also cramped.
static gpu make_gpu(int index, bool may_have_pools) {
    static const size_t shared_kib[] = {228, 64, 100, 164};
    const bool is_cramped = index >= 4;
    const int block = is_cramped ? 256 : 1024;
    gpu g = {{"",
              size_t(is_cramped ? 16 : 1024) << 20,
              48 << 10,
              shared_kib[index % 4] << 10,
              9 - index % 3,
              0,
              4 - index % 4,
              32,
              block,
              2048,
              {block, block, 64},
              {is_cramped ? 5 : INT32_MAX, 65535, 65535}},
             may_have_pools && index % 4 != 1,
             index % 4 != 3};
    snprintf(g.properties.name, sizeof g.properties.name, "Simulated <GPU> %d", index);
    return g;
}

machine &the_machine() {
    static machine *const instance = [] {
        machine *m = new machine;
        m->settings = {{"devices", "8"}, {"seed", "1"}};
        const char *text = getenv("GRIDSTRIDE_SIM");
        std::istringstream words(text ? text : "");
        for (std::string word; words >> word;)
            m->settings[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
        m->random.seed(std::stoi(m->settings["seed"]));
        for (int i = 0; i < std::stoi(m->settings["devices"]); i++)
            m->gpus.push_back(make_gpu(i, m->settings["pools"] != "no"));
        for (gpu &g : m->gpus)
            if (m->settings.count("gib"))
                g.properties.totalGlobalMem = std::stoul(m->settings["gib"]) << 30;
        return m;
    }();
    return *instance;
}

static void activate(int device) {
    context = device;
    the_machine().gpus[device].has_context = true;
}

int current_device() {
    if (context < 0)
        activate(0);
    return context;
}

void fault(cudaError_t error, const char *what) {
    if (!the_machine().sticky) {
        fprintf(stderr, "simulator: %s\n", what);
        the_machine().sticky = error;
    }
}

extern "C" int PyGILState_Check();
void note_wait() { the_machine().counters["waits_with_gil"] += PyGILState_Check(); }

cudaError_t begin_call(const char *name) {
    machine &m = the_machine();
    m.counters["calls"]++;
    if (!m.process) {
        if (m.settings["driver"] == "none" || m.settings["driver"] == "old")
            return cudaErrorInsufficientDriver;
        m.process = getpid();
    }
    if (m.process != getpid())
        return cudaErrorInitializationError;
    if (m.calls_until_failure && --m.calls_until_failure == 0) {
        m.failed_call = name;
        m.sticky = m.planned_error == cudaErrorIllegalAddress ? m.planned_error : m.sticky;
        return m.planned_error;
    }
    return m.sticky;
}

cudaError_t remember(cudaError_t error) { return last_error = error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) { return cudaSuccess; }

const char *cudaGetErrorName(cudaError_t error) {
#define NAME_CASE(name, code) \
    case name: return #name;
    switch (error) { SIM_ERRORS(NAME_CASE) }
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t) { return "simulated"; }

cudaError_t cudaDriverGetVersion(int *version) {
    const std::lock_guard<std::mutex> guard(the_machine().lock);
    const std::string driver = the_machine().settings["driver"];
    *version = driver == "none" ? 0 : driver == "old" ? 11040 : CUDART_VERSION;
    return cudaSuccess;
}

// A context is its device's number plus one.
static int get_context(void **handle) { return *handle = (void *)intptr_t(context + 1), 0; }
static int set_context(void *handle) { return context = int((intptr_t)handle - 1), 0; }

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned,
                                             unsigned long long, void *) {
    SIM_CALL;
    *function = !strcmp(name, "cuCtxGetCurrent")   ? (void *)get_context
                : !strcmp(name, "cuCtxSetCurrent") ? (void *)set_context
                                                   : (void *)pointer_attributes;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    SIM_CALL;
    *count = int(m.gpus.size());
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    SIM_CALL;
    *properties = m.gpus.at(device).properties;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int device) {
    SIM_CALL;
    *value = m.gpus.at(device).has_pools;
    return attribute == cudaDevAttrMemoryPoolsSupported ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaSetDevice(int device) {
    SIM_CALL;
    activate(device);
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int peer) {
    SIM_CALL;
    *possible = device != peer && m.gpus.at(device).has_peers && m.gpus.at(peer).has_peers;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
    SIM_CALL;
    gpu &g = m.gpus[current_device()];
    if (peer == current_device() || !g.has_peers || !m.gpus.at(peer).has_peers)
        return cudaErrorInvalidDevice;
    if (m.settings["peer"] == "refused")
        return remember(cudaErrorNotSupported);
    if (g.enabled_peers >> peer & 1)
        return remember(cudaErrorPeerAccessAlreadyEnabled);
    g.enabled_peers |= 1u << peer;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *) {
    SIM_CALL;
    *attributes = {64, m.gpus[current_device()].properties.major * 10};
    return m.settings["image"] == "missing" ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int threads,
                                                          size_t shared_bytes) {
    SIM_CALL;
    const size_t room = m.gpus[current_device()].properties.sharedMemPerMultiprocessor;
    *blocks = std::min({32 / ((threads + 31) / 32), int(room / (shared_bytes + 1024)), 16});
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                void **arguments) {
    SIM_CALL;
    const dim3 grid = config->gridDim, block = config->blockDim;
    const size_t shared_bytes = config->dynamicSmemBytes;
    const bool is_early =
        config->numAttrs && config->attrs->val.programmaticStreamSerializationAllowed;
    const int device = current_device();
    const cudaDeviceProp &limits = m.gpus[device].properties;
    const size_t threads = size_t(block.x) * block.y * block.z;
    if (!threads || threads > size_t(limits.maxThreadsPerBlock) || block.z != 1 || !grid.x ||
        grid.x > unsigned(limits.maxGridSize[0]) || grid.y != 1 || grid.z != 1)
        return cudaErrorInvalidConfiguration;
    if (shared_bytes > limits.sharedMemPerBlock || (is_early && limits.major < 9))
        return cudaErrorInvalidValue;
    const sim_kernel &kernel = *(const sim_kernel *)function;
    const std::vector<char> copy((char *)arguments[0],
                                 (char *)arguments[0] + kernel.argument_bytes);
    m.counters["launches"]++;
    return enqueue(config->stream, [=, &kernel] {
        run_grid(device, kernel, copy.data(), grid, block, shared_bytes, is_early);
    });
}

// For the tests, through ctypes.

SIM_EXPORT void sim_fail_call(long nth, int error) {
    machine &m = the_machine();
    const std::lock_guard<std::mutex> guard(m.lock);
    m.calls_until_failure = nth;
    m.planned_error = cudaError_t(error);
    m.failed_call.clear();
}

SIM_EXPORT const char *sim_failed_call() { return the_machine().failed_call.c_str(); }

SIM_EXPORT long sim_counter(const char *name) {
    machine &m = the_machine();
    const std::lock_guard<std::mutex> guard(m.lock);
    m.counters["contexts"] = 0;
    for (size_t i = 0; i < m.gpus.size(); i++)
        m.counters["contexts"] |= long(m.gpus[i].has_context) << i;
    m.counters["current_device"] = context;
    return m.counters[name];
}

SIM_EXPORT void sim_wait_as_the_caller() { cudaDeviceSynchronize(); }

SIM_EXPORT long sim_take_waits_with_gil() {
    return std::exchange(the_machine().counters["waits_with_gil"], 0);
}
