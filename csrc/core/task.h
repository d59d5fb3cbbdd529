/* A task: a program, with the addresses and strides of the elements to run it on. */
#pragma once

#include "core/program.h"

typedef struct {
    int64_t extent;
    int64_t position_stride; /* how the index that argmax reports moves along this axis */
    bool reduced;
    int64_t stride[GS_MAX_OPERANDS]; /* in bytes; 0 where an operand is broadcast or reduced into */
} gs_axis;

typedef struct {
    const gs_program *program;
    gs_emit emit;
    uint32_t swapped; /* a bit for each operand in the other byte order; host memory only */
    int64_t position; /* of the first element */
    char *data[GS_MAX_OPERANDS];
    char *const
        *tables; /* in a plan: their addresses and the scatter-adds', for execution to link */
    int rank;
    gs_axis axis[GS_MAX_AXES]; /* innermost first; none is empty */
} gs_task;

/* A strided copy of items. Each side's strides go with `extent`. */
typedef struct {
    char *data;
    int64_t stride[GS_MAX_AXES];
} gs_strided;

typedef struct {
    gs_dtype dtype;
    int item_bytes; /* differs from the dtype's size for the states of a reducer */
    bool swap;
    int rank;
    int64_t extent[GS_MAX_AXES];
    gs_strided to, from;
} gs_copy;

/* The strides of a dense array. `order` lists its axes from the outermost; NULL is C order. */
void gs_dense_strides(int64_t *stride, int64_t item_bytes, int ndim, const int64_t *shape,
                      const int8_t *order);

/* Orders axes by falling `key`, but those whose key is 0 keep their places. Returns whether any
 * moved. */
bool gs_sort_axes(int8_t *order, int count, const int64_t *key);

/* A task of no axes, which emits results. */
void gs_task_init(gs_task *task, const gs_program *program);

/* A task's bytes up to its unused axes, which are most of the struct; and assignment of those. */
GS_INLINE size_t gs_task_size(const gs_task *task) {
    return offsetof(gs_task, axis) + task->rank * sizeof(gs_axis);
}
void gs_task_assign(gs_task *to, const gs_task *from);

int64_t gs_task_elements(const gs_task *task);
int64_t gs_task_outputs(const gs_task *task);
int gs_task_item_bytes(const gs_task *task, int operand);

/* The bytes of the operand's distinct elements. */
int64_t gs_task_footprint(const gs_task *task, int operand);

/* From the operand's lowest byte to just past its highest. */
typedef struct {
    char *low, *high;
} gs_bounds;
gs_bounds gs_task_bounds(const gs_task *task, int operand);

/* The largest power of two that divides the operand's item size, address and strides. */
int gs_task_grain_bytes(const gs_task *task, int operand);
bool gs_task_is_aligned(const gs_task *task, int operand);

/* Lists the axes along which the operand moves, by rising stride, and returns their number. */
int gs_task_operand_axes(const gs_task *task, int operand, int axes[GS_MAX_AXES]);

/* Whether the operand's memory order is not the task's; and whether any input's or store's is. */
bool gs_task_is_transposed(const gs_task *task, int operand);
bool gs_task_is_crosswise(const gs_task *task);

/* Whether it has reducers, and keeps its innermost axis. */
GS_INLINE bool gs_task_reduces_columns(const gs_task *task) {
    return task->program->reducers && task->rank && !task->axis[0].reduced;
}

/* Drops axes of length 1, puts the others in memory order and joins those that continue each
 * other, so that every later stage runs plain loops over few axes. */
void gs_task_simplify(gs_task *task);

/* Points the operand at a dense array at `packed`, laid out in the operand's own memory order, and
 * fills `copy` with the copy that it then needs: into that array for an input, out of it for the
 * rest. */
void gs_task_pack(gs_task *task, int operand, char *packed, gs_copy *copy);

/* The task of a copy, which must not be one of states. */
void gs_task_init_copy(gs_task *task, const gs_copy *copy);

/* A partial is the states of all reducers for all outputs, dense and in one block. A reduction that
 * is cut along a reduced axis emits one partial for each cut, and a back end merges them. */
int64_t gs_task_partial_bytes(const gs_task *task);
int64_t gs_task_partial_offset(const gs_task *task, int reducer);

/* Makes the task's reducers write their states to that partial, in place of their results. */
void gs_task_emit_partial(gs_task *task, char *partial, gs_emit emit);
