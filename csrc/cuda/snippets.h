/* The snippets of PTX that the build has cut from kernels/ptx/snippets.cu, which explains them. */
#pragma once

typedef struct {
    const char *name, *text;
} gs_snippet;

extern const int gs_snippet_count;
extern const gs_snippet gs_snippets[]; /* They are sorted by name. */
/* The functions and tables that snippets use. Each comes after the helpers that it uses itself, and
 * an entry without a name ends the list. */
extern const gs_snippet gs_ptx_helpers[];
