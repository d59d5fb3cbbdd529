/* The file behind an array. One file can be open under several handles, each with addresses of its
 * own, so addresses alone cannot show that two such arrays are apart. */
#pragma once

#include "core/base.h"

enum { GS_NO_FILE, GS_UNKNOWN_FILE };

typedef struct {
    uint64_t file;      /* one of the above, or a number that is the same for all of its handles */
    const void *handle; /* the store or the memory map that the addresses belong to */
    /* Of a store: the library that reads it, and that library's number for the array in the file.
     * Both are 0 where they are not known. */
    uint64_t library, item;
    /* Of a shared memory map: the address that the file's first byte has, or would have. */
    intptr_t start;
} gs_backing;

GS_INLINE bool gs_are_different_handles(const gs_backing *a, const gs_backing *b) {
    return a->file != GS_NO_FILE && b->file != GS_NO_FILE && a->handle != b->handle;
}

/* Whether both map one file, so that their addresses differ by the difference of their starts. */
GS_INLINE bool gs_map_the_same_file(const gs_backing *a, const gs_backing *b) {
    return a->start && b->start && a->file == b->file;
}

/* Whether two different handles are known to be of different arrays. */
GS_INLINE bool gs_are_known_apart(const gs_backing *a, const gs_backing *b) {
    if (a->file == GS_UNKNOWN_FILE || b->file == GS_UNKNOWN_FILE)
        return false;
    return a->file != b->file || (a->library && a->library == b->library && a->item != b->item);
}
