#pragma once

#include <atomic>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "offload/data_environment.hpp"
#include "offload/library.hpp"
#include "sync/mutex.hpp"
#include "sync/read_mostly_lock.hpp"

namespace heddle::offload {

/// The libraries' code on one device. A library is loaded when its first kernel or variable is used there.
///
/// Loading calls the system's loader, whose lock is held while libraries come and go. So it happens outside `lock_`,
/// and only in threads that use that library, which therefore cannot be leaving.
class Programs {
 public:
  struct Kernel {
    device::Kernel handle;
    const char* name;
    Site site;
  };

  /// It must never be destroyed.
  Programs(NumberedDevice device, DataEnvironment& data);

  void add(const Library& library);
  void remove(const Library& library);
  void forget_other_threads();

  /// The kernel of the target region that the host knows by `address`.
  Kernel kernel(HostAddress address, Site site) {
    {
      const sync::ReadMostlyLock::Reader reader(lock_);
      if (const auto known = kernels_.find(address); known != kernels_.end()) return known->second;
    }
    return find_kernel(address, site);
  }

  /// Makes sure that the `declare target` variables which `items` may refer to are mapped.
  void load_globals_for(std::span<const MapItem> items, Site site) {
    // Acquire: pairs with the release in `stop_awaiting`.
    if (awaited_count_.load(std::memory_order_acquire) != 0) [[unlikely]]
      load_awaited(items, site);
  }

 private:
  struct Module {
    const Library* library = nullptr;
    HostRange awaited{};  ///< Spans its variables until they are mapped. Under `lock_`.
    sync::Mutex loading;
    std::optional<device::Program> program;
    std::vector<HostAddress> mapped;
    bool is_ready = false;  ///< Loaded, and its variables mapped.
  };

  Kernel find_kernel(HostAddress address, Site site);
  void load_awaited(std::span<const MapItem> items, Site site);
  device::Program load(Module& module, Site site);
  device::Program load_image(const Library& library, Site site);
  const device::Image& choose_image(const Library& library, Site site) const;
  void map_globals(Module& module, device::Program program, Site site);
  void stop_awaiting(Module& module);

  const NumberedDevice device_;
  DataEnvironment& data_;
  std::list<Module> modules_;
  std::map<HostAddress, Kernel> kernels_;
  std::atomic<std::uint32_t> awaited_count_{0};
  sync::ReadMostlyLock lock_;
};

}  // namespace heddle::offload
