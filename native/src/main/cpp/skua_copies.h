// The C++ side of io.skua.ucp.GpuCopier: copies of many runs of bytes, queued on one stream.
//
// A negative result is the vendor's error code, negated.
#pragma once

#include <stdlib.h>

#include "skua_gpu.h"
#include "skua_kernel.h"

namespace skua {

// Any other kind of stream waits for the kernels on the engine's default stream.
constexpr unsigned STREAM_NON_BLOCKING = 1;
constexpr int HIP_MEMCPY_DEFAULT = 4;
constexpr int POINTER_FOR_KERNELS = 3;
constexpr int READ_IN_STREAM_ORDER = 1;

// From here on, the start of a copy is a small part of its time.
constexpr size_t LONGEST_KERNEL_RUN = 8 << 20;
constexpr unsigned THREADS_PER_BLOCK = 256;
constexpr size_t BYTES_PER_BLOCK = 16 << 10;

inline int64_t gpuStream(int type, int64_t device) {
  void* stream = nullptr;
  int result =
      on(type, device, [&](Runtime& gpu) { return gpu.createStream(&stream, STREAM_NON_BLOCKING); });
  return result == 0 ? reinterpret_cast<int64_t>(stream) : result;
}

// For CUDA only. Returns the kernel, which stays loaded.
inline int64_t gpuLoadKernel(int64_t device) {
  void* kernel = nullptr;
  int result = on(CUDA, device, [&](Runtime&) {
    void* module;
    int error = cuda.loadModule(&module, KERNEL);
    return error == 0 ? cuda.findKernel(&kernel, module, KERNEL_NAME) : error;
  });
  return result == 0 ? reinterpret_cast<int64_t>(kernel) : result;
}

inline int queueCopy(int type, const Run& run, void* stream) {
  return type == CUDA ? cuda.copy(run.to, run.from, run.bytes, stream)
                      : hip.copy(run.to, run.from, run.bytes, HIP_MEMCPY_DEFAULT, stream);
}

// Says whether a kernel may touch a range. A wrong address fails a copy, but in a kernel it breaks
// the whole context, for the engine too. It remembers the last allocation that passed.
class Reach {
  char* base = nullptr;
  size_t size = 0;

  bool holds(char* start, size_t bytes) const { return start >= base && start + bytes <= base + size; }

 public:
  bool covers(char* start, size_t bytes) {
    void* seen = nullptr;
    if (!holds(start, bytes) &&
        (cuda.describe(&seen, POINTER_FOR_KERNELS, start) != 0 || seen != start ||
         cuda.allocationOf(reinterpret_cast<void**>(&base), &size, start) != 0)) {
      size = 0;
    }
    return holds(start, bytes);
  }
};

// Collects runs for the kernel, and launches it whenever its table is full.
class Launches {
  void* const kernel;
  void* const stream;
  Run table[RUNS_PER_LAUNCH] = {};
  unsigned count = 0;
  size_t longest = 0;
  Reach targets, sources;

 public:
  Launches(void* kernel, void* stream) : kernel(kernel), stream(stream) {}

  bool takes(const Run& run) {
    return kernel != nullptr && run.bytes <= LONGEST_KERNEL_RUN &&
           targets.covers(run.to, run.bytes) && sources.covers(run.from, run.bytes);
  }

  int add(const Run& run) {
    table[count++] = run;
    if (run.bytes > longest) longest = run.bytes;
    return count == RUNS_PER_LAUNCH ? flush() : 0;
  }

  int flush() {
    if (count == 0) return 0;
    void* arguments[] = {table};
    int error = cuda.launch(kernel, count, longest / BYTES_PER_BLOCK + 1, 1, THREADS_PER_BLOCK, 1, 1,
                            0, stream, arguments, nullptr);
    count = longest = 0;
    return error;
  }
};

// Waits for what the call has queued, even if it then failed, so that nothing writes to a target later.
template <typename Call> inline int awaiting(int type, int64_t device, void* stream, Call call) {
  return on(type, device, [=](Runtime& gpu) {
    int error = call();
    int late = gpu.synchronize(stream);
    return error != 0 ? error : late;
  });
}

// Copies the runs. The kernel, unless it is 0, takes those that suit it.
inline int gpuCopy(int type, int64_t device, int64_t stream, int64_t kernel, const void* runs, int count) {
  void* queue = as<void*>(stream);
  return awaiting(type, device, queue, [=] {
    Launches launches(as<void*>(kernel), queue);
    for (int i = 0; i < count; i++) {
      const Run& run = static_cast<const Run*>(runs)[i];
      int error = launches.takes(run) ? launches.add(run) : queueCopy(type, run, queue);
      if (error != 0) return error;
    }
    return launches.flush();
  });
}

// Copies runs whose targets are pinned host memory, in one call where the driver has it. Unlike a
// kernel, these copies go on while the engine's kernels fill the GPU.
inline int gpuCopyToHost(int type, int64_t device, int64_t stream, const void* runs, int count) {
  if (type != CUDA || cuda.copyBatch == nullptr || count <= 1) {
    return gpuCopy(type, device, stream, 0, runs, count);
  }
  size_t* columns = static_cast<size_t*>(malloc(count * sizeof(Run)));
  if (columns == nullptr) return gpuCopy(type, device, stream, 0, runs, count);
  for (int i = 0; i < 3 * count; i++) {
    columns[i % 3 * count + i / 3] = static_cast<const size_t*>(runs)[i];
  }
  int result = awaiting(type, device, as<void*>(stream), [=] {
    int attributes[6] = {READ_IN_STREAM_ORDER};
    size_t first = 0;
    return cuda.copyBatch(columns, columns + count, columns + 2 * count, count, attributes, &first, 1,
                          as<void*>(stream));
  });
  free(columns);
  return result;
}

}  // namespace skua
