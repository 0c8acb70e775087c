// The interop construct and its routines. The construct never defers, which the specification allows.

#include <array>
#include <cstdint>
#include <span>
#include <variant>

#include "abi/gomp/task.hpp"
#include "abi/kmpc/task.hpp"
#include "abi/tgt/construct_target.hpp"
#include "base/compiler.hpp"
#include "core/task/wait.hpp"
#include "offload/stream.hpp"

using namespace heddle;
using kmpc::DependInfo;
using kmpc::Location;
using kmpc::ThreadId;

namespace {

/// `omp_interop_property_t`.
enum Property : int {
  kRuntimeId = -1,
  kRuntimeName = -2,
  kVendor = -3,
  kVendorName = -4,
  kDeviceNumber = -5,
  kPlatform = -6,
  kDevice = -7,
  kContext = -8,
  kQueue = -9,
};

/// `omp_interop_rc_t`.
enum Code : int {
  kNoValue = 1,
  kSuccess = 0,
  kEmpty = -1,
  kOutOfRange = -2,
  kIsInteger = -3,
  kIsPointer = -4,
  kIsString = -5,
  kOther = -6
};

/// What an `omp_interop_t` points to.
class Interop {
 public:
  /// In the order of `kIsInteger`, `kIsPointer` and `kIsString`.
  using Value = std::variant<std::intptr_t, void*, const char*, std::monostate>;

  Interop(offload::Target& target, bool has_queue)
      : stream_(target.numbered(), {}), handles_(stream_.native_handles()), has_queue_(has_queue) {}

  void wait() { stream_.wait_for_native_work(); }

  Value property(int which) const {
    // The numbers of CUDA and NVIDIA in OpenMP's additional definitions.
    constexpr std::intptr_t kCuda = 1, kNvidia = 11;
    if (which == kDeviceNumber) return std::intptr_t{stream_.device_number()};
    if (handles_.context == nullptr) return std::monostate();
    switch (which) {
      case kRuntimeId: return kCuda;
      case kRuntimeName: return "cuda";
      case kVendor: return kNvidia;
      case kVendorName: return "nvidia";
      case kDevice: return handles_.device;
      case kContext: return handles_.context;
      case kQueue: return has_queue_ ? Value(handles_.stream) : std::monostate();
      default: return std::monostate();
    }
  }

 private:
  offload::Stream stream_;
  device::NativeHandles handles_;
  bool has_queue_;
};

bool is_property(int which) { return which >= kQueue && which <= kRuntimeId; }

template <typename T>
T read_property(const Interop* object, int which, int* code) {
  constexpr std::array kMismatches{kIsInteger, kIsPointer, kIsString, kNoValue};
  const Interop::Value value = object != nullptr ? object->property(which) : std::monostate();
  const T* found = std::get_if<T>(&value);
  if (code != nullptr) {
    *code = !is_property(which) ? kOutOfRange
            : object == nullptr ? kEmpty
            : found != nullptr  ? kSuccess
                                : kMismatches[value.index()];
  }
  return found != nullptr ? *found : T{};
}

void await(std::int32_t count, const DependInfo* dependences, CodeAddress caller) {
  core::await_dependences(core::Thread::current(), kmpc::dependences_of({dependences, static_cast<std::size_t>(count)}),
                          caller);
}

}  // namespace

HEDDLE_EXPORT void __tgt_interop_init(const Location* location, ThreadId, Interop** object, std::int32_t type,
                                      std::int32_t device, std::int32_t count, const DependInfo* dependences,
                                      std::int32_t /*nowait*/) {
  constexpr std::int32_t kTargetSync = 2;
  await(count, dependences, HEDDLE_CALLER);
  offload::Target* target = abi::target_for(device, location);
  *object = target != nullptr ? new Interop(*target, type == kTargetSync) : nullptr;
}

HEDDLE_EXPORT void __tgt_interop_use(const Location*, ThreadId, Interop* const* object, std::int32_t /*device*/,
                                     std::int32_t count, const DependInfo* dependences, std::int32_t /*nowait*/) {
  await(count, dependences, HEDDLE_CALLER);
  if (*object != nullptr) (*object)->wait();
}

HEDDLE_EXPORT void __tgt_interop_destroy(const Location* location, ThreadId id, Interop** object, std::int32_t device,
                                         std::int32_t count, const DependInfo* dependences, std::int32_t nowait) {
  await(count, dependences, HEDDLE_CALLER);
  __tgt_interop_use(location, id, object, device, 0, nullptr, nowait);
  delete std::exchange(*object, nullptr);
}

// GCC's constructs all run on the host, which has no foreign runtime.
HEDDLE_EXPORT void GOMP_interop(int /*device*/, int init_count, Interop** const* to_init, const int* /*types*/,
                                const char* const* /*preferences*/, int /*use_count*/, Interop* const* /*to_use*/,
                                int destroy_count, Interop** const* to_destroy, unsigned /*flags*/,
                                void* const* dependences) {
  core::await_dependences(core::Thread::current(), gomp::dependences_of(dependences), HEDDLE_CALLER);
  for (Interop** object : std::span(to_init, init_count)) *object = nullptr;
  for (Interop** object : std::span(to_destroy, destroy_count)) delete std::exchange(*object, nullptr);
}

HEDDLE_EXPORT int omp_get_num_interop_properties(const Interop* /*object*/) { return 0; }

HEDDLE_EXPORT std::intptr_t omp_get_interop_int(const Interop* object, int which, int* code) {
  return read_property<std::intptr_t>(object, which, code);
}
HEDDLE_EXPORT void* omp_get_interop_ptr(const Interop* object, int which, int* code) {
  return read_property<void*>(object, which, code);
}
HEDDLE_EXPORT const char* omp_get_interop_str(const Interop* object, int which, int* code) {
  return read_property<const char*>(object, which, code);
}

HEDDLE_EXPORT const char* omp_get_interop_name(const Interop* /*object*/, int which) {
  constexpr std::array kNames{"fr_id",    "fr_name", "vendor",         "vendor_name", "device_num",
                              "platform", "device",  "device_context", "targetsync"};
  return is_property(which) ? kNames[kRuntimeId - which] : nullptr;
}

HEDDLE_EXPORT const char* omp_get_interop_type_desc(const Interop* object, int which) {
  constexpr std::array kTypes{"omp_interop_fr_t", "const char *", "int",     "const char *", "int", "N/A",
                              "CUdevice",         "CUcontext",    "CUstream"};
  if (object == nullptr || !is_property(which)) return nullptr;
  return std::holds_alternative<std::monostate>(object->property(which)) ? "N/A" : kTypes[kRuntimeId - which];
}

HEDDLE_EXPORT const char* omp_get_interop_rc_desc(const Interop* /*object*/, int code) {
  constexpr std::array kTexts{"the property has no value on this device",
                              "success",
                              "the object is omp_interop_none",
                              "there is no such property",
                              "the property is an integer",
                              "the property is a pointer",
                              "the property is a string",
                              "another error"};
  return code >= kOther && code <= kNoValue ? kTexts[kNoValue - code] : nullptr;
}
