/* Includes the file named by GS_TEMPLATE once for each dtype: C's stand-in for a template.
 *
 * The file sees TAG, its value type T, its WIDTH in bytes, FN(name) for gs_name_TAG, and one KIND_
 * macro that is true. With floats and complex numbers come the real type R, its PART_FN(name), and
 * its functions of the maths library: MATH(name), or CUDA_MATH(name) if C lacks it. */

/* This branch is one instance. The other branch includes this file once for each dtype. */
#ifdef TAG
#include GS_TEMPLATE
#undef TAG
#else

#define T GS_PASTE(gs_value_, TAG)
#define FN(name) GS_PASTE(gs_##name##_, TAG)
#define KIND_BOOLEAN (KIND == 'b')
#define KIND_UNSIGNED (KIND == 'u')
#define KIND_SIGNED (KIND == 'i')
#define KIND_FLOAT (KIND == 'f')
#define KIND_COMPLEX (KIND == 'c')
#define R GS_PASTE(gs_value_, GS_PASTE(GS_PART_, TAG))
#define MATH(name) GS_PASTE(GS_MATH_, GS_PASTE(GS_PART_, TAG))(name)
#define CUDA_MATH(name) GS_CUDA_MATH(GS_PASTE(GS_PART_, TAG), name)
#define PART_FN(name) GS_PASTE(gs_##name##_, GS_PASTE(GS_PART_, TAG))
#define WIDTH GS_PASTE(GS_WIDTH_, TAG)

#define KIND 'b'
#define TAG BOOL
#include "core/instantiate.h"
#undef KIND

#define KIND 'u'
#define TAG U8
#include "core/instantiate.h"
#define TAG U16
#include "core/instantiate.h"
#define TAG U32
#include "core/instantiate.h"
#define TAG U64
#include "core/instantiate.h"
#undef KIND

#define KIND 'i'
#define TAG I8
#include "core/instantiate.h"
#define TAG I16
#include "core/instantiate.h"
#define TAG I32
#include "core/instantiate.h"
#define TAG I64
#include "core/instantiate.h"
#undef KIND

#define KIND 'f'
#define TAG F16
#include "core/instantiate.h"
#define TAG F32
#include "core/instantiate.h"
#define TAG F64
#include "core/instantiate.h"
#undef KIND

#define KIND 'c'
#define TAG C64
#include "core/instantiate.h"
#define TAG C128
#include "core/instantiate.h"
#undef KIND

#undef T
#undef R
#undef FN
#undef WIDTH
#undef GS_TEMPLATE
#endif
