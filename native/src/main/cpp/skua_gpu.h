// The C++ side of io.skua.ucp.Gpu: the few calls of CUDA's driver and of HIP that Skua needs. They
// are declared here and opened at run time, so that the build needs neither vendor's kit.
//
// A negative result is the vendor's error code, negated.
#pragma once

#include <dlfcn.h>
#include <stdint.h>

#include "skua_ucp.h"

namespace skua {

// The values of ucs_memory_type_t.
constexpr int CUDA = UCS_MEMORY_TYPE_CUDA;

constexpr unsigned PIN_FOR_ALL_DEVICES = 1;

// The calls that the two have in common. A device pointer is 64 bits wide in both.
struct Runtime {
  int (*init)(unsigned flags);
  int (*count)(int* devices);
  int (*allocate)(void** address, size_t bytes);
  int (*release)(void* address);
  int (*allocationOf)(void** base, size_t* bytes, void* address);
  int (*pin)(void* address, size_t bytes, unsigned flags);
  int (*unpin)(void* address);
  int (*createStream)(void** stream, unsigned flags);
  int (*synchronize)(void* stream);
};

static struct : Runtime {
  int (*errorName)(int error, const char** name);
  int (*device)(int* device, int ordinal);
  int (*retainContext)(void** context, int device);
  int (*pushContext)(void* context);
  int (*popContext)(void** context);
  int (*copy)(void* to, void* from, size_t bytes, void* stream);
  int (*describe)(void* value, int attribute, void* address);
  int (*loadModule)(void** module, const char* text);
  int (*findKernel)(void** kernel, void* module, const char* name);
  int (*launch)(void* kernel, unsigned blocksX, unsigned blocksY, unsigned blocksZ, unsigned threadsX,
                unsigned threadsY, unsigned threadsZ, unsigned sharedBytes, void* stream,
                void** arguments, void** extra);
  // Null before driver 580.
  int (*copyBatch)(size_t* to, size_t* from, size_t* bytes, size_t count, int* attributes,
                   size_t* firstOfEach, size_t attributeCount, void* stream);
} cuda;

static struct : Runtime {
  const char* (*errorName)(int error);
  int (*getDevice)(int* ordinal);
  int (*setDevice)(int ordinal);
  int (*copy)(void* to, const void* from, size_t bytes, int kind, void* stream);
} hip;

inline Runtime& runtimeOf(int type) {
  return type == CUDA ? static_cast<Runtime&>(cuda) : static_cast<Runtime&>(hip);
}

// Returns 0, or the length of the loader's complaint.
inline int gpuLoad(int type, Bytes name, Bytes error, int capacity) {
  void* library = dlopen(text(name), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return copyText(dlerror(), error, capacity);
#define SKUA_FIND(field, symbol)                                     \
  field = reinterpret_cast<decltype(field)>(dlsym(library, #symbol)); \
  if (field == nullptr) return copyText(dlerror(), error, capacity);
  if (type == CUDA) {
    SKUA_FIND(cuda.init, cuInit)
    SKUA_FIND(cuda.count, cuDeviceGetCount)
    SKUA_FIND(cuda.allocate, cuMemAlloc_v2)
    SKUA_FIND(cuda.release, cuMemFree_v2)
    SKUA_FIND(cuda.allocationOf, cuMemGetAddressRange_v2)
    SKUA_FIND(cuda.pin, cuMemHostRegister_v2)
    SKUA_FIND(cuda.unpin, cuMemHostUnregister)
    SKUA_FIND(cuda.createStream, cuStreamCreate)
    SKUA_FIND(cuda.synchronize, cuStreamSynchronize)
    SKUA_FIND(cuda.errorName, cuGetErrorName)
    SKUA_FIND(cuda.device, cuDeviceGet)
    SKUA_FIND(cuda.retainContext, cuDevicePrimaryCtxRetain)
    SKUA_FIND(cuda.pushContext, cuCtxPushCurrent_v2)
    SKUA_FIND(cuda.popContext, cuCtxPopCurrent_v2)
    SKUA_FIND(cuda.copy, cuMemcpyAsync)
    SKUA_FIND(cuda.describe, cuPointerGetAttribute)
    SKUA_FIND(cuda.loadModule, cuModuleLoadData)
    SKUA_FIND(cuda.findKernel, cuModuleGetFunction)
    SKUA_FIND(cuda.launch, cuLaunchKernel)
    cuda.copyBatch = reinterpret_cast<decltype(cuda.copyBatch)>(dlsym(library, "cuMemcpyBatchAsync_v2"));
  } else {
    SKUA_FIND(hip.init, hipInit)
    SKUA_FIND(hip.count, hipGetDeviceCount)
    SKUA_FIND(hip.allocate, hipMalloc)
    SKUA_FIND(hip.release, hipFree)
    SKUA_FIND(hip.allocationOf, hipMemGetAddressRange)
    SKUA_FIND(hip.pin, hipHostRegister)
    SKUA_FIND(hip.unpin, hipHostUnregister)
    SKUA_FIND(hip.createStream, hipStreamCreateWithFlags)
    SKUA_FIND(hip.synchronize, hipStreamSynchronize)
    SKUA_FIND(hip.errorName, hipGetErrorName)
    SKUA_FIND(hip.getDevice, hipGetDevice)
    SKUA_FIND(hip.setDevice, hipSetDevice)
    SKUA_FIND(hip.copy, hipMemcpyAsync)
  }
  return 0;
}

inline int gpuErrorName(int type, int error, Bytes out, int capacity) {
  const char* name = nullptr;
  if (type == CUDA) {
    cuda.errorName(error, &name);
  } else {
    name = hip.errorName(error);
  }
  return copyText(name == nullptr ? "an unknown error" : name, out, capacity);
}

inline int gpuCount(int type) {
  int devices = 0;
  int error = runtimeOf(type).init(0);
  if (error == 0) error = runtimeOf(type).count(&devices);
  return error == 0 ? devices : -error;
}

// Returns what the calls below know a device by: CUDA's primary context, which the engine's own
// kernels use too, or HIP's ordinal.
inline int64_t gpuOpen(int type, int ordinal) {
  if (type != CUDA) return ordinal;
  int device;
  void* context = nullptr;
  int error = cuda.device(&device, ordinal);
  if (error == 0) error = cuda.retainContext(&context, device);
  return error == 0 ? reinterpret_cast<int64_t>(context) : -error;
}

inline int gpuSelect(int type, int64_t device) {
  return -(type == CUDA ? cuda.pushContext(as<void*>(device)) : hip.setDevice(device));
}

// The thread may be an engine's, so it gets its own choice of device back.
template <typename Call> inline int on(int type, int64_t device, Call call) {
  int before = 0;
  int result = type == CUDA ? 0 : -hip.getDevice(&before);
  if (result == 0) result = gpuSelect(type, device);
  if (result != 0) return result;
  result = -call(runtimeOf(type));
  void* ours;
  type == CUDA ? cuda.popContext(&ours) : hip.setDevice(before);
  return result;
}

inline int64_t gpuAllocate(int type, int64_t device, int64_t bytes) {
  void* address = nullptr;
  int result = on(type, device, [&](Runtime& gpu) { return gpu.allocate(&address, bytes); });
  return result == 0 ? reinterpret_cast<int64_t>(address) : result;
}

inline int gpuFree(int type, int64_t device, int64_t address) {
  return on(type, device, [=](Runtime& gpu) { return gpu.release(as<void*>(address)); });
}

// Returns how many bytes of its allocation lie from this address on.
inline int64_t gpuBytesFrom(int type, int64_t device, int64_t address) {
  void* base = nullptr;
  size_t bytes = 0;
  int result = on(type, device,
                  [&](Runtime& gpu) { return gpu.allocationOf(&base, &bytes, as<void*>(address)); });
  return result == 0 ? reinterpret_cast<int64_t>(base) + static_cast<int64_t>(bytes) - address
                     : result;
}

inline int gpuPin(int type, int64_t device, int64_t address, int64_t bytes) {
  return on(type, device,
            [=](Runtime& gpu) { return gpu.pin(as<void*>(address), bytes, PIN_FOR_ALL_DEVICES); });
}

inline int gpuUnpin(int type, int64_t device, int64_t address) {
  return on(type, device, [=](Runtime& gpu) { return gpu.unpin(as<void*>(address)); });
}

}  // namespace skua
