// GCC's target constructs. They run on the host, so nothing is mapped, and what remains is their order among tasks.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "abi/gomp/parallel.hpp"
#include "abi/gomp/task.hpp"
#include "abi/tgt/target_task.hpp"
#include "base/compiler.hpp"
#include "base/math.hpp"
#include "config/settings.hpp"
#include "core/team/initial.hpp"
#include "offload/registry.hpp"
#include "os/loaded_code.hpp"
#include "os/report.hpp"

using namespace heddle;
using core::Thread;
using gomp::Body;
using std::size_t;

namespace {

constexpr unsigned kNowait = 1;

/// Ends the program if the construct may not fall back on the host.
void require_host_is_allowed(int device) {
  constexpr int kDefault = -1, kHost = -2, kInvalid = -4;
  if (device == kDefault) device = offload::kDefaultDevice;
  if (device == kHost) return;
  const int number = offload::resolve_device(device);
  if (number == kInvalid) os::fatal("a target construct asks for omp_invalid_device");
  if (config::settings().target_offload != config::TargetOffload::kMandatory || number == offload::kHostDevice) return;
  if (device != offload::kDefaultDevice && number == offload::device_count()) return;
  os::fatal("OMP_TARGET_OFFLOAD is mandatory, but target constructs built by GCC run only on the host%s",
            offload::explain({}, "", "build the program with 'heddle cc --offload=...', or unset OMP_TARGET_OFFLOAD")
                .c_str());
}

/// The list ends with zero. A word has a device type, a key and a value, or says that the value is the next word.
std::uint32_t thread_limit_in(const std::intptr_t* properties) {
  constexpr std::intptr_t kValueFollows = 0x80, kDeviceAndKey = 0xff7f, kThreadLimitEverywhere = 0x200;
  while (properties != nullptr && *properties != 0) {
    const std::intptr_t word = *properties++;
    const std::intptr_t value = (word & kValueFollows) != 0 ? *properties++ : word >> 16;
    if ((word & kDeviceAndKey) == kThreadLimitEverywhere)
      return static_cast<std::uint32_t>(std::clamp<std::intptr_t>(value, 0, INT32_MAX));
  }
  return 0;
}

/// A region with the values that its firstprivate variables have now.
class HostRegion {
 public:
  /// A kind has the logarithm of the item's alignment in its high byte.
  HostRegion(Body body, std::uint32_t thread_limit, std::span<void* const> addresses, const size_t* sizes,
             const std::uint16_t* kinds)
      : body_(body), thread_limit_(thread_limit), addresses_(addresses.begin(), addresses.end()) {
    constexpr std::uint8_t kFirstprivate = 0x0c, kAttach = 0x50;
    const auto has_kind = [&](size_t index, std::uint8_t kind) {
      return index < addresses.size() && (kinds[index] & 0xff) == kind;
    };
    for (size_t index = 0; index < addresses.size(); ++index) {
      if (!has_kind(index, kFirstprivate) || addresses[index] == nullptr) continue;
      const size_t alignment = size_t{1} << (kinds[index] >> 8);
      std::byte* storage = copies_.emplace_back(new std::byte[sizes[index] + alignment]).get();
      void* copy = reinterpret_cast<void*>(align_up(reinterpret_cast<std::uintptr_t>(storage), alignment));
      addresses_[index] = std::memcpy(copy, addresses[index], sizes[index]);
      // The data of a Fortran array is followed by the place in `addresses` of its descriptor, which came before.
      if (has_kind(index + 1, kAttach)) {
        const std::ptrdiff_t descriptor = static_cast<void* const*>(addresses[index + 1]) - addresses.data();
        static_cast<void**>(addresses_[descriptor])[sizes[index + 1]] = copy;
      }
    }
  }

  void operator()() {
    core::run_as_initial_task({.thread_limit = thread_limit_},
                              [this] { body_(static_cast<void*>(addresses_.data())); });
  }

 private:
  Body body_;
  std::uint32_t thread_limit_;
  std::vector<void*> addresses_;
  std::vector<std::unique_ptr<std::byte[]>> copies_;
};

void order_data_construct(int device, unsigned flags, void* const* dependences, CodeAddress caller) {
  require_host_is_allowed(device);
  if (dependences == nullptr) return;
  if ((flags & kNowait) != 0) return abi::submit_target_task([] {}, gomp::dependences_of(dependences), caller);
  core::await_dependences(Thread::current(), gomp::dependences_of(dependences), caller);
}

void note_unused_image(const void* image) {
  static constinit std::atomic<bool> was_noted{false};
  if (was_noted.exchange(true, std::memory_order_relaxed)) return;
  os::note("%s has GPU code from GCC, which Heddle does not use: its target regions run on the host",
           os::name_of_object_at(image).c_str());
}

}  // namespace

HEDDLE_EXPORT void GOMP_target_ext(int device, Body body, size_t count, void* const* addresses, const size_t* sizes,
                                   const std::uint16_t* kinds, unsigned flags, void* const* dependences,
                                   const std::intptr_t* properties) {
  require_host_is_allowed(device);
  Thread& thread = Thread::current();
  HostRegion region(body, thread_limit_in(properties), {addresses, count}, sizes, kinds);
  if ((flags & kNowait) != 0)
    return abi::submit_target_task(std::move(region), gomp::dependences_of(dependences), HEDDLE_CALLER);
  if (dependences != nullptr) core::await_dependences(thread, gomp::dependences_of(dependences), HEDDLE_CALLER);
  if (!core::is_discarded(thread)) region();
}

HEDDLE_EXPORT void GOMP_target_update_ext(int device, size_t, void**, size_t*, std::uint16_t*, unsigned flags,
                                          void* const* dependences) {
  order_data_construct(device, flags, dependences, HEDDLE_CALLER);
}

// GCC 4.9 and 5.
HEDDLE_EXPORT void GOMP_target(int device, Body body, const void* /*table*/, size_t /*count*/, void* addresses) {
  require_host_is_allowed(device);
  core::run_as_initial_task({}, [&] { body(addresses); });
}

// The arguments after the first are the clauses.
HEDDLE_EXPORT void GOMP_target_data_ext(int device) { require_host_is_allowed(device); }
HEDDLE_EXPORT void GOMP_target_end_data() {}

HEDDLE_EXPORT void* GOMP_target_map_indirect_ptr(void* function) { return function; }

HEDDLE_EXPORT void GOMP_offload_register_ver(unsigned /*version*/, const void* /*table*/, int /*device_type*/,
                                             const void* image) {
  note_unused_image(image);
}
HEDDLE_EXPORT void GOMP_offload_register(const void* /*table*/, int /*device_type*/, const void* image) {
  note_unused_image(image);
}
HEDDLE_EXPORT void GOMP_offload_unregister() {}
