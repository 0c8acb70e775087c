#pragma once

#include <map>
#include <string>
#include <vector>

#include "record/labels.hpp"

namespace heddle::record {

/// What is on one device, and how much of that the file already knows. Whatever comes and goes between two recorded
/// launches never reaches the file.
class Inventory {
 public:
  Inventory(int device_number, Labels& labels) : device_(device_number), labels_(labels) {}

  void add_image(device::Program program, const device::Image& image, Range extent);
  /// Gives the ranges of its globals.
  std::vector<Range> remove_image(device::Program program);
  void add_global(device::Program program, const std::string& symbol, Range range);
  void add_block(Range range, RegionKind kind);
  /// For the block or global at that address, if there is one.
  void describe(std::uint64_t address, std::uint64_t origin, Label& label);
  /// Whether a block starts there that has no label, and is not yet in the file.
  bool is_nameless(std::uint64_t address) const;
  void remove(std::uint64_t address);

  /// For a new file, which knows nothing.
  void forget_file();
  /// Brings the file up to date, for a launch of `kernel`.
  void store(Writer& writer, const std::string& kernel);

  // These two are for after `store`.
  Id image_id(device::Program program) const { return images_.at(program).id; }
  /// Zero if nothing holds the address.
  Id id_at(std::uint64_t address) const;

 private:
  struct Image {
    device::Image code;
    Range extent;
    Id id = 0;
    std::vector<std::uint64_t> globals;
  };

  struct Variable {
    std::uint64_t size;
    std::uint64_t origin;
    RegionKind kind;
    Label* label = nullptr;
    device::Program program{};  ///< For a global.
    std::string symbol;
    Id id = 0;
    std::uint64_t arrival = 0;
  };

  void add(std::uint64_t address, Variable variable);

  const std::uint64_t device_;
  Labels& labels_;
  std::map<device::Program, Image> images_;
  std::map<std::uint64_t, Variable> variables_;      ///< By address.
  std::map<std::uint64_t, std::uint64_t> unstored_;  ///< Their addresses, by arrival.
  std::uint64_t arrivals_ = 0;
  std::vector<Id> ended_;
};

}  // namespace heddle::record
