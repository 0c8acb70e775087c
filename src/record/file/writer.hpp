#pragma once

#include <map>
#include <span>
#include <string>

#include "device/device.hpp"
#include "record/file/mirror.hpp"
#include "record/type.hpp"

namespace heddle::record {

/// Makes a recording. A launch's input and its result are each one transaction, so the file is whole whenever the
/// process ends. After an exception it can only be destroyed, which undoes the transaction.
class Writer {
 public:
  /// Throws `NameTaken` if the file exists.
  Writer(const std::string& path, std::string command, std::string selection);

  /// Gives the device's memory to a `Mirror`, wherever it may have changed.
  using ShowMemory = FunctionRef<void(Mirror&)>;

  /// Numbers ascend. What is added or ended before `store_input` counts from this launch on.
  void begin_launch(std::uint64_t number);
  Id add_code(const device::Image& image);
  Id add_type(const Type& type);
  Id add_region(Region region);
  void end_region(Id region, std::uint64_t device);
  Id add_kernel(KernelRow kernel);
  void store_input(LaunchRow launch, std::span<const Argument> arguments, ShowMemory show);

  void store_result(std::uint64_t nanoseconds, ShowMemory show);
  void store_failure(std::uint64_t nanoseconds, std::string failure);

  /// Says that no launch is missing from the end.
  void close();

  /// Those whose input is safe.
  std::uint64_t launches() const { return stored_launches_; }

 private:
  /// Removes the file if it throws.
  Writer(Database created, const std::string& path, std::string command, std::string selection);

  void store(ResultRow result);
  void commit();

  Database database_;
  Mirror mirror_{database_};
  HeaderRow header_;
  LaunchRow launch_;
  std::uint64_t stored_launches_ = 0;
  std::map<Hash128, Id> codes_;
  std::map<std::tuple<std::string, std::uint64_t, std::string>, Id> types_;
  std::map<std::uint64_t, std::uint64_t> live_regions_;  ///< By device.
  Id last_region_ = 0;
  Id last_kernel_ = 0;
};

}  // namespace heddle::record
