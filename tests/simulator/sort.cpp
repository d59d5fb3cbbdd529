// Stands in for kernels/sort.cu. As CUB does, it sorts stably by the low bits alone.
#include "machine.h"

#include <algorithm>
#include <numeric>

#include "kernels.h"

namespace {

template <class Key> void sort_as(const gs_sort &s) {
    const auto key = [&](int64_t i) { return *in_global_memory((const Key *)s.keys + i); };
    const int unused = 8 * sizeof(Key) - s.bits;
    std::vector<int64_t> order(s.count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t a, int64_t b) { return key(a) << unused < key(b) << unused; });
    *in_global_memory(s.scratch + s.count * s.key_bytes - 1) = 0;
    for (int64_t i = 0; i < s.count; i++) {
        *in_global_memory((Key *)s.sorted_keys + i) = key(order[i]);
        if (s.values)
            *in_global_memory(s.sorted_values + i) = *in_global_memory(s.values + order[i]);
    }
}

void sort(const void *arguments) {
    const gs_sort &s = *(const gs_sort *)arguments;
    s.key_bytes == 4 ? sort_as<uint32_t>(s) : sort_as<uint64_t>(s);
}

} // namespace

int gs_radix_sort(const gs_sort *s, size_t *scratch_bytes) {
    if (cudaGetLastError()) // CUB takes an earlier error for its own
        return cudaErrorInvalidDevice;
    *scratch_bytes = s->count * (s->key_bytes + (s->values ? 4 : 0));
    static const sim_kernel kernel = {sizeof *s, sort};
    const cudaLaunchConfig_t config = {{1, 1, 1}, {1, 1, 1}, 0, (cudaStream_t)s->stream,
                                       nullptr,   0};
    void *arguments = (void *)s;
    return s->scratch ? cudaLaunchKernelExC(&config, &kernel, &arguments) : cudaSuccess;
}
