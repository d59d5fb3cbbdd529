// cuFFT's transforms, by their definition. It is as strict as cuFFT's documentation allows: it
// destroys the input of a transform to real numbers, and gives NaN if that was not symmetric.
#include "machine.h"

#include <complex>

namespace {

typedef std::complex<double> number;

enum { ALLOCATION_FAILED = 2, INVALID_VALUE = 4, EXECUTION_FAILED = 6, NO_WORKSPACE = 13 };
enum { REAL_TO_COMPLEX = 0x2a, COMPLEX_TO_REAL = 0x2c, WIDE = 0x40 };

struct plan {
    int64_t sides[3] = {1, 1, 1}, stride = 1, count = 0;
    int type = 0, direction = 0;
    cudaStream_t stream = nullptr;
    char *tables = nullptr, *work = nullptr, *input = nullptr, *result = nullptr;

    int64_t size() const { return sides[0] * sides[1] * sides[2]; }
    int64_t work_bytes() const { return size() * count; }
    int64_t opposite(int64_t at) const {
        const int64_t i = at / sides[2] / sides[1], j = at / sides[2] % sides[1], k = at % sides[2];
        return ((sides[0] - i) % sides[0] * sides[1] + (sides[1] - j) % sides[1]) * sides[2] +
               (sides[2] - k) % sides[2];
    }
};

std::mutex lock;
auto &plans = *new std::map<int, plan>;

plan &plan_of(int handle) {
    const std::lock_guard<std::mutex> guard(lock);
    return plans.at(handle);
}

void transform_axis(std::vector<number> &x, int64_t length, int64_t step, int direction) {
    std::vector<number> roots(length), y(x.size());
    for (int64_t k = 0; k < length; k++) {
        const number root = std::polar(1.0, direction * 2 * M_PI * double(k) / double(length));
        const bool is_on_an_axis = 4 * k % length == 0; // and so exact, as it is in cuFFT
        roots[k] = is_on_an_axis ? number(std::round(root.real()), std::round(root.imag())) : root;
    }
    for (int64_t at = 0; at < int64_t(x.size()); at++) {
        const int64_t k = at / step % length;
        for (int64_t j = 0; j < length; j++)
            y[at] += x[at + (j - k) * step] * roots[j * k % length];
    }
    x = y;
}

template <class R> void transform_one(const plan &p, int64_t which) {
    const bool takes_reals = (p.type & ~WIDE) == REAL_TO_COMPLEX;
    const bool gives_reals = (p.type & ~WIDE) == COMPLEX_TO_REAL;
    const int64_t length = p.sides[2], width = takes_reals || gives_reals ? length / 2 + 1 : length;
    const auto real_at = [&](char *data, int64_t at) -> R & {
        return *in_global_memory((R *)data + which * p.size() + at);
    };
    const auto complex_at = [&](char *data, int64_t at) -> std::complex<R> & {
        const int64_t first = p.stride > 1 ? which : which * (p.size() / length * width);
        return *in_global_memory((std::complex<R> *)data + first +
                                 (at / length * width + at % length) * p.stride);
    };
    std::vector<number> x(p.size());
    for (int64_t at = 0; at < p.size(); at++)
        x[at] = takes_reals           ? number(real_at(p.input, at))
                : at % length < width ? number(complex_at(p.input, at))
                                      : conj(number(complex_at(p.input, p.opposite(at))));
    bool is_symmetric = true;
    for (int64_t at = 0; gives_reals && at < p.size(); at++) {
        is_symmetric &= x[at] == conj(x[p.opposite(at)]);
        if (at % length < width)
            complex_at(p.input, at) = NAN;
    }
    const int direction = takes_reals ? -1 : gives_reals ? 1 : p.direction;
    for (int64_t axis = 2, step = 1; axis >= 0; step *= p.sides[axis--])
        transform_axis(x, p.sides[axis], step, direction);
    for (int64_t at = 0; at < p.size(); at++) {
        if (gives_reals)
            real_at(p.result, at) = R(is_symmetric ? x[at].real() : NAN);
        else if (at % length < width)
            complex_at(p.result, at) = x[at];
    }
}

void transform(const void *arguments) {
    const plan &p = *(const plan *)arguments;
    *in_global_memory(p.work) = *in_global_memory(p.work + p.work_bytes() - 1) = 0;
    for (int64_t which = 0; which < p.count; which++)
        p.type &WIDE ? transform_one<double>(p, which) : transform_one<float>(p, which);
}

} // namespace

SIM_EXPORT int cufftCreate(int *handle) {
    const std::lock_guard<std::mutex> guard(lock);
    *handle = plans.empty() ? 1 : plans.rbegin()->first + 1;
    plans[*handle] = {};
    return 0;
}

SIM_EXPORT int cufftDestroy(int handle) {
    if (plan_of(handle).tables)
        cudaFree(plan_of(handle).tables);
    const std::lock_guard<std::mutex> guard(lock);
    plans.erase(handle);
    return 0;
}

SIM_EXPORT long sim_fourier_plans() {
    const std::lock_guard<std::mutex> guard(lock);
    return long(plans.size());
}

SIM_EXPORT int cufftSetAutoAllocation(int, int allocates) { return allocates ? INVALID_VALUE : 0; }

SIM_EXPORT int cufftSetStream(int handle, cudaStream_t stream) {
    plan_of(handle).stream = stream;
    return 0;
}

SIM_EXPORT int cufftSetWorkArea(int handle, char *work) {
    plan_of(handle).work = work;
    return 0;
}

// Of the advanced layouts this has only that of interleaved complex transforms.
SIM_EXPORT int cufftMakePlanMany64(int handle, int rank, long long *sides, long long *input_sides,
                                   long long input_stride, long long input_distance,
                                   long long *result_sides, long long result_stride,
                                   long long result_distance, int type, long long count,
                                   size_t *work_bytes) {
    if (rank < 1 || rank > 3 || count < 1 || input_sides != result_sides ||
        (input_sides && (input_stride != count || result_stride != count || input_distance != 1 ||
                         result_distance != 1)))
        return INVALID_VALUE;
    plan &p = plan_of(handle);
    std::copy(sides, sides + rank, p.sides + 3 - rank);
    p.stride = input_sides ? count : 1, p.count = count, p.type = type;
    *work_bytes = p.work_bytes();
    return cudaMalloc((void **)&p.tables, 8 * p.size()) ? ALLOCATION_FAILED : 0;
}

SIM_EXPORT int cufftXtExec(int handle, char *input, char *result, int direction) {
    plan p = plan_of(handle);
    plan_of(handle).work = nullptr; // The caller may release it now.
    if (!p.work)
        return NO_WORKSPACE;
    if (((uintptr_t)input | (uintptr_t)result) % (p.type & WIDE ? 16 : 8))
        return INVALID_VALUE;
    p.input = input, p.result = result, p.direction = direction;
    static const sim_kernel kernel = {sizeof p, transform};
    const cudaLaunchConfig_t config = {{1, 1, 1}, {1, 1, 1}, 0, p.stream, nullptr, 0};
    void *arguments = &p;
    return cudaLaunchKernelExC(&config, &kernel, &arguments) ? EXECUTION_FAILED : 0;
}
