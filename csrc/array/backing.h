/* Identifies the file behind an array. One file can be open under several handles, each with its
 * own addresses, so addresses alone cannot show that two such arrays do not overlap. */
#pragma once

#include "core/base.h"

enum { GS_NO_FILE, GS_UNKNOWN_FILE };

typedef struct {
    /* GS_NO_FILE, GS_UNKNOWN_FILE, or a number that is the same for all the handles of one file. */
    uint64_t file;
    const void *handle; /* The store or the memory map that the addresses belong to. */
    /* For a store, these identify the library that reads it, and that library's number for the
     * array within the file. Both are 0 if they are not known. */
    uint64_t library, item;
    /* For a shared memory map, the address that the file's first byte has, or would have if
     * mapped. */
    intptr_t start;
} gs_backing;

GS_INLINE bool gs_are_different_handles(const gs_backing *a, const gs_backing *b) {
    return a->file != GS_NO_FILE && b->file != GS_NO_FILE && a->handle != b->handle;
}

/* Returns whether both are memory maps of one file. The addresses of the same byte then differ
 * by the difference between the two starts. */
GS_INLINE bool gs_map_the_same_file(const gs_backing *a, const gs_backing *b) {
    return a->start && b->start && a->file == b->file;
}

/* Returns whether two different handles are known to belong to different arrays. */
GS_INLINE bool gs_are_known_apart(const gs_backing *a, const gs_backing *b) {
    if (a->file == GS_UNKNOWN_FILE || b->file == GS_UNKNOWN_FILE)
        return false;
    return a->file != b->file || (a->library && a->library == b->library && a->item != b->item);
}
