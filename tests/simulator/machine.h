// The simulated machine. One lock guards all of it, and kernels run under that lock.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "hardware.cuh"

#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

constexpr int HOST = -1;

struct sim_pool {
    int device;
    size_t used = 0, reserved = 0;
    bool is_opened = false; // to another device
};

struct gpu {
    cudaDeviceProp properties;
    bool has_pools, has_peers, has_context = false;
    unsigned enabled_peers = 0;
    size_t taken_bytes = 0;
};

// A point in a stream, which has been reached or not.
struct marker {
    sim_stream *stream;
    bool is_reached = false;
};

struct sim_stream {
    struct operation {
        std::function<void()> run;
        std::shared_ptr<marker> needs;
    };
    int device;
    std::deque<operation> queue;
};

struct machine {
    std::mutex lock;
    std::mt19937 random;
    std::map<std::string, std::string> settings;
    std::vector<gpu> gpus;
    std::vector<sim_stream *> streams;
    std::map<std::string, long> counters; // what tests can ask for
    int process = 0;                      // that started CUDA
    cudaError_t sticky = cudaSuccess, planned_error = cudaSuccess;
    long calls_until_failure = 0;
    std::string failed_call;
};

machine &the_machine();

// The device of this thread's context. As in CUDA, a thread that has none gets one on device 0.
int current_device();

cudaError_t begin_call(const char *name);

// Keeps an error for this thread's next cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t error);

// Something that hardware would punish, or let pass with a wrong result.
void fault(cudaError_t error, const char *what);

#define SIM_CALL                                          \
    machine &m = the_machine();                           \
    const std::lock_guard<std::mutex> guard(m.lock);      \
    if (const cudaError_t refused = begin_call(__func__)) \
    return remember(refused)

// Counts a wait by a thread that holds Python's GIL, which a host callback might need.
void note_wait();

// streams.cpp
cudaError_t enqueue(sim_stream *stream, std::function<void()> run);
void drain_device(int device);

// memory.cpp: HOST for pinned memory, and -2 for an address that is not live.
int owner_of(const void *address, size_t bytes);
int pointer_attributes(unsigned count, int *attributes, void **values, uint64_t address);

// threads.cpp
void run_grid(int device, const sim_kernel &kernel, const void *arguments, dim3 grid, dim3 block,
              size_t shared_bytes, bool is_early);
