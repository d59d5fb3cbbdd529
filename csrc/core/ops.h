/* Elementwise operations (gs_op), and the steps that apply an operation at one dtype. Everything
 * here is generated from the table in core/ops/table.h. */
#pragma once

#include "core/dtype.h"
#include "core/ops/host_math.h"
#include "core/ops/table.h"

/* The step divide_by takes a divisor between this and its reciprocal. */
#define GS_MAX_QUICK_DIVISOR 0x1p40
/* It is quick for a dividend with this margin, which in float32 is from 2^-80 to 2^81. */
#define GS_QUICK_MARGIN (47u << 24)

#define GS_TEMPLATE "core/ops/elementwise.h"
#include "core/instantiate.h"
#include "core/ops/distributions.h"

typedef enum { GS_SIGNED_OWN, GS_SIGNED_TWIN } gs_signedness;
typedef enum {
    GS_PROMOTE_NUMPY,
    GS_PROMOTE_COMPARING,
    GS_PROMOTE_TRUTH,
    GS_PROMOTE_DOUBLE,
    GS_PROMOTE_NONE
} gs_promotion;

/* Steps are divided into groups, and a kernel has one function for each group, because compile
 * time grows with the square of a function's size. The group in the table applies to float32 and
 * float64. At other dtypes, every step outside COMMON is called rare. Only the strip kernel has
 * the rare steps, because they are not worth their code and registers in both kernels. */
#define GS_TILE_GROUPS(X) X(COMMON) X(PLAIN) X(MATHS) X(POWERS) X(ANGLES) X(SPECIAL)
#define GS_RARE_GROUPS(X) X(RARE) X(COMPLEX)
#define GS_GROUP_ENUMERATOR(name) GS_GROUP_##name,
typedef enum { GS_TILE_GROUPS(GS_GROUP_ENUMERATOR) GS_RARE_GROUPS(GS_GROUP_ENUMERATOR) } gs_group;
#define GS_GROUP_AT(T, group)                                                              \
    ((group) == GS_GROUP_COMMON || GS_##T == GS_F32 || GS_##T == GS_F64 ? (group)          \
     : GS_##T >= GS_C64                                                 ? GS_GROUP_COMPLEX \
                                                                        : GS_GROUP_RARE)

#define GS_OPS(X) GS_NUMPY_OPS(X) GS_SPECIAL_OPS(X) GS_HELPER_OPS(X)

/* Each signature lists the arity, the dtype of the result, and the dtypes of three arguments. */
#define GS_SIGNATURE_UNARY(T) 1, T, T, T, T
#define GS_SIGNATURE_BINARY(T) 2, T, T, T, T
#define GS_SIGNATURE_TERNARY(T) 3, T, T, T, T
#define GS_SIGNATURE_PREDICATE(T) 1, BOOL, T, T, T
#define GS_SIGNATURE_RELATION(T) 2, BOOL, T, T, T
#define GS_SIGNATURE_CHOICE(T) 3, T, BOOL, T, T
#define GS_SIGNATURE_PART(T) 1, GS_PART_##T, T, T, T
#define GS_SIGNATURE_PAIR(T) 2, T, GS_PART_##T, GS_PART_##T, T
#define GS_SIGNATURE_WIDENING(T) 2, F64, T, T, T
#define GS_SIGNATURE_SCALING(T) 2, T, T, I64, T
#define GS_SIGNATURE_COUNT(T) 1, U8, T, T, T
#define GS_SIGNATURE_EXPONENT(T) 1, I32, T, T, T
#define GS_SIGNATURE_LOOKUP(T) 3, T, U64, U64, U64
#define GS_SIGNATURE_SEARCH(T) 3, I64, T, U64, U64
#define GS_SIGNATURE_BLOCK(T) 3, C128, T, T, T
#define GS_SIGNATURE_HALF(T) 2, GS_HALF_##T, T, U64, T
#define GS_SIGNATURE_UNIT(T) 1, GS_UNIT_##T, T, T, T
#define GS_SIGNATURE_NORMALS(T) 1, GS_NORMALS_##T, T, T, T
#define GS_SIGNATURE_DRAW(T) 2, F64, T, F64, F64
#define GS_SIGNATURE_TRIALS(T) 3, F64, T, F64, F64
#define GS_HALF_U64 U32
#define GS_HALF_C128 U64
#define GS_UNIT_U32 F32
#define GS_UNIT_U64 F64
#define GS_NORMALS_U64 C64
#define GS_NORMALS_C128 C128

/* Expands X(destination) for each cast. The tags are listed a second time here, because a macro
 * cannot expand inside itself. */
/* clang-format off */
#define GS_CASTS(X) \
    X(BOOL) X(U8) X(U16) X(U32) X(U64) X(I8) X(I16) X(I32) X(I64) X(F16) X(F32) X(F64) \
    X(C64) X(C128)
/* clang-format on */

#define GS_DEFINE_CAST(From, To, converted)                          \
    GS_INLINE gs_value_##To gs_to_##To##_##From(gs_value_##From a) { \
        return converted(From, To, a);                               \
    }
#define GS_AS_TRUTH(From, To, a) (gs_real_##From(a) != 0) | (gs_imag_##From(a) != 0)
#define GS_AS_REAL(From, To, a) (gs_value_##To) gs_real_##From(a)
#define GS_AS_HALF(From, To, a)                                                \
    sizeof gs_real_##From(a) == 8 ? gs_round_to_odd((double)gs_real_##From(a)) \
                                  : (float)gs_real_##From(a)
#define GS_AS_COMPLEX(From, To, a) gs_complex_##To(gs_real_##From(a), gs_imag_##From(a))
#define GS_CASTS_TO(To, converted) GS_EVERY(GS_DEFINE_CAST, To, GS_AS_##converted)
/* clang-format off */
GS_CASTS_TO(BOOL, TRUTH) GS_CASTS_TO(F16, HALF) GS_CASTS_TO(F32, REAL) GS_CASTS_TO(F64, REAL)
GS_CASTS_TO(U8, REAL) GS_CASTS_TO(U16, REAL) GS_CASTS_TO(U32, REAL) GS_CASTS_TO(U64, REAL)
GS_CASTS_TO(I8, REAL) GS_CASTS_TO(I16, REAL) GS_CASTS_TO(I32, REAL) GS_CASTS_TO(I64, REAL)
GS_CASTS_TO(C64, COMPLEX) GS_CASTS_TO(C128, COMPLEX)

#define GS_OP_ENUMERATOR(name, ...) GS_OP_##name,
#define GS_CAST_ENUMERATOR(To) GS_OP_to_##To,
typedef enum { GS_OPS(GS_OP_ENUMERATOR) GS_CASTS(GS_CAST_ENUMERATOR) GS_OP_COUNT } gs_op;
/* clang-format on */

/* A step's code is one number that identifies both its operation and its dtype. */
#define GS_STEP_CODE(op, dtype) ((int)(op) * (int)GS_DTYPE_COUNT + (int)(dtype))
enum { GS_STEP_CODES = GS_STEP_CODE(GS_OP_COUNT, 0) };

/* GS_EACH_STEP expands GS_STEP(name, dtype, group, arity, Result, A, B, C) for every step that
 * exists. The file that uses it must define GS_STEP. */
#define GS_EACH_STEP GS_OPS(GS_STEPS_OF_OP) GS_CAST_PAIRS(GS_STEP_OF_CAST)
#define GS_STEPS_OF_OP(name, signature, dtypes, signedness, promotion, ulps, cost, group, ...) \
    dtypes(GS_STEP_OF_OP, name, GS_SIGNATURE_##signature, GS_GROUP_##group)
#define GS_STEP_OF_OP(T, name, signature, group) \
    GS_APPLY(GS_STEP, name, T, GS_GROUP_AT(T, group), signature(T))
#define GS_STEP_OF_CAST(From, To) GS_STEP(to_##To, From, GS_GROUP_COMMON, 1, To, From, From, From)

/* Calls a step's function with as many of three arguments as it takes. */
#define GS_CALL_1(function, a, b, c) function(a)
#define GS_CALL_2(function, a, b, c) function(a, b)
#define GS_CALL_3(function, a, b, c) function(a, b, c)

#ifndef __cplusplus
typedef struct {
    uint16_t code;
    uint8_t arity; /* This is 0 if the operation is not defined for the dtype. */
    uint8_t group;
    gs_dtype result, second; /* The dtypes of the result and of the second argument. */
} gs_step_info;

typedef struct {
    const char *name;
    uint8_t arity, signedness, promotion, ulps, cost;
} gs_op_info;

gs_op_info gs_op_describe(gs_op op);
/* Returns the cost of the step's operation, multiplied by a factor for wide and complex dtypes. */
int gs_step_cost(int code);
gs_group gs_step_group(int code);
/* Returns the step that applies `op` at `dtype`. A signed dtype may get the unsigned step. */
gs_step_info gs_step_find(gs_op op, gs_dtype dtype);
GS_INLINE gs_op gs_cast_op(gs_dtype to) { return (gs_op)(GS_OP_to_BOOL + to); }
#endif
