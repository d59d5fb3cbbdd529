// The driver's compiler. The simulator cannot run PTX, so by default it refuses it, as an old
// driver does. With "ptx=accept" it gives a kernel that does nothing, after "compile_ms=N". With
// "ptx_folder=PATH" it also saves each module there.
#include "machine.h"

#include <fstream>
#include <thread>

struct sim_library {};

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *ptx, cudaJitOption *, void **,
                                unsigned, void *, void **, unsigned) {
    machine &m = the_machine();
    std::unique_lock<std::mutex> guard(m.lock);
    const long number = m.counters["compilations"]++;
    if (m.settings.count("ptx_folder"))
        std::ofstream(m.settings["ptx_folder"] + "/" + std::to_string(number) + ".ptx")
            << (const char *)ptx;
    const int ms = m.settings.count("compile_ms") ? std::stoi(m.settings["compile_ms"]) : 0;
    const bool accepts = m.settings["ptx"] == "accept";
    guard.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(ms));
    if (ms)
        fprintf(stderr, "simulator: compiled\n");
    if (!accepts)
        return cudaErrorUnsupportedPtxVersion;
    guard.lock();
    m.counters["libraries"]++;
    *library = new sim_library;
    return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t, const char *) {
    static const sim_kernel idle = {1, [](const void *) {}};
    *kernel = &idle;
    return cudaSuccess;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    SIM_CALL;
    m.counters["libraries"]--;
    delete library;
    return cudaSuccess;
}
