#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "offload/data_environment.hpp"
#include "offload/programs.hpp"

namespace heddle::offload {

/// One execution of a target region. A zero leaves the choice to the device.
struct Region {
  HostAddress kernel;
  bool has_teams;
  std::uint32_t teams;
  std::uint32_t thread_limit;
  std::uint64_t trip_count;
  std::uint32_t dynamic_shared_bytes;
};

/// A device, with the code and the data that are on it. Each construct has finished when its call returns, and one
/// that cannot be carried out ends the program.
class Target {
 public:
  explicit Target(NumberedDevice device);

  NumberedDevice numbered() const { return device_; }
  device::Device& device() const { return device_.device; }
  int number() const { return device_.number; }
  const std::string& uid() const { return uid_; }
  DataEnvironment& data() { return data_; }

  void add(const Library& library);
  void remove(const Library& library) { programs_.remove(library); }

  /// In a forked child, whose other threads are gone.
  void forget_other_threads();

  void enter_data(std::span<MapItem> items, Site site) { apply(&DataEnvironment::enter, "enters data", items, site); }
  void exit_data(std::span<MapItem> items, Site site) { apply(&DataEnvironment::exit, "exits data", items, site); }
  void update_data(std::span<MapItem> items, Site site) {
    apply(&DataEnvironment::update, "updates data", items, site);
  }
  void run(const Region& region, std::span<MapItem> items, Site site);

  /// Where a host address is on the device, if it is mapped.
  std::optional<DeviceAddress> find(HostAddress address);

 private:
  using Step = Status (DataEnvironment::*)(std::span<MapItem>, Stream&);

  void apply(Step step, const char* action, std::span<MapItem> items, Site site);
  void prepare(const char* action, std::span<const MapItem> items, Site site);
  void require(const Status& status);

  const NumberedDevice device_;
  std::string uid_;
  // What the settings say for regions that do not say. Zero is no wish.
  std::uint32_t default_teams_;
  std::uint32_t default_thread_limit_;
  DataEnvironment data_;
  Programs programs_;
};

}  // namespace heddle::offload
