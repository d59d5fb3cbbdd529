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

/* X(name, signature, dtypes, summary, example's arguments, example's result).
 * NumPy's ufunc of the same name decides the promotion. */
/* clang-format off */
#define GS_PUBLIC_OPS(X) \
    X(multiply,      BINARY,    GS_SIGNLESS, "x1 * x2",          "[1, 2], 3",    "[3, 6]") \
    X(add,           BINARY,    GS_SIGNLESS, "x1 + x2",          "[1, 2], 3",    "[4, 5]") \
    X(subtract,      BINARY,    GS_NUMBERS,  "x1 - x2",          "[4, 5], 3",    "[1, 2]") \
    X(divide,        BINARY,    GS_INEXACT,  "x1 / x2",          "[1, 3], 2",    "[0.5, 1.5]") \
    X(power,         BINARY,    GS_NUMBERS,  "x1 ** x2",         "[1, 2], 3",    "[1, 8]") \
    X(minimum,       BINARY,    GS_ORDERED,  "the lesser value", "[1, 4], 3",    "[1, 3]") \
    X(maximum,       BINARY,    GS_ORDERED,  "the larger value", "[1, 4], 3",    "[3, 4]") \
    X(negative,      UNARY,     GS_NUMBERS,  "-x",               "[1, 2]",       "[-1, -2]") \
    X(abs,           PART,      GS_EVERY,    "the magnitude",    "[-1, 2]",      "[1, 2]") \
    X(square,        UNARY,     GS_NUMBERS,  "x * x",            "[2, 3]",       "[4, 9]") \
    X(conj,          UNARY,     GS_NUMBERS,  "the conjugate",    "[1 + 2j]",     "[1.-2.j]") \
    X(sqrt,          UNARY,     GS_INEXACT,  "the square root",  "[4, 9]",       "[2., 3.]") \
    X(exp,           UNARY,     GS_INEXACT,  "e ** x",           "[1]",          "[2.71828183]") \
    X(log,           UNARY,     GS_FLOATS,   "the natural log",  "[2]",          "[0.69314718]") \
    X(sin,           UNARY,     GS_FLOATS,   "the sine",         "[1]",          "[0.84147098]") \
    X(cos,           UNARY,     GS_FLOATS,   "the cosine",       "[1]",          "[0.54030231]") \
    X(tanh,          UNARY,     GS_FLOATS,   "tanh(x)",          "[1]",          "[0.76159416]") \
    X(less,          RELATION,  GS_ORDERED,  "x1 < x2",          "[1], 1",       "[False]") \
    X(less_equal,    RELATION,  GS_ORDERED,  "x1 <= x2",         "[1], 1",       "[ True]") \
    X(greater,       RELATION,  GS_ORDERED,  "x1 > x2",          "[1], 1",       "[False]") \
    X(greater_equal, RELATION,  GS_ORDERED,  "x1 >= x2",         "[1], 1",       "[ True]") \
    X(equal,         RELATION,  GS_SIGNLESS, "x1 == x2",         "[1], 1",       "[ True]") \
    X(not_equal,     RELATION,  GS_SIGNLESS, "x1 != x2",         "[1], 1",       "[False]") \
    X(isnan,         PREDICATE, GS_SIGNLESS, "x != x",           "[np.nan]",     "[ True]") \
    X(isfinite,      PREDICATE, GS_SIGNLESS, "abs(x) < inf",     "[np.inf]",     "[False]") \
    X(logical_and,   BINARY,    GS_BOOLEAN,  "x1 and x2",        "[2], 0",       "[False]") \
    X(logical_or,    BINARY,    GS_BOOLEAN,  "x1 or x2",         "[2], 0",       "[ True]") \
    X(logical_not,   UNARY,     GS_BOOLEAN,  "not x",            "[2]",          "[False]") \
    X(bitwise_and,   BINARY,    GS_BITS,     "x1 & x2",          "[5, 6], 3",    "[1, 2]") \
    X(bitwise_or,    BINARY,    GS_BITS,     "x1 | x2",          "[4, 8], 1",    "[5, 9]") \
    X(bitwise_xor,   BINARY,    GS_BITS,     "x1 ^ x2",          "[5, 6], 3",    "[6, 5]") \
    X(invert,        UNARY,     GS_BITS,     "~x",               "[0, 1]",       "[-1, -2]")

/* Operations that are no ufunc. */
#define GS_HELPER_OPS(X) \
    X(where,             CHOICE,   GS_SIGNLESS, "", "", "") \
    X(real,              PART,     GS_COMPLEX,  "", "", "") \
    X(imag,              PART,     GS_COMPLEX,  "", "", "") \
    X(complex,           PAIR,     GS_COMPLEX,  "", "", "") \
    X(widening_multiply, WIDENING, GS_SINGLE,   "", "", "")
/* clang-format on */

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

#define GS_PART_BOOL BOOL
#define GS_PART_U8 U8
#define GS_PART_U16 U16
#define GS_PART_U32 U32
#define GS_PART_U64 U64
#define GS_PART_I8 I8
#define GS_PART_I16 I16
#define GS_PART_I32 I32
#define GS_PART_I64 I64
#define GS_PART_F16 F16
#define GS_PART_F32 F32
#define GS_PART_F64 F64
#define GS_PART_C64 F32
#define GS_PART_C128 F64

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
#define GS_DEFINE_REAL_CASTS(To) GS_EVERY(GS_DEFINE_CAST, To, GS_AS_REAL)
GS_EVERY(GS_DEFINE_CAST, BOOL, GS_AS_TRUTH)
GS_DEFINE_REAL_CASTS(U8)
GS_DEFINE_REAL_CASTS(U16)
GS_DEFINE_REAL_CASTS(U32)
GS_DEFINE_REAL_CASTS(U64)
GS_DEFINE_REAL_CASTS(I8)
GS_DEFINE_REAL_CASTS(I16)
GS_DEFINE_REAL_CASTS(I32)
GS_DEFINE_REAL_CASTS(I64)
GS_EVERY(GS_DEFINE_CAST, F16, GS_AS_HALF)
GS_DEFINE_REAL_CASTS(F32)
GS_DEFINE_REAL_CASTS(F64)
GS_EVERY(GS_DEFINE_CAST, C64, GS_AS_COMPLEX)
GS_EVERY(GS_DEFINE_CAST, C128, GS_AS_COMPLEX)

#define GS_OP_ENUMERATOR(name, ...) GS_OP_##name,
#define GS_CAST_ENUMERATOR(To) GS_OP_to_##To,
typedef enum { GS_OPS(GS_OP_ENUMERATOR) GS_CASTS(GS_CAST_ENUMERATOR) GS_OP_COUNT } gs_op;

/* A step's code names an operation at a dtype. */
#define GS_STEP_CODE(op, dtype) ((int)(op) * (int)GS_DTYPE_COUNT + (int)(dtype))
enum { GS_STEP_CODES = GS_STEP_CODE(GS_OP_COUNT, 0) };

/* Expands GS_STEP(name, dtype, arity, Result, A, B, C), which the user of this macro defines, for
 * every step that exists. */
#define GS_EACH_STEP GS_OPS(GS_STEPS_OF_OP) GS_CASTS(GS_STEPS_OF_CAST)
#define GS_STEPS_OF_OP(name, signature, dtypes, ...) \
    dtypes(GS_STEP_OF_OP, name, GS_SIGNATURE_##signature)
#define GS_STEP_OF_OP(T, name, signature) GS_APPLY(GS_STEP, name, T, signature(T))
#define GS_STEPS_OF_CAST(To) GS_EVERY(GS_STEP_OF_CAST, To)
#define GS_STEP_OF_CAST(From, To) GS_STEP(to_##To, From, 1, To, From, From, From)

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

gs_step_info gs_step_find(gs_op op, gs_dtype dtype);
const char *gs_op_name(gs_op op);
GS_INLINE gs_op gs_cast_op(gs_dtype to) { return (gs_op)(GS_OP_to_BOOL + to); }
#endif
