/* The part of the CUDA runtime that the engine uses, so that the simulator needs no toolkit. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUDART_VERSION 13000

#define SIM_ERRORS(X)                         \
    X(cudaSuccess, 0)                         \
    X(cudaErrorInvalidValue, 1)               \
    X(cudaErrorMemoryAllocation, 2)           \
    X(cudaErrorInitializationError, 3)        \
    X(cudaErrorInvalidConfiguration, 9)       \
    X(cudaErrorStubLibrary, 34)               \
    X(cudaErrorInsufficientDriver, 35)        \
    X(cudaErrorCallRequiresNewerDriver, 36)   \
    X(cudaErrorDevicesUnavailable, 46)        \
    X(cudaErrorInvalidDeviceFunction, 98)     \
    X(cudaErrorNoDevice, 100)                 \
    X(cudaErrorInvalidDevice, 101)            \
    X(cudaErrorNoKernelImageForDevice, 209)   \
    X(cudaErrorUnsupportedPtxVersion, 222)    \
    X(cudaErrorOperatingSystem, 304)          \
    X(cudaErrorInvalidResourceHandle, 400)    \
    X(cudaErrorNotReady, 600)                 \
    X(cudaErrorIllegalAddress, 700)           \
    X(cudaErrorLaunchOutOfResources, 701)     \
    X(cudaErrorPeerAccessAlreadyEnabled, 704) \
    X(cudaErrorTooManyPeers, 711)             \
    X(cudaErrorIllegalInstruction, 715)       \
    X(cudaErrorMisalignedAddress, 716)        \
    X(cudaErrorNotSupported, 801)             \
    X(cudaErrorSystemDriverMismatch, 803)     \
    X(cudaErrorUnknown, 999)
#define SIM_ENUMERATOR(name, code) name = code,
typedef enum { SIM_ERRORS(SIM_ENUMERATOR) } cudaError_t;

typedef struct sim_stream *cudaStream_t;
typedef struct sim_event *cudaEvent_t;
typedef struct sim_pool *cudaMemPool_t;
typedef struct sim_library *cudaLibrary_t;
typedef const void *cudaKernel_t;
enum cudaJitOption { cudaJitErrorLogBuffer = 5, cudaJitErrorLogBufferSizeBytes = 6 };
typedef struct {
    unsigned x, y, z;
} dim3;

enum {
    cudaStreamNonBlocking = 1,
    cudaEventDisableTiming = 2,
    cudaHostAllocPortable = 1,
    cudaHostRegisterPortable = 1,
    cudaLaunchAttributeProgrammaticStreamSerialization = 6,
    cudaMemcpyDefault = 4,
    cudaDevAttrMemoryPoolsSupported = 115,
    cudaMemPoolAttrReleaseThreshold = 4,
    cudaMemPoolAttrReservedMemCurrent = 5,
    cudaMemAllocationTypePinned = 1,
    cudaMemLocationTypeDevice = 1,
    cudaMemAccessFlagsProtReadWrite = 3,
    cudaMemoryTypeUnregistered = 0,
    cudaMemoryTypeDevice = 2,
};

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerMultiprocessor;
    int major, minor, multiProcessorCount, warpSize, maxThreadsPerBlock,
        maxThreadsPerMultiProcessor;
    int maxThreadsDim[3], maxGridSize[3];
};
struct cudaFuncAttributes {
    int numRegs, ptxVersion;
};
typedef struct {
    int id;
    union {
        int programmaticStreamSerializationAllowed;
    } val;
} cudaLaunchAttribute;
typedef struct {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
} cudaLaunchConfig_t;
struct cudaMemLocation {
    int type, id;
};
struct cudaMemPoolProps {
    int allocType;
    struct cudaMemLocation location;
};
struct cudaMemAccessDesc {
    struct cudaMemLocation location;
    int flags;
};
struct cudaPointerAttributes {
    int type, device;
};

const char *cudaGetErrorName(cudaError_t);
const char *cudaGetErrorString(cudaError_t);
cudaError_t cudaDriverGetVersion(int *);
cudaError_t cudaGetDriverEntryPointByVersion(const char *, void **, unsigned, unsigned long long,
                                             void *);
cudaError_t cudaGetDeviceCount(int *);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *, int);
cudaError_t cudaDeviceGetAttribute(int *, int, int);
cudaError_t cudaSetDevice(int);
cudaError_t cudaDeviceCanAccessPeer(int *, int, int);
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned);
cudaError_t cudaStreamQuery(cudaStream_t);
cudaError_t cudaStreamSynchronize(cudaStream_t);
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *, unsigned);
cudaError_t cudaEventDestroy(cudaEvent_t);
cudaError_t cudaGetLastError(void);
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed = 2 };
cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *);
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t);
cudaError_t cudaEventQuery(cudaEvent_t);
cudaError_t cudaEventSynchronize(cudaEvent_t);
cudaError_t cudaEventElapsedTime(float *, cudaEvent_t, cudaEvent_t);

cudaError_t cudaMalloc(void **, size_t);
cudaError_t cudaFree(void *);
cudaError_t cudaHostAlloc(void **, size_t, unsigned);
cudaError_t cudaFreeHost(void *);
cudaError_t cudaHostRegister(void *, size_t, unsigned);
cudaError_t cudaHostUnregister(void *);
cudaError_t cudaMemGetInfo(size_t *, size_t *);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *, const void *);
cudaError_t cudaMemPoolCreate(cudaMemPool_t *, const struct cudaMemPoolProps *);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, int, void *);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, int, void *);
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t, const struct cudaMemAccessDesc *, size_t);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t);
cudaError_t cudaMallocFromPoolAsync(void **, size_t, cudaMemPool_t, cudaStream_t);
cudaError_t cudaFreeAsync(void *, cudaStream_t);
cudaError_t cudaMemcpyAsync(void *, const void *, size_t, int, cudaStream_t);
cudaError_t cudaMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, int,
                              cudaStream_t);
cudaError_t cudaMemcpyPeerAsync(void *, int, const void *, int, size_t, cudaStream_t);

cudaError_t cudaLibraryLoadData(cudaLibrary_t *, const void *, enum cudaJitOption *, void **,
                                unsigned, void *, void **, unsigned);
cudaError_t cudaLibraryGetKernel(cudaKernel_t *, cudaLibrary_t, const char *);
cudaError_t cudaLibraryUnload(cudaLibrary_t);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *, const void *);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *, const void *, int, size_t);
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *, void **);

#ifdef __cplusplus
}
#endif
