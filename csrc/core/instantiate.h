/* Includes the file named by GS_TEMPLATE once for each dtype: C's stand-in for a template.
 *
 * The file sees TAG, its value type T, FN(name) for gs_name_TAG, and one KIND_ macro that is
 * true. With floats and complex numbers come the real type R and MATH(name), its libm function. */

#define T GS_PASTE(gs_value_, TAG)
#define FN(name) GS_PASTE(gs_##name##_, TAG)
#define KIND_BOOLEAN (KIND == 'b')
#define KIND_UNSIGNED (KIND == 'u')
#define KIND_SIGNED (KIND == 'i')
#define KIND_FLOAT (KIND == 'f')
#define KIND_COMPLEX (KIND == 'c')

#define KIND 'b'
#define TAG BOOL
#include GS_TEMPLATE
#undef TAG
#undef KIND

#define KIND 'u'
#define TAG U8
#include GS_TEMPLATE
#undef TAG
#define TAG U16
#include GS_TEMPLATE
#undef TAG
#define TAG U32
#include GS_TEMPLATE
#undef TAG
#define TAG U64
#include GS_TEMPLATE
#undef TAG
#undef KIND

#define KIND 'i'
#define TAG I8
#include GS_TEMPLATE
#undef TAG
#define TAG I16
#include GS_TEMPLATE
#undef TAG
#define TAG I32
#include GS_TEMPLATE
#undef TAG
#define TAG I64
#include GS_TEMPLATE
#undef TAG
#undef KIND

#define R float
#define MATH(name) name##f
#define KIND 'f'
#define TAG F16
#include GS_TEMPLATE
#undef TAG
#define TAG F32
#include GS_TEMPLATE
#undef TAG
#undef KIND
#define KIND 'c'
#define TAG C64
#include GS_TEMPLATE
#undef TAG
#undef KIND
#undef R
#undef MATH

#define R double
#define MATH(name) name
#define KIND 'f'
#define TAG F64
#include GS_TEMPLATE
#undef TAG
#undef KIND
#define KIND 'c'
#define TAG C128
#include GS_TEMPLATE
#undef TAG
#undef KIND
#undef R
#undef MATH

#undef T
#undef FN
#undef GS_TEMPLATE
