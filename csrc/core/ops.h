/* The table of elementwise operations. A row yields the CPU's loops, the kernel's cases and the
 * Python function; the arithmetic is in core/ops/elementwise.h. */
#pragma once

#include "core/dtype.h"

#define GS_TEMPLATE "core/ops/elementwise.h"
#include "core/instantiate.h"

/* Lists of dtypes that leave the signed integers to their unsigned twins. */
#define GS_BITS(...) GS_BOOLEAN(__VA_ARGS__) GS_UNSIGNED(__VA_ARGS__)
#define GS_NUMBERS(...) GS_UNSIGNED(__VA_ARGS__) GS_INEXACT(__VA_ARGS__)
#define GS_SIGNLESS(...) GS_BOOLEAN(__VA_ARGS__) GS_NUMBERS(__VA_ARGS__)
#define GS_SINGLE(X, ...) X(F32, __VA_ARGS__)

/* clang-format off */
/* X(name, signature, dtypes, signed, promotion, ulps, cost, group, help...)
 *
 * signed     TWIN: signed integers use the unsigned code, whose bits agree. OWN: they have their own,
 *            if `dtypes` lists them. Division, remainder and right shift can never be TWIN.
 * promotion  NUMPY: as NumPy's ufunc of this name. COMPARING: likewise, but exact for any two
 *            integers. TRUTH: the operands are taken as bools. NONE: its builder chooses the dtype.
 * ulps       The most by which a real result may be off; 0 for NumPy's very bits. Tests read it.
 * cost       Rough instructions for one float32 element on a GPU.
 * group      The function of the kernel that holds its cases. Compile time grows with the square of
 *            a function's size, and only COMMON operations are unrolled.
 * help       Of a public operation: what it computes, an example's arguments, and their result.
 *
 * Steps run over a slot's padding too, so every operation must be harmless on any bits. */
#define GS_PUBLIC_OPS(X) \
    X(multiply,          BINARY,    GS_SIGNLESS, TWIN, NUMPY,     0,  1, COMMON, "x1 * x2",          "[1, 2], 3",    "[3, 6]") \
    X(add,               BINARY,    GS_SIGNLESS, TWIN, NUMPY,     0,  1, COMMON, "x1 + x2",          "[1, 2], 3",    "[4, 5]") \
    X(subtract,          BINARY,    GS_NUMBERS,  TWIN, NUMPY,     0,  1, COMMON, "x1 - x2",          "[4, 5], 3",    "[1, 2]") \
    X(divide,            BINARY,    GS_INEXACT,  OWN,  NUMPY,     0,  8, COMMON, "x1 / x2",          "[1, 3], 2",    "[0.5, 1.5]") \
    X(power,             BINARY,    GS_NUMBERS,  TWIN, NUMPY,     4, 80, MATHS,  "x1 ** x2",         "[1, 2], 3",    "[1, 8]") \
    X(minimum,           BINARY,    GS_ORDERED,  OWN,  NUMPY,     0,  2, COMMON, "the lesser value", "[1, 4], 3",    "[1, 3]") \
    X(maximum,           BINARY,    GS_ORDERED,  OWN,  NUMPY,     0,  2, COMMON, "the larger value", "[1, 4], 3",    "[3, 4]") \
    X(negative,          UNARY,     GS_NUMBERS,  TWIN, NUMPY,     0,  1, COMMON, "-x",               "[1, 2]",       "[-1, -2]") \
    X(abs,               PART,      GS_EVERY,    OWN,  NUMPY,     0,  1, COMMON, "the magnitude",    "[-1, 2]",      "[1, 2]") \
    X(square,            UNARY,     GS_NUMBERS,  TWIN, NUMPY,     0,  1, COMMON, "x * x",            "[2, 3]",       "[4, 9]") \
    X(conj,              UNARY,     GS_NUMBERS,  TWIN, NUMPY,     0,  1, COMMON, "the conjugate",    "[1 + 2j]",     "[1.-2.j]") \
    X(sqrt,              UNARY,     GS_INEXACT,  OWN,  NUMPY,     0, 10, MATHS,  "the square root",  "[4, 9]",       "[2., 3.]") \
    X(exp,               UNARY,     GS_INEXACT,  OWN,  NUMPY,     4, 12, MATHS,  "e ** x",           "[1]",          "[2.71828183]") \
    X(log,               UNARY,     GS_FLOATS,   OWN,  NUMPY,     4, 25, MATHS,  "the natural log",  "[2]",          "[0.69314718]") \
    X(sin,               UNARY,     GS_FLOATS,   OWN,  NUMPY,     4, 30, MATHS,  "the sine",         "[1]",          "[0.84147098]") \
    X(cos,               UNARY,     GS_FLOATS,   OWN,  NUMPY,     4, 30, MATHS,  "the cosine",       "[1]",          "[0.54030231]") \
    X(tanh,              UNARY,     GS_FLOATS,   OWN,  NUMPY,     4, 20, MATHS,  "tanh(x)",          "[1]",          "[0.76159416]") \
    X(less,              RELATION,  GS_ORDERED,  OWN,  COMPARING, 0,  1, COMMON, "x1 < x2",          "[1], 1",       "[False]") \
    X(less_equal,        RELATION,  GS_ORDERED,  OWN,  COMPARING, 0,  1, COMMON, "x1 <= x2",         "[1], 1",       "[ True]") \
    X(greater,           RELATION,  GS_ORDERED,  OWN,  COMPARING, 0,  1, COMMON, "x1 > x2",          "[1], 1",       "[False]") \
    X(greater_equal,     RELATION,  GS_ORDERED,  OWN,  COMPARING, 0,  1, COMMON, "x1 >= x2",         "[1], 1",       "[ True]") \
    X(equal,             RELATION,  GS_SIGNLESS, TWIN, COMPARING, 0,  1, COMMON, "x1 == x2",         "[1], 1",       "[ True]") \
    X(not_equal,         RELATION,  GS_SIGNLESS, TWIN, COMPARING, 0,  1, COMMON, "x1 != x2",         "[1], 1",       "[False]") \
    X(isnan,             PREDICATE, GS_SIGNLESS, TWIN, NUMPY,     0,  1, COMMON, "x != x",           "[np.nan]",     "[ True]") \
    X(isfinite,          PREDICATE, GS_SIGNLESS, TWIN, NUMPY,     0,  1, COMMON, "abs(x) < inf",     "[np.inf]",     "[False]") \
    X(logical_and,       BINARY,    GS_BOOLEAN,  OWN,  TRUTH,     0,  1, COMMON, "x1 and x2",        "[2], 0",       "[False]") \
    X(logical_or,        BINARY,    GS_BOOLEAN,  OWN,  TRUTH,     0,  1, COMMON, "x1 or x2",         "[2], 0",       "[ True]") \
    X(logical_not,       UNARY,     GS_BOOLEAN,  OWN,  TRUTH,     0,  1, COMMON, "not x",            "[2]",          "[False]") \
    X(bitwise_and,       BINARY,    GS_BITS,     TWIN, NUMPY,     0,  1, COMMON, "x1 & x2",          "[5, 6], 3",    "[1, 2]") \
    X(bitwise_or,        BINARY,    GS_BITS,     TWIN, NUMPY,     0,  1, COMMON, "x1 | x2",          "[4, 8], 1",    "[5, 9]") \
    X(bitwise_xor,       BINARY,    GS_BITS,     TWIN, NUMPY,     0,  1, COMMON, "x1 ^ x2",          "[5, 6], 3",    "[6, 5]") \
    X(invert,            UNARY,     GS_BITS,     TWIN, NUMPY,     0,  1, COMMON, "~x",               "[0, 1]",       "[-1, -2]")

/* Operations that are no ufunc. */
#define GS_HELPER_OPS(X) \
    X(where,             CHOICE,    GS_SIGNLESS, TWIN, NONE,      0,  1, COMMON, ) \
    X(real,              PART,      GS_COMPLEX,  OWN,  NONE,      0,  0, COMMON, ) \
    X(imag,              PART,      GS_COMPLEX,  OWN,  NONE,      0,  0, COMMON, ) \
    X(complex,           PAIR,      GS_COMPLEX,  OWN,  NONE,      0,  0, COMMON, ) \
    X(widening_multiply, WIDENING,  GS_SINGLE,   OWN,  NONE,      0,  3, COMMON, )
/* clang-format on */

typedef enum { GS_SIGNED_OWN, GS_SIGNED_TWIN } gs_signedness;
typedef enum {
    GS_PROMOTE_NUMPY,
    GS_PROMOTE_COMPARING,
    GS_PROMOTE_TRUTH,
    GS_PROMOTE_NONE
} gs_promotion;
typedef enum { GS_GROUP_COMMON, GS_GROUP_MATHS } gs_group;

#define GS_OPS(X)    \
    GS_PUBLIC_OPS(X) \
    GS_HELPER_OPS(X)

/* Signatures: the arity, then the dtypes of the result and of three arguments. */
#define GS_SIGNATURE_UNARY(T) 1, T, T, T, T
#define GS_SIGNATURE_BINARY(T) 2, T, T, T, T
#define GS_SIGNATURE_PREDICATE(T) 1, BOOL, T, T, T
#define GS_SIGNATURE_RELATION(T) 2, BOOL, T, T, T
#define GS_SIGNATURE_CHOICE(T) 3, T, BOOL, T, T
#define GS_SIGNATURE_PART(T) 1, GS_PART_##T, T, T, T
#define GS_SIGNATURE_PAIR(T) 2, T, GS_PART_##T, GS_PART_##T, T
#define GS_SIGNATURE_WIDENING(T) 2, F64, T, T, T

/* Casts, X(destination): a second list of the tags, as a macro cannot expand inside itself. */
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
/* clang-format on */

#define GS_OP_ENUMERATOR(name, ...) GS_OP_##name,
#define GS_CAST_ENUMERATOR(To) GS_OP_to_##To,
                typedef enum {
                    GS_OPS(GS_OP_ENUMERATOR) GS_CASTS(GS_CAST_ENUMERATOR) GS_OP_COUNT
                } gs_op;

/* A step's code names an operation at a dtype. */
#define GS_STEP_CODE(op, dtype) ((int)(op) * (int)GS_DTYPE_COUNT + (int)(dtype))
enum { GS_STEP_CODES = GS_STEP_CODE(GS_OP_COUNT, 0) };

/* Expands GS_STEP(name, dtype, group, arity, Result, A, B, C), which the user of this macro
 * defines, for every step that exists. */
#define GS_EACH_STEP GS_OPS(GS_STEPS_OF_OP) GS_CASTS(GS_STEPS_OF_CAST)
#define GS_STEPS_OF_OP(name, signature, dtypes, signedness, promotion, ulps, cost, group, ...) \
    dtypes(GS_STEP_OF_OP, name, GS_SIGNATURE_##signature, GS_GROUP_##group)
#define GS_STEP_OF_OP(T, name, signature, group) GS_APPLY(GS_STEP, name, T, group, signature(T))
#define GS_STEPS_OF_CAST(To) GS_EVERY(GS_STEP_OF_CAST, To)
#define GS_STEP_OF_CAST(From, To) GS_STEP(to_##To, From, GS_GROUP_COMMON, 1, To, From, From, From)

/* Calls a step's function with as many of three arguments as it takes. */
#define GS_CALL_1(function, a, b, c) function(a)
#define GS_CALL_2(function, a, b, c) function(a, b)
#define GS_CALL_3(function, a, b, c) function(a, b, c)

#ifndef __cplusplus
typedef struct {
    uint16_t code;
    uint8_t arity; /* 0 where the operation is not defined for the dtype */
    gs_dtype result;
} gs_step_info;

typedef struct {
    const char *name;
    uint8_t arity, signedness, promotion, ulps, cost, group;
} gs_op_info;

gs_op_info gs_op_describe(gs_op op);
int gs_step_cost(int code); /* its operation's, which wide dtypes multiply */
gs_step_info gs_step_find(gs_op op, gs_dtype dtype);
GS_INLINE gs_op gs_cast_op(gs_dtype to) { return (gs_op)(GS_OP_to_BOOL + to); }
#endif
