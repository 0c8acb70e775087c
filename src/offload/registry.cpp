#include "offload/registry.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "core/fork_safety.hpp"
#include "core/thread.hpp"
#include "events/target.hpp"
#include "offload/device_kinds.hpp"
#include "offload/info.hpp"
#include "offload/kernel_faults.hpp"
#include "offload/wrapping.hpp"
#include "os/loaded_code.hpp"
#include "os/report.hpp"
#include "sync/mutex.hpp"
#include "sync/once.hpp"

namespace heddle::offload {
namespace {

constexpr int kMostDevices = 256;

struct Registration {
  Library library;
  bool is_placed = false;  ///< Devices were sought for it.
};

/// Guards the libraries, and changes to the rest. Libraries come and go under the system loader's lock, so nothing
/// that loads or unloads code may hold this.
constinit sync::Mutex mutex;
constinit sync::Once started;
constinit std::list<Registration>* registrations = nullptr;
constinit std::atomic<bool> has_unplaced{false};
constinit std::array<Target*, kMostDevices> targets{};
constinit std::array<const device::Device*, kMostDevices> unwrapped{};
constinit std::atomic<int> target_count{0};

// Acquire: pairs with the release in `adopt`.
std::span<Target* const> open_targets() {
  return std::span(targets).first(target_count.load(std::memory_order_acquire));
}

bool offloading_is(config::TargetOffload policy) { return config::settings().target_offload == policy; }

std::optional<DeviceKind> requested_kind() {
  const DeviceKind kind = config::settings().device_kind;
  return kind != DeviceKind::kAny ? std::optional(kind) : std::nullopt;
}

/// Whether `device` can run the library, and if not, why.
Status try_on(device::Device& device, DeviceKind kind, const Library& library) {
  Status verdict = Error{"it cannot run such code"};
  for (const device::Image& image : library.images) {
    if (!verdict && may_run(kind, image)) verdict = device.accepts(image);
  }
  if (verdict && library.requires_unified_memory && !device.describe().reaches_host_memory) {
    return Error{"it cannot reach host memory, and the program requires unified_shared_memory"};
  }
  return verdict;
}

bool is_adopted(const device::Device* device) {
  return std::ranges::any_of(open_targets(),
                             [&](const Target* target) { return unwrapped[target->number()] == device; });
}

void adopt(device::Device& device, const Library& library) {
  const int number = target_count.load(std::memory_order_relaxed);
  if (is_adopted(&device) || number == kMostDevices) return;
  unwrapped[number] = &device;
  std::vector<device::Image> images;
  for (const Registration& each : *registrations)
    images.insert(images.end(), each.library.images.begin(), each.library.images.end());
  targets[number] = new Target(wrap(device, number, library.requires_unified_memory, images));
  if (device.describe().kind == "cpu") catch_faults();
  for (const Registration& registration : *registrations) targets[number]->add(registration.library);
  // Release: pairs with the acquire in `open_targets`.
  target_count.store(number + 1, std::memory_order_release);
}

/// The kinds to try for a library, in order. Those in use come first, so that libraries share their devices.
std::vector<DeviceKind> candidates_for(const Library& library) {
  std::vector<DeviceKind> kinds;
  for (const DeviceKind kind : kDeviceKinds) {
    const auto fits = [&](const device::Image& image) { return may_run(kind, image); };
    if (requested_kind().value_or(kind) != kind || std::ranges::none_of(library.images, fits)) continue;
    // A check needs to see into the device.
    if (kind == DeviceKind::kCuda && config::settings().check.enabled) continue;
    const bool is_in_use = is_open(kind) && devices_of(kind) && std::ranges::any_of(*devices_of(kind), is_adopted);
    kinds.insert(is_in_use ? kinds.begin() : kinds.end(), kind);
  }
  return kinds;
}

HEDDLE_COLD void report_no_device(const Library& library, const std::string& refusals) {
  const std::optional<DeviceKind> requested = requested_kind();
  const std::string problem =
      library.describe_images() +
      (requested ? format(", which the %s device that HEDDLE_DEVICE asks for cannot run", name_of(*requested))
                 : ", which no device here can run");
  const char* hint = requested == DeviceKind::kCpu
                         ? "build it with 'heddle cc --offload=cpu'"
                         : "'heddle cc --offload=gpu' builds code that runs on any NVIDIA GPU, and with none";
  const std::string rest = explain({}, refusals, hint);
  if (requested || offloading_is(config::TargetOffload::kMandatory)) os::fatal("%s%s", problem.c_str(), rest.c_str());
  // With other devices in use, the error comes when one of them is asked to run this code.
  if (open_targets().empty()) os::warn("%s, so its target regions run on the host%s", problem.c_str(), rest.c_str());
}

/// Finds devices for a library. If a kind has to be opened first, gives that instead.
std::optional<DeviceKind> place(Registration& registration) {
  const Library& library = registration.library;
  std::string refusals;
  for (const DeviceKind kind : candidates_for(library)) {
    if (!is_open(kind)) return kind;
    const Result<Devices>& devices = devices_of(kind);
    std::string refusal = devices ? "" : devices.error().message;
    for (device::Device* device : devices ? *devices : Devices()) {
      if (const Status verdict = try_on(*device, kind, library); !verdict) {
        refusal = verdict.error().message;
        continue;
      }
      if (kind == DeviceKind::kEmu && !requested_kind() && !is_adopted(device)) {
        os::note("target regions run on the GPU emulator (%s)", refusals.substr(0, refusals.find('\n')).c_str());
      }
      adopt(*device, library);
      registration.is_placed = true;
    }
    if (registration.is_placed) return std::nullopt;
    refusals += format("%s: %s\n", name_of(kind), refusal.c_str());
  }
  registration.is_placed = true;
  report_no_device(library, refusals);
  return std::nullopt;
}

/// Gives a kind to open before the next attempt, or nothing once all are placed.
std::optional<DeviceKind> try_to_place_all() {
  const std::lock_guard guard(mutex);
  for (Registration& registration : *registrations) {
    if (registration.is_placed || offloading_is(config::TargetOffload::kDisabled)) continue;
    if (const std::optional<DeviceKind> unopened = place(registration)) return unopened;
  }
  // Release: pairs with the acquire in `device_count`.
  has_unplaced.store(false, std::memory_order_release);
  return std::nullopt;
}

HEDDLE_COLD void place_all() {
  // A tool starts with the first thread, and must hear of all that happens on devices.
  core::Thread::current();
  start_info();
  // Outside the lock, as it is the loader's work.
  load_wrapping_module();
  while (const std::optional<DeviceKind> unopened = try_to_place_all()) static_cast<void>(devices_of(*unopened));
  if (events::TargetListener* listener = events::target_listener()) {
    for (const Target* target : open_targets()) listener->device_opened(target->number());
  }
}

[[noreturn]] HEDDLE_COLD void fail_for_number(const char* user, int number, Site site) {
  const int count = device_count();
  const std::string asked = is_invalid_device(number) ? "omp_invalid_device" : format("device %d", number);
  const std::string known = count == 0   ? "there are no devices"
                            : count == 1 ? "the only device is 0, and 1 is the host"
                                         : format("the devices are 0 to %d, and %d is the host", count - 1, count);
  os::fatal(
      "%s asks for %s, but %s%s", user, asked.c_str(), known.c_str(),
      explain(site, "", "check the device's number, or OMP_DEFAULT_DEVICE, against omp_get_num_devices()").c_str());
}

}  // namespace

void add_library(Library library) {
  std::ranges::sort(library.kernels, {}, &Symbol::address);
  started.call([] {
    registrations = new std::list<Registration>;
    core::hold_across_fork(mutex, [] { std::ranges::for_each(open_targets(), &Target::forget_other_threads); });
  });
  const std::lock_guard guard(mutex);
  const Registration& added = registrations->emplace_back(std::move(library));
  for (Target* target : open_targets()) target->add(added.library);
  has_unplaced.store(true, std::memory_order_relaxed);
}

void remove_library(const void* identity) {
  std::list<Registration> leaving;
  {
    const std::lock_guard guard(mutex);
    if (registrations == nullptr) return;
    const auto found =
        std::ranges::find(*registrations, identity, [](const Registration& entry) { return entry.library.identity; });
    if (found == registrations->end()) return;
    leaving.splice(leaving.end(), *registrations, found);
  }
  for (Target* target : open_targets()) target->remove(leaving.front().library);
}

int device_count() {
  // Acquire: pairs with the release in `try_to_place_all`.
  if (has_unplaced.load(std::memory_order_acquire)) [[unlikely]]
    place_all();
  return open_device_count();
}

int open_device_count() { return static_cast<int>(open_targets().size()); }

int resolve_device(int number) {
  return number == kDefaultDevice ? core::Thread::current().controls().default_device : number;
}

std::optional<Target*> find_target(int number, const char* routine) {
  number = resolve_device(number);
  const int count = device_count();
  if (number >= 0 && number < count) return targets[number];
  if (number == count || number == kHostDevice) return nullptr;
  if (is_invalid_device(number) || offloading_is(config::TargetOffload::kMandatory))
    fail_for_number(routine, number, {});
  return std::nullopt;
}

Target* require_target(int number, const char* routine) {
  const std::optional<Target*> target = find_target(number, routine);
  if (!target) fail_for_number(routine, number, {});
  return *target;
}

Target* target_for_construct(int number, Site site) {
  const int count = device_count();
  const int wanted = resolve_device(number);
  if (wanted >= 0 && wanted < count) [[likely]]
    return targets[wanted];
  const bool is_mandatory = offloading_is(config::TargetOffload::kMandatory);
  if (count == 0 && is_mandatory && number == kDefaultDevice && wanted != kHostDevice) {
    os::fatal(
        "OMP_TARGET_OFFLOAD is mandatory, but there is no device to run a target construct on%s",
        explain(site, "", "build the program with 'heddle cc --offload=...', or unset OMP_TARGET_OFFLOAD").c_str());
  }
  // A program that was written for several devices still runs where there is none.
  const bool falls_back = count == 0 && !is_mandatory && !is_invalid_device(wanted);
  if (wanted != count && wanted != kHostDevice && !falls_back) fail_for_number("a target construct", wanted, site);
  return nullptr;
}

}  // namespace heddle::offload
