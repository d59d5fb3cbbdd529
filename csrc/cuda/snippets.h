/* The PTX that the build has cut from kernels/ptx/snippets.cu. */
#pragma once

typedef struct {
    const char *name, *text;
} gs_snippet;

extern const int gs_snippet_count;
extern const gs_snippet gs_snippets[];    /* by name */
extern const gs_snippet gs_ptx_helpers[]; /* each after those that it uses; the last has no name */
