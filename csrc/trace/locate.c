/* Works out from its address and strides how a view was made. NumPy makes views of an ndarray for
 * as long as the work on it is small, and the engine needs those as views of a variable. */
#include <stdlib.h>

#include "trace/trace.h"

/* Where the elements of an array are, in bytes from the first element of the variable's home. */
typedef struct {
    int ndim;
    const int64_t *shape, *stride;
    int64_t offset;
} layout;

/* Lists the axes that have several elements in different places, the longest stride first. Returns
 * their number. */
static int axes_by_stride(const layout *x, int *axes) {
    int count = 0;
    for (int a = 0; a < x->ndim; a++) {
        if (x->shape[a] < 2 || !x->stride[a])
            continue;
        int at = count++;
        for (; at && llabs(x->stride[axes[at - 1]]) < llabs(x->stride[a]); at--)
            axes[at] = axes[at - 1];
        axes[at] = a;
    }
    return count;
}

/* Finds the position in `base` of the element at `offset`. */
static bool find_start(int64_t *start, const layout *base, const int *axes, int count,
                       int64_t offset) {
    memset(start, 0, base->ndim * sizeof *start);
    int64_t rest = offset - base->offset; /* counted from the lowest address, below */
    for (int i = 0; i < count; i++)
        rest -= gs_min(0, base->stride[axes[i]]) * (base->shape[axes[i]] - 1);
    for (int i = 0; i < count; i++) {
        const int64_t stride = base->stride[axes[i]], length = base->shape[axes[i]];
        const int64_t steps = rest / llabs(stride);
        if (rest < 0 || steps >= length)
            return false;
        start[axes[i]] = stride > 0 ? steps : length - 1 - steps;
        rest %= llabs(stride);
    }
    return !rest;
}

/* Finds the index that takes `view` from `base`. */
static bool find_index(gs_index *index, const layout *base, const layout *view) {
    int axes[GS_MAX_DIMS];
    bool is_taken[GS_MAX_DIMS] = {false};
    const int count = axes_by_stride(base, axes);
    if (!find_start(index->start, base, axes, count, view->offset))
        return false;
    index->ndim = view->ndim;
    for (int v = 0; v < view->ndim; v++) {
        const int64_t length = view->shape[v];
        index->axis[v] = (struct gs_index_axis){GS_NEW_AXIS, 1, 1};
        for (int i = 0; i < count && length > 1 && index->axis[v].length == 1; i++) {
            const int a = axes[i];
            const int64_t step = view->stride[v] / base->stride[a];
            const int64_t last = index->start[a] + step * (length - 1);
            if (is_taken[a] || !step || view->stride[v] % base->stride[a] || last < 0 ||
                last >= base->shape[a])
                continue;
            index->axis[v] = (struct gs_index_axis){a, length, step};
            is_taken[a] = true;
        }
        if (index->axis[v].length != length)
            return false;
    }
    return true;
}

/* Guesses the shape that a dense array was given before the view was taken: the one that has an
 * axis for each of the view's strides. Returns its number of axes, or 0 if there is none. */
static int guess_shape(int64_t *shape, int64_t *stride, const gs_array *home, const layout *view) {
    int axes[GS_MAX_DIMS], ndim = 0;
    const int count = axes_by_stride(view, axes);
    int64_t outer = gs_array_bytes(home);
    for (int i = 0; i <= count && ndim < GS_MAX_DIMS; i++) {
        const int64_t inner = i < count ? llabs(view->stride[axes[i]]) : gs_dtype_size(home->dtype);
        if (outer % inner)
            return 0;
        if (outer > inner) {
            shape[ndim] = outer / inner;
            stride[ndim++] = inner;
        }
        outer = inner;
    }
    return ndim;
}

static bool is_c_contiguous(const gs_array *array) {
    int64_t stride = gs_dtype_size(array->dtype);
    for (int a = array->ndim - 1; a >= 0; stride *= array->shape[a--])
        if (array->shape[a] > 1 && array->shard->stride[a] != stride)
            return false;
    return true;
}

/* Finds a view that has the variable's own dtype. */
static gs_status locate(gs_variable *v, const layout *wanted, gs_variable_view **view) {
    const gs_array *home = v->home;
    int64_t shape[GS_MAX_DIMS], stride[GS_MAX_DIMS];
    gs_variable_view *source = NULL;
    gs_index index;
    if (find_index(&index, &(layout){home->ndim, home->shape, home->shard->stride, 0}, wanted)) {
        source = gs_variable_view_retain(&v->whole);
    } else if (is_c_contiguous(home)) {
        const int ndim = guess_shape(shape, stride, home, wanted);
        if (ndim && find_index(&index, &(layout){ndim, shape, stride, 0}, wanted))
            GS_TRY(gs_variable_view_reshape(&v->whole, ndim, shape, NULL, &source));
    }
    if (!source)
        return GS_OK;
    *view = gs_variable_view_index(source, &index);
    gs_variable_view_release(source);
    return *view ? GS_OK : GS_NO_HOST_MEMORY;
}

gs_status gs_variable_locate(gs_variable *v, const gs_array *in_home, gs_variable_view **view) {
    const gs_array *home = v->home;
    layout wanted = {in_home->ndim, in_home->shape, in_home->shard->stride,
                     in_home->shard->data - home->shard->data};
    *view = NULL;
    if (in_home->is_swapped != home->is_swapped || in_home->is_read_only != home->is_read_only)
        return GS_OK;
    if (in_home->dtype == home->dtype)
        return locate(v, &wanted, view);
    if (!gs_is_complex(home->dtype) || in_home->dtype != gs_dtype_part(home->dtype))
        return GS_OK;
    const int part = wanted.offset % gs_dtype_size(home->dtype) != 0;
    wanted.offset -= part ? gs_dtype_size(in_home->dtype) : 0;
    gs_variable_view *whole_numbers = NULL;
    GS_TRY(locate(v, &wanted, &whole_numbers));
    *view = whole_numbers ? gs_variable_view_part(whole_numbers, part) : NULL;
    gs_variable_view_release(whole_numbers);
    return *view || !whole_numbers ? GS_OK : GS_NO_HOST_MEMORY;
}
