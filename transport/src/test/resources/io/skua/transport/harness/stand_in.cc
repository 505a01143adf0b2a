// A stand-in for CUDA's driver and for HIP, with as much of the first as UCX's own modules use.
//
// A "device" pointer is an address that no load or store may touch. Its bytes are in a second
// mapping, which only these functions know, so code that goes behind them crashes.
//
//   STAND_IN_BYTES=N           the device holds N bytes
//   STAND_IN_PRIVATE=N         allocations of N bytes cannot be opened by IPC, like a pool's
//   STAND_IN_FAULT=no-handle   IPC handles cannot be made
//   STAND_IN_FAULT=no-open     IPC handles cannot be opened
//   STAND_IN_FAULT=fail-16k    IPC copies fail from 16 KiB up
//   STAND_IN_FAULT=drop-16k    IPC copies from 16 KiB up succeed, and move nothing
//   STAND_IN_FAULT=fail-2m     IPC copies fail from 2 MiB up, which no test transfer reaches
//   STAND_IN_FAULT=no-kernel   kernels cannot be loaded
//   STAND_IN_FAULT=bad-kernel  Skua's kernel leaves out the last byte of each run
//
// It does not run a kernel's text: a launch does what Skua's one kernel is meant to.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <vector>

namespace {

enum { OK, INVALID = 1, FULL = 2, NO_CONTEXT = 201, MAP_FAILED_ = 205, UNSUPPORTED = 801 };

struct Allocation {
  char* pointer;
  char* bytes;
  size_t size;
  int file;
  bool imported;
};

struct Handle {
  int process;
  int file;
  size_t size;
  char padding[48];
};

std::recursive_mutex mutex;
std::map<const void*, Allocation> allocations;
size_t used;
bool retained;
void* const PRIMARY = &used;
thread_local std::vector<void*> contexts;

bool fault(const char* name) {
  const char* chosen = getenv("STAND_IN_FAULT");
  return chosen != nullptr && strcmp(chosen, name) == 0;
}

Allocation* find(const void* pointer) {
  std::lock_guard<std::recursive_mutex> lock(mutex);
  auto after = allocations.upper_bound(pointer);
  if (after == allocations.begin()) return nullptr;
  Allocation& found = (--after)->second;
  return pointer < found.pointer + found.size ? &found : nullptr;
}

void* map(int file, size_t size, bool imported) {
  std::lock_guard<std::recursive_mutex> lock(mutex);
  // As on a GPU, one allocation starts where the last one ends.
  static char* next = (char*) mmap(nullptr, 1L << 38, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* pointer = next;
  next += (size + 511) & -512;
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  allocations[pointer] = {(char*) pointer, (char*) bytes, size, file, imported};
  return pointer;
}

int allocate(void** pointer, size_t size) {
  std::lock_guard<std::recursive_mutex> lock(mutex);
  const char* limit = getenv("STAND_IN_BYTES");
  if (limit != nullptr && used + size > strtoull(limit, nullptr, 10)) return FULL;
  int file = memfd_create("device", MFD_CLOEXEC);
  if (ftruncate(file, size) != 0) return FULL;
  used += size;
  *pointer = map(file, size, false);
  return OK;
}

int release(void* pointer) {
  std::lock_guard<std::recursive_mutex> lock(mutex);
  Allocation* found = find(pointer);
  if (found == nullptr || found->pointer != pointer) return INVALID;
  if (!found->imported) used -= found->size;
  munmap(found->bytes, found->size);
  close(found->file);
  allocations.erase(pointer);
  return OK;
}

int range(void** base, size_t* size, void* pointer) {
  Allocation* found = find(pointer);
  if (found == nullptr) return INVALID;
  if (base != nullptr) *base = found->pointer;
  if (size != nullptr) *size = found->size;
  return OK;
}

// Null if the range runs out of its allocation.
char* bytesAt(const void* pointer, size_t size, bool* imported) {
  Allocation* found = find(pointer);
  if (found == nullptr) return (char*) pointer;
  *imported |= found->imported;
  size_t offset = (char*) pointer - found->pointer;
  return offset + size <= found->size ? found->bytes + offset : nullptr;
}

int copy(void* to, const void* from, size_t size) {
  bool ipc = false;
  char* target = bytesAt(to, size, &ipc);
  char* source = bytesAt(from, size, &ipc);
  if (target == nullptr || source == nullptr) return INVALID;
  if (ipc && size >= (fault("fail-16k") ? 16 << 10 : fault("fail-2m") ? 2 << 20 : SIZE_MAX)) {
    return MAP_FAILED_;
  }
  if (!(ipc && size >= 16 << 10 && fault("drop-16k"))) memmove(target, source, size);
  return OK;
}

// The numbers are those of CUpointer_attribute.
void describe(void* out, int attribute, void* pointer) {
  Allocation* found = find(pointer);
  switch (attribute) {
    case 1: *(void**) out = found ? PRIMARY : nullptr; break;
    case 2: *(int*) out = found ? 2 : 0; break;
    case 3: *(void**) out = found ? pointer : nullptr; break;
    case 7: *(uint64_t*) out = found ? (uint64_t) found->pointer : 0; break;
    case 10: *(int*) out = found != nullptr; break;
    case 14: case 17: *(uint64_t*) out = 0; break;
    default: *(int*) out = 0;
  }
}

const char* nameOf(int error) { return error == FULL ? "OUT_OF_MEMORY" : "STAND_IN_ERROR"; }

}  // namespace

// As in the real driver, a thread with no context can do little.
#define IN_CONTEXT(call) (contexts.empty() ? NO_CONTEXT : call)
#define SUCCEEDS(name) int name() { return OK; }
#define REFUSES(name) int name() { return UNSUPPORTED; }
#define GIVES(name, type, value) int name(type* out) { *out = value; return OK; }

extern "C" {

int cuMemAlloc_v2(void** pointer, size_t size) { return IN_CONTEXT(allocate(pointer, size)); }
int cuMemFree_v2(void* pointer) { return IN_CONTEXT(release(pointer)); }
int cuMemGetAddressRange_v2(void** base, size_t* size, void* at) { return IN_CONTEXT(range(base, size, at)); }
int cuMemcpyAsync(void* to, void* from, size_t size) { return IN_CONTEXT(copy(to, from, size)); }
int cuMemcpyDtoDAsync_v2(void* to, void* from, size_t size) { return IN_CONTEXT(copy(to, from, size)); }
int cuMemcpyHtoD_v2(void* to, void* from, size_t size) { return IN_CONTEXT(copy(to, from, size)); }
int cuGetErrorName(int error, const char** name) { *name = nameOf(error); return OK; }
int cuGetErrorString(int error, const char** name) { return cuGetErrorName(error, name); }
int cuDevicePrimaryCtxRetain(void** context) { retained = true; *context = PRIMARY; return OK; }
int cuDevicePrimaryCtxGetState(int, unsigned* flags, int* active) { *flags = 0; *active = retained; return OK; }
int cuCtxPushCurrent_v2(void* context) { contexts.push_back(context); return OK; }
int cuCtxGetDevice(int* device) { *device = 0; return IN_CONTEXT(OK); }
int cuCtxGetId(void*, uint64_t* id) { *id = 1; return OK; }
int cuDeviceGetName(char* name, int size) { snprintf(name, size, "Stand-in"); return OK; }
int cuDeviceGetUuid_v2(char* uuid) { memset(uuid, 7, 16); return OK; }
int cuPointerGetAttribute(void* out, int attribute, void* at) { describe(out, attribute, at); return OK; }

int cuCtxPopCurrent_v2(void** context) {
  if (contexts.empty()) return NO_CONTEXT;
  if (context != nullptr) *context = contexts.back();
  contexts.pop_back();
  return OK;
}

// UCX asks for the compute capability, the PCI address, and whether there are newer features.
int cuDeviceGetAttribute(int* value, int attribute) { *value = attribute == 75 ? 8 : 0; return OK; }

int cuPointerGetAttributes(unsigned count, int* attributes, void** out, void* at) {
  for (unsigned i = 0; i < count; i++) describe(out[i], attributes[i], at);
  return OK;
}

int cuModuleLoadData(void** module) { *module = PRIMARY; return fault("no-kernel") ? UNSUPPORTED : IN_CONTEXT(OK); }

int cuLaunchKernel(void*, unsigned runs, int, int, int, int, int, int, void*, size_t** arguments) {
  int error = IN_CONTEXT(OK);
  for (size_t* run = arguments[0]; error == OK && runs-- > 0; run += 3) {
    error = copy((void*) run[0], (void*) run[1], run[2] - fault("bad-kernel"));
  }
  return error;
}

int cuMemcpyBatchAsync_v2(void** to, void** from, size_t* sizes, size_t count) {
  int error = count == 0 ? INVALID : IN_CONTEXT(OK);
  for (size_t i = 0; error == OK && i < count; i++) error = copy(to[i], from[i], sizes[i]);
  return error;
}

int cuStreamAddCallback(void* stream, void (*callback)(void*, int, void*), void* argument) {
  callback(stream, OK, argument);
  return OK;
}

int cuIpcGetMemHandle(Handle* handle, void* pointer) {
  Allocation* found = find(pointer);
  if (found == nullptr || fault("no-handle")) return MAP_FAILED_;
  *handle = {getpid(), found->file, found->size, {}};
  return OK;
}

int cuIpcOpenMemHandle_v2(void** pointer, Handle handle) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", handle.process, handle.file);
  const char* unshared = getenv("STAND_IN_PRIVATE");
  if (unshared != nullptr && handle.size == strtoull(unshared, nullptr, 10)) return MAP_FAILED_;
  int file = fault("no-open") ? -1 : open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return MAP_FAILED_;
  *pointer = map(file, handle.size, true);
  return OK;
}

int cuIpcCloseMemHandle(void* pointer) { return release(pointer); }

GIVES(cuDeviceGetCount, int, 2) GIVES(cuDeviceGet, int, 0) GIVES(cuDeviceTotalMem_v2, size_t, 1L << 32)
GIVES(cuCtxGetCurrent, void*, contexts.empty() ? nullptr : contexts.back())
GIVES(cuStreamCreate, void*, PRIMARY) GIVES(cuEventCreate, void*, PRIMARY)
GIVES(cuModuleGetFunction, void*, PRIMARY)
SUCCEEDS(cuInit) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuPointerSetAttribute)
SUCCEEDS(cuMemHostRegister_v2) SUCCEEDS(cuMemHostUnregister) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventRecord)
REFUSES(cuGetProcAddress_v2) REFUSES(cuMemAddressFree) REFUSES(cuMemAddressReserve)
REFUSES(cuMemAllocManaged) REFUSES(cuMemCreate) REFUSES(cuMemExportToShareableHandle)
REFUSES(cuMemGetAllocationGranularity) REFUSES(cuMemGetAllocationPropertiesFromHandle)
REFUSES(cuMemImportFromShareableHandle) REFUSES(cuMemMap) REFUSES(cuMemPoolDestroy)
REFUSES(cuMemPoolExportPointer) REFUSES(cuMemPoolExportToShareableHandle)
REFUSES(cuMemPoolImportFromShareableHandle) REFUSES(cuMemPoolImportPointer)
REFUSES(cuMemPoolSetAccess) REFUSES(cuMemRangeGetAttribute) REFUSES(cuMemRelease)
REFUSES(cuMemRetainAllocationHandle) REFUSES(cuMemSetAccess) REFUSES(cuMemUnmap)
const char* nvmlErrorString(int error) { return nameOf(error); }

int hipMalloc(void** pointer, size_t size) { return allocate(pointer, size); }
int hipFree(void* pointer) { return release(pointer); }
int hipMemGetAddressRange(void** base, size_t* size, void* at) { return range(base, size, at); }
int hipMemcpyAsync(void* to, void* from, size_t size, int kind) { return kind == 4 ? copy(to, from, size) : INVALID; }
const char* hipGetErrorName(int error) { return nameOf(error); }
GIVES(hipGetDeviceCount, int, 1) GIVES(hipGetDevice, int, 0) GIVES(hipStreamCreateWithFlags, void*, PRIMARY)
SUCCEEDS(hipInit) SUCCEEDS(hipSetDevice) SUCCEEDS(hipStreamSynchronize)
SUCCEEDS(hipHostRegister) SUCCEEDS(hipHostUnregister)

}  // extern "C"
