/* Matches the arguments of a vectorcall to the parameters of a gs_signature. */
#include "binding/arguments.h"

static PyObject *interned[GS_PARAMETER_COUNT];

const char *gs_parameter_name(gs_parameter parameter) {
#define PARAMETER_NAME(name) #name,
    static const char *const names[] = {GS_PARAMETERS(PARAMETER_NAME)};
    return names[parameter];
}

bool gs_init_parameters(void) {
    for (int p = 0; p < GS_PARAMETER_COUNT; p++)
        if (!(interned[p] = PyUnicode_InternFromString(gs_parameter_name(p))))
            return false;
    return true;
}

/* Returns the parameter with this name, or GS_PARAMETER_COUNT. Names are usually interned, so it
 * compares pointers first. */
static int find_parameter(PyObject *name) {
    for (int p = 0; p < GS_PARAMETER_COUNT; p++)
        if (name == interned[p])
            return p;
    int p = 0;
    while (p < GS_PARAMETER_COUNT && PyUnicode_Compare(name, interned[p]) != 0)
        p++;
    return p;
}

static bool parse_keywords(gs_arguments *arguments, const gs_signature *signature,
                           PyObject *const *values, PyObject *kwnames) {
    uint32_t allowed = signature->keywords | GS_LAUNCH_KEYWORDS;
    for (int i = signature->unnamed; i < signature->positional; i++)
        allowed |= 1u << signature->order[i];
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(kwnames); k++) {
        PyObject *name = PyTuple_GET_ITEM(kwnames, k);
        const int p = find_parameter(name);
        if (!gs_has_bit(allowed, p))
            return GS_REFUSE(PyExc_TypeError, "%s() got an unexpected keyword argument %R",
                             arguments->function, name);
        if (arguments->value[p])
            return GS_REFUSE(PyExc_TypeError, "%s() got multiple values for argument %R",
                             arguments->function, name);
        arguments->value[p] = values[k];
    }
    return true;
}

bool gs_parse_arguments(gs_arguments *arguments, const gs_signature *signature,
                        PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    if (nargs > signature->positional)
        return GS_REFUSE(PyExc_TypeError,
                         "%s() takes at most %d positional arguments, but %zd were given",
                         arguments->function, signature->positional, nargs);
    for (int i = 0; i < nargs; i++)
        arguments->value[signature->order[i]] = args[i];
    if (kwnames && !parse_keywords(arguments, signature, args + nargs, kwnames))
        return false;

    uint32_t required = 0;
    for (int i = 0; i < signature->required; i++) {
        if (!arguments->value[signature->order[i]])
            return GS_REFUSE(PyExc_TypeError, "%s() needs %d operand%s", arguments->function,
                             signature->required, signature->required > 1 ? "s" : "");
        required |= 1u << signature->order[i];
    }
    const bool has_optional = kwnames || nargs > signature->required;
    for (int p = 0; has_optional && p < GS_PARAMETER_COUNT; p++)
        if (arguments->value[p] == Py_None && !gs_has_bit(required, p))
            arguments->value[p] = NULL;
    return true;
}
