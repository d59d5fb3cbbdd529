// Runs a grid, a block at a time. A block's threads are fibers that run in a seeded order until
// each reaches a barrier, a shuffle or its end.
//
// Fibers switch with GCC's own setjmp, which unlike swapcontext makes no system call. Each fiber
// lives for ever and unwinds nothing, so sanitizers need not know; this file is built without them.
#include "machine.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sys/mman.h>
#include <ucontext.h>

dim3 threadIdx, blockIdx, blockDim, gridDim;
char *shared_memory;

namespace {

constexpr size_t STACK_BYTES = 512 << 10, GUARD_BYTES = 64;
constexpr unsigned WARP = 32;
constexpr char POISON = char(0xcd);

enum class state { ready, at_barrier, at_shuffle, done };

struct pending_copy {
    uint32_t offset, bytes;
    const void *from;
};

struct fiber {
    void *place[5];
    state now;
    bool is_early; // the kernel before may still be running
    uint32_t mask, value, distance, received;
    std::vector<pending_copy> copies;
};

std::vector<fiber *> fibers;
fiber *running;
void *scheduler[5];
const sim_kernel *kernel;
const void *arguments;
int device;
size_t shared_bytes;

__attribute__((noipa)) void jump_to(void **place) { __builtin_longjmp(place, 1); }

__attribute__((noipa)) void switch_to(void **place, void **save) {
    if (!__builtin_setjmp(save))
        jump_to(place);
}

void stop(state why) {
    running->now = why;
    switch_to(scheduler, running->place);
}

void live() {
    for (stop(state::done);; stop(state::done)) {
        kernel->run(arguments);
        if (!running->copies.empty())
            fault(cudaErrorIllegalInstruction, "a thread ended with copies in flight");
    }
}

__attribute__((noipa)) void add_fiber() {
    fibers.push_back(running = new fiber);
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                      0, STACK_BYTES};
    makecontext(&start, live, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&start);
}

// Returns whether any warp had a shuffle to complete.
bool complete_shuffles(unsigned threads) {
    bool any = false;
    for (unsigned t = 0; t < threads; t++) {
        fiber &f = *fibers[t];
        if (f.now != state::at_shuffle)
            continue;
        const unsigned first = t - t % WARP, source = t % WARP + f.distance;
        for (unsigned lane = 0; lane < WARP; lane++)
            if ((f.mask >> lane & 1) &&
                (first + lane >= threads || fibers[first + lane]->now != state::at_shuffle))
                fault(cudaErrorIllegalInstruction, "a shuffle's mask names a lane that is absent");
        f.received =
            source < WARP && first + source < threads ? fibers[first + source]->value : f.value;
        if (f.distance == SIM_BALLOT) {
            f.received = 0;
            for (unsigned lane = 0; lane < WARP && first + lane < threads; lane++)
                f.received |= fibers[first + lane]->value << lane;
        }
        any = true;
    }
    for (unsigned t = 0; t < threads; t++)
        fibers[t]->now = fibers[t]->now == state::at_shuffle ? state::ready : fibers[t]->now;
    return any;
}

void run_block(const std::vector<unsigned> &order) {
    const unsigned threads = unsigned(order.size());
    for (unsigned waiting = threads; waiting;) {
        for (unsigned t = 0; t < threads; t++)
            fibers[t]->now = fibers[t]->now == state::at_barrier || waiting == threads
                                 ? state::ready
                                 : state::done;
        do {
            const unsigned offset = the_machine().random() % threads;
            for (unsigned i = 0; i < threads; i++) {
                const unsigned t = order[(i + offset) % threads];
                running = fibers[t];
                threadIdx = {t % blockDim.x, t / blockDim.x, 0};
                if (running->now == state::ready)
                    switch_to(running->place, scheduler);
            }
        } while (complete_shuffles(threads));
        waiting = unsigned(std::count_if(fibers.begin(), fibers.begin() + threads,
                                         [](fiber *f) { return f->now == state::at_barrier; }));
        if (waiting && waiting != threads)
            fault(cudaErrorIllegalInstruction, "not every thread reached a barrier");
    }
}

} // namespace

void __syncthreads() { stop(state::at_barrier); }

uint32_t __shfl_down_sync(uint32_t mask, uint32_t value, uint32_t distance) {
    running->mask = mask;
    running->value = value;
    running->distance = distance;
    stop(state::at_shuffle);
    return running->received;
}

void *sim_access(const void *address, size_t bytes, size_t alignment) {
    alignas(16) static char nowhere[2048];
    const int owner = owner_of(address, bytes);
    if (running->is_early)
        fault(cudaErrorIllegalAddress, "a kernel touched memory before the last one had ended");
    else if (owner != device && owner != HOST)
        fault(cudaErrorIllegalAddress, "a kernel touched memory that is not live on its device");
    else if (uintptr_t(address) % alignment)
        fault(cudaErrorMisalignedAddress, "a kernel made a misaligned access");
    else
        return const_cast<void *>(address);
    return nowhere;
}

void sim_copy_async(uint32_t offset, const char *from, uint32_t bytes) {
    if (offset % bytes || offset + bytes > shared_bytes)
        return fault(cudaErrorIllegalAddress, "a copy missed shared memory");
    memset(shared_memory + offset, POISON, bytes);
    running->copies.push_back({offset, bytes, sim_access(from, bytes, bytes)});
}

void await_earlier_kernels() { running->is_early = false; }

void await_copies() {
    for (const pending_copy &copy : running->copies)
        memcpy(shared_memory + copy.offset, copy.from, copy.bytes);
    running->copies.clear();
}

void run_grid(int on_device, const sim_kernel &to_run, const void *its_arguments, dim3 grid,
              dim3 block, size_t bytes, bool is_early) {
    machine &m = the_machine();
    device = on_device;
    kernel = &to_run;
    arguments = its_arguments;
    shared_bytes = bytes;
    gridDim = grid;
    blockDim = block;
    std::vector<unsigned> order(size_t(block.x) * block.y);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), m.random);
    while (fibers.size() < order.size())
        add_fiber();

    std::vector<char> memory(bytes + GUARD_BYTES, POISON);
    shared_memory = memory.data();
    const unsigned first = m.random() % grid.x;
    for (unsigned b = 0; b < grid.x && !m.sticky; b++) {
        blockIdx = {(b + first) % grid.x, 0, 0};
        memset(shared_memory, POISON, bytes);
        for (size_t t = 0; t < order.size(); t++)
            fibers[t]->is_early = is_early;
        run_block(order);
    }
    if (std::count(memory.end() - GUARD_BYTES, memory.end(), POISON) != GUARD_BYTES)
        fault(cudaErrorIllegalAddress, "a kernel wrote past its shared memory");
    m.counters["kernels_run_on_" + std::to_string(device)]++;
}
