// The C++ side of io.skua.ucp.Ucp. Handles cross as 64-bit integers, and a negative result is a
// ucs_status_t: Java throws, this file never does.
//
// libucp is opened at run time rather than linked, so that the environment can be prepared before
// its constructors run, and so that a missing library is a message instead of a linkage error.
#pragma once

#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

namespace skua {

#define SKUA_UCP_FUNCTIONS(X)                                                                     \
  X(ucp_get_version_string) X(ucs_status_string) X(ucp_config_read) X(ucp_config_modify)          \
  X(ucp_config_release) X(ucp_init_version) X(ucp_cleanup) X(ucp_context_query)                   \
  X(ucp_context_print_info) X(ucp_mem_map) X(ucp_mem_unmap) X(ucp_rkey_pack)                      \
  X(ucp_rkey_buffer_release) X(ucp_worker_create) X(ucp_worker_destroy) X(ucp_worker_get_address) \
  X(ucp_worker_release_address) X(ucp_worker_progress) X(ucp_worker_get_efd) X(ucp_worker_arm)    \
  X(ucp_worker_signal) X(ucp_ep_create) X(ucp_ep_close_nbx) X(ucp_ep_print_info)                  \
  X(ucp_ep_rkey_unpack) X(ucp_rkey_destroy) X(ucp_get_nbx) X(ucp_put_nbx) X(ucp_ep_flush_nbx)     \
  X(ucp_request_check_status) X(ucp_request_free) X(ucp_rkey_ptr) X(ucp_mem_query)

static struct {
#define SKUA_DECLARE(name) decltype(&::name) name;
  SKUA_UCP_FUNCTIONS(SKUA_DECLARE)
} api;

using Bytes = signed char*;

// UCX reports a peer's failure through a callback, which leaves it here for Java to poll.
struct Endpoint {
  ucp_ep_h handle;
  ucs_status_t status;
};

template <typename T> inline T as(int64_t handle) { return reinterpret_cast<T>(handle); }

inline const char* text(Bytes bytes) { return reinterpret_cast<const char*>(bytes); }

inline int64_t handleOr(ucs_status_t status, const void* handle) {
  return status == UCS_OK ? reinterpret_cast<int64_t>(handle) : static_cast<int64_t>(status);
}

inline int copyOut(const void* source, size_t length, Bytes out, int capacity) {
  if (length > static_cast<size_t>(capacity)) return UCS_ERR_BUFFER_TOO_SMALL;
  memcpy(out, source, length);
  return static_cast<int>(length);
}

inline int copyText(const char* source, Bytes out, int capacity) {
  return copyOut(source, strnlen(source, capacity), out, capacity);
}

template <typename Print> inline int capture(Print print, Bytes out, int capacity) {
  char* printed = nullptr;
  size_t length = 0;
  FILE* stream = open_memstream(&printed, &length);
  if (stream == nullptr) return UCS_ERR_NO_MEMORY;
  print(stream);
  fclose(stream);
  int result = copyText(printed, out, capacity);
  free(printed);
  return result;
}

// Returns UCS_ERR_NO_ELEM for a variable that is not set.
inline int getEnvironment(Bytes name, Bytes out, int capacity) {
  const char* value = getenv(text(name));
  return value == nullptr ? static_cast<int>(UCS_ERR_NO_ELEM) : copyText(value, out, capacity);
}

inline bool isChanged(const char* variable, const char* changes, int length) {
  for (const char* change = changes; change < changes + length; change += strlen(change) + 1) {
    size_t name = strcspn(change, "=");
    if (strncmp(variable, change, name) == 0 && variable[name] == '=') return true;
  }
  return false;
}

// Takes C strings, one after another: NAME=VALUE sets a variable, and NAME alone unsets it.
// setenv frees the array that other threads may be reading, in getenv or to start a process. So
// this swaps in a changed copy, and leaves the old one allocated.
inline int changeEnvironment(Bytes strings, int length) {
  char* changes = static_cast<char*>(malloc(length));
  if (changes == nullptr) return UCS_ERR_NO_MEMORY;
  memcpy(changes, strings, length);
  size_t added = 0;
  for (int i = 0; i < length; i++) added += changes[i] == '\0';
  for (;;) {
    char** old = __atomic_load_n(&environ, __ATOMIC_ACQUIRE);
    size_t count = 0;
    while (old != nullptr && old[count] != nullptr) count++;
    char** copy = static_cast<char**>(calloc(count + added + 1, sizeof(char*)));
    if (copy == nullptr) {
      free(changes);
      return UCS_ERR_NO_MEMORY;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
      if (!isChanged(old[i], changes, length)) copy[kept++] = old[i];
    }
    for (char* change = changes; change < changes + length; change += strlen(change) + 1) {
      if (strchr(change, '=') != nullptr) copy[kept++] = change;
    }
    if (__sync_bool_compare_and_swap(&environ, old, copy)) return UCS_OK;
    free(copy);
  }
}

inline int advise(int64_t address, int64_t length, int advice) {
  return madvise(as<void*>(address), length, advice);
}

// Maps the same shared pages a second time, at a multiple of the alignment. Returns 0 on failure.
inline int64_t mapAgain(int64_t address, int64_t length, int64_t alignment) {
  void* room = mmap(nullptr, length + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return 0;
  int64_t start = reinterpret_cast<int64_t>(room);
  int64_t aligned = (start + alignment - 1) & -alignment;
  void* alias = mremap(as<void*>(address), 0, length, MREMAP_MAYMOVE | MREMAP_FIXED, as<void*>(aligned));
  if (aligned > start) munmap(room, aligned - start);
  munmap(as<void*>(aligned + length), start + alignment - aligned);
  // A failed call may have unmapped its target, which another thread may have taken since.
  return alias == MAP_FAILED ? 0 : aligned;
}

inline void unmap(int64_t address, int64_t length) { munmap(as<void*>(address), length); }

inline void setAlarm(int seconds) { alarm(seconds); }

inline bool isLoaded(Bytes name) { return dlopen(text(name), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

static void* libucp;

// Returns 0, or the length of the loader's complaint.
inline int openLibrary(Bytes name, Bytes error, int capacity) {
  void* library = libucp = dlopen(text(name), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return copyText(dlerror(), error, capacity);
#define SKUA_RESOLVE(name)                                              \
  api.name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name)); \
  if (api.name == nullptr) return copyText(dlerror(), error, capacity);
  SKUA_UCP_FUNCTIONS(SKUA_RESOLVE)
  return 0;
}

inline int version(Bytes out, int capacity) {
  return copyText(api.ucp_get_version_string(), out, capacity);
}

// Prints what "ucx_info -c" does. Newer releases take a filter as well, which older ones ignore.
inline int settings(Bytes out, int capacity) {
  using Print = void (*)(FILE*, const char* prefix, int flags, void* tables, const char* filter);
  auto print = reinterpret_cast<Print>(dlsym(libucp, "ucs_config_parser_print_all_opts"));
  void* tables = dlsym(libucp, "ucs_config_global_list");
  if (print == nullptr || tables == nullptr) return UCS_ERR_UNSUPPORTED;
  return capture([=](FILE* to) { print(to, "UCX_", UCS_CONFIG_PRINT_CONFIG, tables, nullptr); },
                 out, capacity);
}

inline int statusText(int status, Bytes out, int capacity) {
  return copyText(api.ucs_status_string(static_cast<ucs_status_t>(status)), out, capacity);
}

inline int64_t contextCreate(Bytes transports, Bytes devices, int keepalive, int endpoints) {
  ucp_config_t* config;
  ucs_status_t status = api.ucp_config_read(nullptr, nullptr, &config);
  if (status != UCS_OK) return status;
  if (*transports) status = api.ucp_config_modify(config, "TLS", text(transports));
  if (status == UCS_OK && *devices) status = api.ucp_config_modify(config, "NET_DEVICES", text(devices));
  if (status == UCS_OK && !keepalive) status = api.ucp_config_modify(config, "KEEPALIVE_INTERVAL", "inf");
  ucp_context_h context = nullptr;
  if (status == UCS_OK) {
    ucp_params_t params = {};
    params.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS;
    params.estimated_num_eps = endpoints;
    params.features = UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
    // Memory is registered on another thread than the worker's.
    params.field_mask |= UCP_PARAM_FIELD_MT_WORKERS_SHARED;
    params.mt_workers_shared = 1;
    status = api.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &context);
  }
  api.ucp_config_release(config);
  return handleOr(status, context);
}

inline void contextDestroy(int64_t context) { api.ucp_cleanup(as<ucp_context_h>(context)); }

inline int64_t contextMemoryTypes(int64_t context) {
  ucp_context_attr_t attributes = {};
  attributes.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
  ucs_status_t status = api.ucp_context_query(as<ucp_context_h>(context), &attributes);
  return status == UCS_OK ? static_cast<int64_t>(attributes.memory_types) : static_cast<int64_t>(status);
}

inline int contextInfo(int64_t context, Bytes out, int capacity) {
  return capture([=](FILE* to) { api.ucp_context_print_info(as<ucp_context_h>(context), to); },
                 out, capacity);
}

inline int64_t memoryMap(int64_t context, int64_t address, int64_t length, int type) {
  ucp_mem_map_params_t params = {};
  params.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE;
  params.address = as<void*>(address);
  params.length = length;
  params.memory_type = static_cast<ucs_memory_type_t>(type);
  ucp_mem_h memory = nullptr;
  ucs_status_t status = api.ucp_mem_map(as<ucp_context_h>(context), &params, &memory);
  return handleOr(status, memory);
}

inline int64_t memoryAllocate(int64_t context, int64_t length) {
  ucp_mem_map_params_t params = {};
  params.field_mask = UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS;
  params.length = length;
  params.flags = UCP_MEM_MAP_ALLOCATE;
  ucp_mem_h memory = nullptr;
  ucs_status_t status = api.ucp_mem_map(as<ucp_context_h>(context), &params, &memory);
  return handleOr(status, memory);
}

inline int64_t memoryAddress(int64_t memory) {
  ucp_mem_attr_t attributes = {};
  attributes.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS;
  ucs_status_t status = api.ucp_mem_query(as<ucp_mem_h>(memory), &attributes);
  return handleOr(status, attributes.address);
}

inline int memoryUnmap(int64_t context, int64_t memory) {
  return api.ucp_mem_unmap(as<ucp_context_h>(context), as<ucp_mem_h>(memory));
}

inline int keyPack(int64_t context, int64_t memory, Bytes out, int capacity) {
  void* packed;
  size_t length;
  ucs_status_t status =
      api.ucp_rkey_pack(as<ucp_context_h>(context), as<ucp_mem_h>(memory), &packed, &length);
  if (status != UCS_OK) return status;
  int result = copyOut(packed, length, out, capacity);
  api.ucp_rkey_buffer_release(packed);
  return result;
}

inline int64_t workerCreate(int64_t context) {
  ucp_worker_params_t params = {};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SINGLE;
  ucp_worker_h worker = nullptr;
  ucs_status_t status = api.ucp_worker_create(as<ucp_context_h>(context), &params, &worker);
  return handleOr(status, worker);
}

inline void workerDestroy(int64_t worker) { api.ucp_worker_destroy(as<ucp_worker_h>(worker)); }

inline int workerAddress(int64_t worker, Bytes out, int capacity) {
  ucp_address_t* address;
  size_t length;
  ucs_status_t status = api.ucp_worker_get_address(as<ucp_worker_h>(worker), &address, &length);
  if (status != UCS_OK) return status;
  int result = copyOut(address, length, out, capacity);
  api.ucp_worker_release_address(as<ucp_worker_h>(worker), address);
  return result;
}

inline int workerProgress(int64_t worker) {
  return api.ucp_worker_progress(as<ucp_worker_h>(worker));
}

// Returns UCS_ERR_BUSY at once if the worker has events, and otherwise sleeps until it has.
inline int workerWait(int64_t worker, int timeoutMillis) {
  pollfd events = {-1, POLLIN, 0};
  ucs_status_t status = api.ucp_worker_get_efd(as<ucp_worker_h>(worker), &events.fd);
  if (status == UCS_OK) status = api.ucp_worker_arm(as<ucp_worker_h>(worker));
  if (status == UCS_OK) poll(&events, 1, timeoutMillis);
  return status;
}

inline int workerSignal(int64_t worker) { return api.ucp_worker_signal(as<ucp_worker_h>(worker)); }

inline int64_t endpointCreate(int64_t worker, Bytes address) {
  auto* endpoint = static_cast<Endpoint*>(calloc(1, sizeof(Endpoint)));
  if (endpoint == nullptr) return UCS_ERR_NO_MEMORY;
  ucp_ep_params_t params = {};
  params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER;
  params.address = reinterpret_cast<const ucp_address_t*>(address);
  // In any other mode a forced close is refused, and data can arrive after it.
  params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  params.err_handler.arg = endpoint;
  params.err_handler.cb = [](void* failed, ucp_ep_h, ucs_status_t status) {
    static_cast<Endpoint*>(failed)->status = status;
  };
  ucs_status_t status = api.ucp_ep_create(as<ucp_worker_h>(worker), &params, &endpoint->handle);
  if (status == UCS_OK) return handleOr(status, endpoint);
  free(endpoint);
  return status;
}

inline ucp_ep_h handleOf(int64_t endpoint) { return as<Endpoint*>(endpoint)->handle; }

inline int endpointStatus(int64_t endpoint) { return as<Endpoint*>(endpoint)->status; }

inline int endpointInfo(int64_t endpoint, Bytes out, int capacity) {
  return capture([=](FILE* to) { api.ucp_ep_print_info(handleOf(endpoint), to); }, out, capacity);
}

inline int64_t endpointAbort(int64_t endpoint) {
  ucp_request_param_t params = {};
  params.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
  params.flags = UCP_EP_CLOSE_FLAG_FORCE;
  return reinterpret_cast<int64_t>(api.ucp_ep_close_nbx(handleOf(endpoint), &params));
}

inline void endpointFree(int64_t endpoint) { free(as<Endpoint*>(endpoint)); }

inline int64_t keyUnpack(int64_t endpoint, Bytes packed) {
  ucp_rkey_h key = nullptr;
  ucs_status_t status = api.ucp_ep_rkey_unpack(handleOf(endpoint), packed, &key);
  return handleOr(status, key);
}

inline int64_t keyMap(int64_t key, int64_t remote) {
  void* local = nullptr;
  ucs_status_t status = api.ucp_rkey_ptr(as<ucp_rkey_h>(key), remote, &local);
  return handleOr(status, local);
}

inline void keyDestroy(int64_t key) { api.ucp_rkey_destroy(as<ucp_rkey_h>(key)); }

// Naming the local registration spares UCX from registering the buffer for each operation.
inline ucp_request_param_t within(int64_t memory) {
  ucp_request_param_t params = {};
#if UCP_API_MAJOR > 1 || UCP_API_MINOR >= 13
  params.op_attr_mask = UCP_OP_ATTR_FIELD_MEMH;
  params.memh = as<ucp_mem_h>(memory);
#endif
  return params;
}

inline int64_t get(int64_t endpoint, int64_t memory, int64_t local, int64_t length, int64_t remote,
                   int64_t key) {
  ucp_request_param_t params = within(memory);
  return reinterpret_cast<int64_t>(api.ucp_get_nbx(handleOf(endpoint), as<void*>(local), length,
                                                   remote, as<ucp_rkey_h>(key), &params));
}

inline int64_t put(int64_t endpoint, int64_t memory, int64_t local, int64_t length, int64_t remote,
                   int64_t key) {
  ucp_request_param_t params = within(memory);
  return reinterpret_cast<int64_t>(api.ucp_put_nbx(handleOf(endpoint), as<void*>(local), length,
                                                   remote, as<ucp_rkey_h>(key), &params));
}

inline int64_t flush(int64_t endpoint) {
  ucp_request_param_t params = {};
  return reinterpret_cast<int64_t>(api.ucp_ep_flush_nbx(handleOf(endpoint), &params));
}

inline int requestStatus(int64_t request) {
  return api.ucp_request_check_status(as<void*>(request));
}

inline void requestFree(int64_t request) { api.ucp_request_free(as<void*>(request)); }

}  // namespace skua
