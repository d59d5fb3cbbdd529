// Device and pinned memory: poisoned when fresh, guarded at both ends, and live only between its
// allocation and its release as the stream reaches them.
#include "machine.h"

#include <algorithm>
#include <cstring>

constexpr size_t GUARD_BYTES = 256;
constexpr char POISON = char(0xa5), GUARD = 0x5a;

struct allocation {
    size_t bytes;
    int device;
    sim_pool *pool;
    bool is_live;
};

static auto &allocations = *new std::map<const char *, allocation>;

static const allocation *allocation_of(const void *address, size_t bytes) {
    auto found = allocations.upper_bound((const char *)address);
    if (found == allocations.begin())
        return nullptr;
    --found;
    const bool is_inside = (const char *)address + bytes <= found->first + found->second.bytes;
    return is_inside ? &found->second : nullptr;
}

int owner_of(const void *address, size_t bytes) {
    const allocation *found = allocation_of(address, bytes);
    return found && found->is_live ? found->device : -2;
}

static char *make(size_t bytes, int device, sim_pool *pool) {
    char *data =
        (char *)aligned_alloc(256, (bytes + 255) / 256 * 256 + 2 * GUARD_BYTES) + GUARD_BYTES;
    memset(data - GUARD_BYTES, GUARD, GUARD_BYTES);
    memset(data, POISON, device == HOST ? std::min<size_t>(bytes, 1 << 16) : bytes);
    memset(data + bytes, GUARD, GUARD_BYTES);
    allocations[data] = {bytes, device, pool, !pool};
    the_machine().counters[device == HOST ? "pinned_bytes" : "device_bytes"] += long(bytes);
    return data;
}

static void unmake(char *data) {
    const allocation a = allocations.at(data);
    const auto is_guard = [](char byte) { return byte == GUARD; };
    if (!std::all_of(data - GUARD_BYTES, data, is_guard) ||
        !std::all_of(data + a.bytes, data + a.bytes + GUARD_BYTES, is_guard))
        fault(cudaErrorIllegalAddress, "a guard was overwritten");
    the_machine().counters[a.device == HOST ? "pinned_bytes" : "device_bytes"] -= long(a.bytes);
    allocations.erase(data);
    free(data - GUARD_BYTES);
}

static bool take(int device, size_t bytes) {
    gpu &g = the_machine().gpus[device];
    const bool fits = bytes <= g.properties.totalGlobalMem - g.taken_bytes;
    g.taken_bytes += fits ? bytes : 0;
    return fits;
}

cudaError_t cudaMalloc(void **data, size_t bytes) {
    SIM_CALL;
    if (!take(current_device(), bytes))
        return remember(cudaErrorMemoryAllocation);
    *data = make(bytes, current_device(), nullptr);
    return cudaSuccess;
}

cudaError_t cudaFree(void *data) {
    SIM_CALL;
    const auto found = allocations.find((char *)data);
    if (found == allocations.end() || found->second.pool ||
        found->second.device != current_device())
        return cudaErrorInvalidValue;
    m.gpus[current_device()].taken_bytes -= found->second.bytes;
    unmake((char *)data);
    return m.sticky;
}

cudaError_t cudaHostAlloc(void **data, size_t bytes, unsigned) {
    SIM_CALL;
    current_device();
    *data = make(bytes, HOST, nullptr);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *data) {
    SIM_CALL;
    unmake((char *)data);
    return m.sticky;
}

cudaError_t cudaHostRegister(void *data, size_t bytes, unsigned) {
    SIM_CALL;
    allocations[(char *)data] = {bytes, HOST, nullptr, true};
    m.counters["registered_bytes"] += long(bytes);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *data) {
    SIM_CALL;
    m.counters["registered_bytes"] -= long(allocations.at((char *)data).bytes);
    allocations.erase((char *)data);
    return cudaSuccess;
}

// The memory's type, and the start and size of its allocation, in that order.
int pointer_attributes(unsigned, int *, void **values, uint64_t address) {
    const std::lock_guard guard(the_machine().lock);
    const int owner = owner_of((void *)address, 1);
    if (owner >= HOST) {
        const auto found = std::prev(allocations.upper_bound((char *)address));
        *(unsigned *)values[0] = owner == HOST ? 1 : 2;
        *(const char **)values[1] = found->first;
        *(size_t *)values[2] = found->second.bytes;
    }
    return 0;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    SIM_CALL;
    const gpu &g = m.gpus[current_device()];
    *total_bytes = g.properties.totalGlobalMem;
    *free_bytes = *total_bytes - g.taken_bytes;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    SIM_CALL;
    // An address belongs to its GPU at once, even before the stream has reached the allocation.
    const allocation *found = allocation_of(address, 1);
    const int device = found ? found->device : -2;
    *attributes = {device >= 0 ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, device};
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
    SIM_CALL;
    if (!m.gpus.at(properties->location.id).has_pools)
        return cudaErrorNotSupported;
    *pool = new sim_pool{properties->location.id};
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, int attribute, void *) {
    SIM_CALL;
    return attribute == cudaMemPoolAttrReleaseThreshold ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, int attribute, void *value) {
    SIM_CALL;
    *(uint64_t *)value = pool->reserved;
    return attribute == cudaMemPoolAttrReservedMemCurrent ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *access, size_t) {
    SIM_CALL;
    pool->is_opened = true;
    return m.gpus[pool->device].has_peers && m.gpus.at(access->location.id).has_peers
               ? cudaSuccess
               : cudaErrorInvalidDevice;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
    SIM_CALL;
    m.gpus[pool->device].taken_bytes -= pool->reserved - pool->used;
    pool->reserved = pool->used;
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **data, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    SIM_CALL;
    if (pool->device != current_device() || stream->device != pool->device)
        return cudaErrorInvalidResourceHandle;
    const size_t reserved = std::max(pool->reserved, pool->used + bytes);
    if (!take(pool->device, reserved - pool->reserved))
        return remember(cudaErrorMemoryAllocation);
    pool->reserved = reserved;
    pool->used += bytes;
    char *made = make(bytes, pool->device, pool);
    *data = made;
    return enqueue(stream, [made] { allocations.at(made).is_live = true; });
}

cudaError_t cudaFreeAsync(void *data, cudaStream_t stream) {
    SIM_CALL;
    const auto found = allocations.find((char *)data);
    if (found == allocations.end() || !found->second.pool || found->second.device != stream->device)
        return cudaErrorInvalidValue;
    found->second.pool->used -= found->second.bytes;
    return enqueue(stream, [data] { unmake((char *)data); });
}

// One side must be the stream's device, and the other that or any host memory. As in CUDA, a source
// in pageable memory has been read by the time that this returns.
cudaError_t cudaMemcpyAsync(void *to, const void *given, size_t bytes, int, cudaStream_t stream) {
    SIM_CALL;
    const auto found = allocations.upper_bound((const char *)given);
    const bool is_pageable = found == allocations.begin() ||
                             given >= std::prev(found)->first + std::prev(found)->second.bytes;
    const auto staged = std::make_shared<std::string>((const char *)given, is_pageable ? bytes : 0);
    return enqueue(stream, [=, &m, device = stream->device] {
        const void *from = is_pageable ? staged->data() : given;
        const int to_owner = owner_of(to, bytes), from_owner = owner_of(from, bytes);
        if (to_owner == device && from_owner == device)
            return (void)memcpy(to, from, bytes);
        if (std::max(to_owner, from_owner) != device || std::min(to_owner, from_owner) >= 0)
            return fault(cudaErrorIllegalAddress,
                         "a copy is not between the host and live memory of its device");
        m.counters[to_owner == device ? "uploaded_bytes" : "downloaded_bytes"] += long(bytes);
        memcpy(to, from, bytes);
    });
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t bytes, size_t rows, int kind, cudaStream_t stream) {
    cudaError_t error =
        bytes > std::min(to_pitch, from_pitch) ? cudaErrorInvalidValue : cudaSuccess;
    {
        SIM_CALL;
        m.counters["rows_copied_together"] += rows > 1 ? long(rows) : 0;
    }
    for (size_t row = 0; !error && row < rows; row++)
        error = cudaMemcpyAsync((char *)to + row * to_pitch, (const char *)from + row * from_pitch,
                                bytes, kind, stream);
    return error;
}

static bool is_in_opened_pool(const void *address) {
    const sim_pool *pool = std::prev(allocations.upper_bound((const char *)address))->second.pool;
    return pool && pool->is_opened;
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
    SIM_CALL;
    m.counters["peer_copies"]++;
    m.counters["peer_bytes"] += long(bytes);
    m.counters["direct_peer_copies"] += m.gpus[to_device].enabled_peers >> from_device & 1;
    return enqueue(stream, [=, &m] {
        if (owner_of(to, bytes) != to_device || owner_of(from, bytes) != from_device)
            fault(cudaErrorIllegalAddress, "a peer copy is not between live memory of its devices");
        else if (m.settings["peer"] == "zeros" ||
                 (m.settings["peer"] == "zeros-once-opened" && is_in_opened_pool(to)))
            memset(to, 0, bytes);
        else
            memcpy(to, from, bytes);
    });
}

// For the stand-in of cuSOLVER, which is written in Python.
SIM_EXPORT bool sim_is_on_current_device(const void *address, size_t bytes) {
    const std::lock_guard<std::mutex> guard(the_machine().lock);
    return owner_of(address, bytes) == current_device();
}
