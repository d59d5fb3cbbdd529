/* A task is a program together with the addresses and strides of the elements to run it on. */
#pragma once

#include "core/program.h"

typedef struct {
    int64_t extent;
    /* How far the index that argmin and argmax report moves with each step along this axis. */
    int64_t position_stride;
    bool reduced;
    /* Each operand's stride in bytes. It is 0 where the operand is broadcast or is reduced into. */
    int64_t stride[GS_MAX_OPERANDS];
} gs_axis;

typedef struct {
    const gs_program *program;
    gs_emit emit;
    /* Has a bit for each operand that is byte-swapped. Only host memory can be. */
    uint32_t swapped;
    int64_t position; /* The index that argmin and argmax report for the first element. */
    char *data[GS_MAX_OPERANDS];
    /* In a plan, the addresses of the program's tables, followed by those of its scatter-adds'
     * tables. gs_task_link writes them into the program. */
    char *const *tables;
    int rank;
    gs_axis axis[GS_MAX_AXES]; /* The innermost axis is first. No axis is empty. */
} gs_task;

/* One side of a strided copy. The strides are in bytes, and go with the gs_copy's `extent`. */
typedef struct {
    char *data;
    int64_t stride[GS_MAX_AXES];
} gs_strided;

/* A strided copy of items, which can also swap their byte order. */
typedef struct {
    gs_dtype dtype;
    int item_bytes; /* This differs from the dtype's size when the items are a reducer's states. */
    bool swap;
    int rank;
    int64_t extent[GS_MAX_AXES];
    gs_strided to, from;
} gs_copy;

/* Sets the strides of a dense array. `order` lists its axes from the outermost; NULL is C order. */
void gs_dense_strides(int64_t *stride, int64_t item_bytes, int ndim, const int64_t *shape,
                      const int8_t *order);

/* Lists the axes in `order` by falling `key`, except that axes whose key is 0 keep their places.
 * Returns whether any axis moved. */
bool gs_sort_axes(int8_t *order, int count, const int64_t *key);

/* Starts a task that has no axes yet, and whose reducers emit final results. */
void gs_task_init(gs_task *task, const gs_program *program);

/* Returns the bytes of the task that are in use. Unused axes are most of the struct, so copies,
 * such as gs_task_assign, leave them out. */
GS_INLINE size_t gs_task_size(const gs_task *task) {
    return offsetof(gs_task, axis) + task->rank * sizeof(gs_axis);
}
void gs_task_assign(gs_task *to, const gs_task *from);

/* If the task has tables, points it at a copy of its program that has these addresses for them. The
 * copy is made in `linked` and `constants`, of which gs_task_constants_to_link gives the length. */
void gs_task_link(gs_task *task, char *const *tables, gs_program *linked, gs_scalar *constants);
GS_INLINE int gs_task_constants_to_link(const gs_task *task) {
    return task->tables ? task->program->constants + 1 : 1;
}

int64_t gs_task_elements(const gs_task *task);
/* Returns the number of output elements of each reducer: the product of the unreduced axes. */
int64_t gs_task_outputs(const gs_task *task);
int gs_task_item_bytes(const gs_task *task, int operand);

/* Returns the bytes that the operand's distinct elements take. */
int64_t gs_task_footprint(const gs_task *task, int operand);

/* The range from an operand's lowest byte to just past its highest. */
typedef struct {
    char *low, *high;
} gs_bounds;
gs_bounds gs_task_bounds(const gs_task *task, int operand);

/* Returns the operand's grain: the largest power of two that divides its item size, its address
 * and its strides. */
int gs_task_grain_bytes(const gs_task *task, int operand);
bool gs_task_is_aligned(const gs_task *task, int operand);

/* Lists the axes along which the operand moves, by rising stride, and returns their number. */
int gs_task_operand_axes(const gs_task *task, int operand, int axes[GS_MAX_AXES]);

/* Returns whether the operand's axes lie in memory in another order than the task's. */
bool gs_task_is_transposed(const gs_task *task, int operand);
/* Returns whether the task is crosswise, which means that some input or output is transposed. */
bool gs_task_is_crosswise(const gs_task *task);

/* Returns whether the task has reducers and does not reduce its innermost axis. */
GS_INLINE bool gs_task_reduces_columns(const gs_task *task) {
    return task->program->reducers && task->rank && !task->axis[0].reduced;
}

/* Drops axes of length 1, puts the others in memory order, and joins neighbours that are
 * contiguous in every operand. All later code can then run plain loops over few axes. */
void gs_task_simplify(gs_task *task);

/* Points the operand at a dense array at `packed`, laid out in the operand's own memory order.
 * Fills `copy` with the copy that this makes necessary: into the dense array for an input, and
 * out of it for any other operand. */
void gs_task_pack(gs_task *task, int operand, char *packed, gs_copy *copy);

/* Makes the task that performs a copy. The items must be elements, not reducer states. */
void gs_task_init_copy(gs_task *task, const gs_copy *copy);

/* A partial holds the states of all reducers for all output elements, densely and in one block.
 * A reduction that is cut along a reduced axis emits one partial for each part, and a back end
 * merges them. */
int64_t gs_task_partial_bytes(const gs_task *task);
int64_t gs_task_partial_offset(const gs_task *task, int reducer);

/* Makes the task's reducers write their states to `partial` instead of writing their results. */
void gs_task_emit_partial(gs_task *task, char *partial, gs_emit emit);
