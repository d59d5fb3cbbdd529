// Makes CUB's radix sort callable from C. It takes only unsigned keys, because each type of key
// adds seconds to the build.
#define CCCL_DISABLE_NVTX
#include <cub/device/device_radix_sort.cuh>

#include "kernels.h"

template <class Key> static cudaError_t sort(const gs_sort *s, size_t *scratch_bytes) {
    const Key *keys = (const Key *)s->keys;
    const uint64_t count = s->count;
    if (!s->values)
        return cub::DeviceRadixSort::SortKeys(s->scratch, *scratch_bytes, keys,
                                              (Key *)s->sorted_keys, count, 0, s->bits,
                                              (cudaStream_t)s->stream);
    return cub::DeviceRadixSort::SortPairs(s->scratch, *scratch_bytes, keys, (Key *)s->sorted_keys,
                                           s->values, s->sorted_values, count, 0, s->bits,
                                           (cudaStream_t)s->stream);
}

int gs_radix_sort(const gs_sort *s, size_t *scratch_bytes) {
    return s->key_bytes == 4 ? sort<uint32_t>(s, scratch_bytes) : sort<uint64_t>(s, scratch_bytes);
}
