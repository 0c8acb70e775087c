#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "recordings/variables.hpp"

namespace heddle::recordings {

/// Fills `bytes` from a memory image, by the addresses of the variable being compared.
using Memory = std::function<void(std::uint64_t address, std::span<std::byte> bytes)>;

/// Two images of the same variables.
struct MemoryPair {
  Memory left;
  Memory right;
  /// If set, says that a part of one chunk need not be read.
  std::function<bool(Range)> is_known_equal;
};

/// When two numbers whose bits differ still count as equal. Nothing does by default.
struct Leniency {
  static Leniency from(const Request& request);

  bool accepts(const Value& left, const Value& right) const;

  bool has_tolerance = false;
  double relative = 0;  ///< To the left one.
  double absolute = 0;
  /// If set, two pointers are equal unless it holds for one of them.
  std::function<bool(std::uint64_t)> is_significant_address;
};

struct Mismatch {
  struct Example {
    std::string element;   ///< "cells[57].velocity[2]".
    std::uint64_t offset;  ///< In bytes, from the start of what is mapped.
    std::string left;
    std::string right;
  };

  std::string variable;
  std::optional<std::string> type;  ///< If not known, the values are bytes.
  std::uint64_t values = 0;
  std::uint64_t differing = 0;
  std::vector<Example> first;
  std::optional<double> largest_absolute;  ///< Among floats.
  std::optional<double> largest_relative;
};

/// Keeps its buffers from one variable to the next.
class Comparer {
 public:
  /// Padding does not count.
  std::optional<Mismatch> compare(const Variable& variable, const MemoryPair& memory, const Leniency& leniency);

  /// How many differ, padding too.
  std::uint64_t count_bytes(const Variable& variable, const MemoryPair& memory);

  /// Prints each run of bytes that differ on a line: offset, length, left bytes, right bytes, name. False if none does.
  /// Numbers that count as equal are left out.
  bool print_runs(const Variable& variable, const MemoryPair& memory, const Leniency& leniency);

 private:
  /// Calls `visit(address)` at each byte that differs, with the buffers holding the bytes round it. It gives the
  /// address to go on from.
  template <typename Visitor>
  void scan(Range range, const MemoryPair& memory, Visitor&& visit);

  Range window_;
  Bytes left_;
  Bytes right_;
};

}  // namespace heddle::recordings
