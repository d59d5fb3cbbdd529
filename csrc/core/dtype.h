/* The fourteen dtypes. Macros name a dtype by a tag, such as F32. Each tag T has a type in
 * memory, gs_stored_T, and a type for arithmetic, gs_value_T. gs_load_T and gs_store_T convert
 * between the two. */
#pragma once

#include "core/half.h"

/* Each of these lists expands X(tag, ...) once for every dtype of its kind. */
#define GS_BOOLEAN(X, ...) X(BOOL, __VA_ARGS__)
#define GS_UNSIGNED(X, ...) \
    X(U8, __VA_ARGS__) X(U16, __VA_ARGS__) X(U32, __VA_ARGS__) X(U64, __VA_ARGS__)
#define GS_SIGNED(X, ...) \
    X(I8, __VA_ARGS__) X(I16, __VA_ARGS__) X(I32, __VA_ARGS__) X(I64, __VA_ARGS__)
#define GS_FLOATS(X, ...) X(F16, __VA_ARGS__) X(F32, __VA_ARGS__) X(F64, __VA_ARGS__)
#define GS_COMPLEX(X, ...) X(C64, __VA_ARGS__) X(C128, __VA_ARGS__)
#define GS_INEXACT(...) GS_FLOATS(__VA_ARGS__) GS_COMPLEX(__VA_ARGS__)
#define GS_ORDERED(...) \
    GS_BOOLEAN(__VA_ARGS__) GS_UNSIGNED(__VA_ARGS__) GS_SIGNED(__VA_ARGS__) GS_FLOATS(__VA_ARGS__)
#define GS_EVERY(...) GS_ORDERED(__VA_ARGS__) GS_COMPLEX(__VA_ARGS__)

#define GS_DTYPE_ENUMERATOR(T, unused) GS_##T,
typedef enum { GS_EVERY(GS_DTYPE_ENUMERATOR, ) GS_DTYPE_COUNT } gs_dtype;

typedef struct {
    float re, im;
} gs_complex64;
typedef struct {
    double re, im;
} gs_complex128;

#define GS_DEFINE_DTYPE(T, Stored, Value, loaded, stored)    \
    typedef Stored gs_stored_##T;                            \
    typedef Value gs_value_##T;                              \
    GS_INLINE Value gs_load_##T(Stored x) { return loaded; } \
    GS_INLINE Stored gs_store_##T(Value x) { return stored; }
GS_DEFINE_DTYPE(BOOL, uint8_t, uint8_t, x != 0, x) /* Any byte but zero is true. */
GS_DEFINE_DTYPE(U8, uint8_t, uint8_t, x, x)
GS_DEFINE_DTYPE(U16, uint16_t, uint16_t, x, x)
GS_DEFINE_DTYPE(U32, uint32_t, uint32_t, x, x)
GS_DEFINE_DTYPE(U64, uint64_t, uint64_t, x, x)
GS_DEFINE_DTYPE(I8, int8_t, int8_t, x, x)
GS_DEFINE_DTYPE(I16, int16_t, int16_t, x, x)
GS_DEFINE_DTYPE(I32, int32_t, int32_t, x, x)
GS_DEFINE_DTYPE(I64, int64_t, int64_t, x, x)
GS_DEFINE_DTYPE(F16, uint16_t, float, gs_half_to_float(x), gs_float_to_half(x))
GS_DEFINE_DTYPE(F32, float, float, x, x)
GS_DEFINE_DTYPE(F64, double, double, x, x)
GS_DEFINE_DTYPE(C64, gs_complex64, gs_complex64, x, x)
GS_DEFINE_DTYPE(C128, gs_complex128, gs_complex128, x, x)

/* The tag of each dtype's real part. */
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

/* Properties of each dtype, which core/instantiate.h looks up by pasting the tag. */
#define GS_UNSIGNED_I8 U8
#define GS_UNSIGNED_I16 U16
#define GS_UNSIGNED_I32 U32
#define GS_UNSIGNED_I64 U64
#define GS_WIDTH_F16 2
#define GS_WIDTH_F32 4
#define GS_WIDTH_F64 8
#define GS_WIDTH_C64 8
#define GS_WIDTH_C128 16
#define GS_MATH_F16(name) name##f
#define GS_MATH_F32(name) name##f
#define GS_MATH_F64(name) name
#ifdef __CUDA_ARCH__
#define GS_CUDA_MATH(T, name) GS_PASTE(GS_MATH_, T)(name)
#else
#define GS_CUDA_MATH(T, name) (GS_PASTE(gs_value_, T)) gs_host_##name
#endif

/* Holds one element of any dtype, starting at the first byte. */
typedef union {
    uint64_t word[2];
    unsigned char byte[16];
} gs_scalar;

GS_INLINE bool gs_is_signed(gs_dtype t) { return t >= GS_I8 && t <= GS_I64; }
GS_INLINE bool gs_is_integer(gs_dtype t) { return t >= GS_U8 && t <= GS_I64; }
GS_INLINE bool gs_is_inexact(gs_dtype t) { return t >= GS_F16; }
GS_INLINE bool gs_is_complex(gs_dtype t) { return t >= GS_C64; }

/* The dtype of `t`'s real part. */
GS_INLINE gs_dtype gs_dtype_part(gs_dtype t) {
    if (t == GS_C64)
        return GS_F32;
    if (t == GS_C128)
        return GS_F64;
    return t;
}

/* Returns the unsigned dtype of the same size if `t` is a signed integer, and otherwise `t`. */
GS_INLINE gs_dtype gs_dtype_unsigned(gs_dtype t) {
    return gs_is_signed(t) ? (gs_dtype)(t - GS_I8 + GS_U8) : t;
}

#ifndef __cplusplus
GS_INLINE int gs_dtype_size(gs_dtype t) {
#define GS_DTYPE_SIZE(T, unused) sizeof(gs_stored_##T),
    static const uint8_t sizes[] = {GS_EVERY(GS_DTYPE_SIZE, )};
    return sizes[t];
}

/* Returns the alignment that `t` needs, which is also the unit in which its bytes are swapped. */
GS_INLINE int gs_dtype_alignment(gs_dtype t) { return gs_dtype_size(gs_dtype_part(t)); }

GS_INLINE const char *gs_dtype_name(gs_dtype t) {
    static const char *const names[] = {"bool",    "uint8",   "uint16",    "uint32",    "uint64",
                                        "int8",    "int16",   "int32",     "int64",     "float16",
                                        "float32", "float64", "complex64", "complex128"};
    return names[t];
}
#endif
