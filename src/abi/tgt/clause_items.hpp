#pragma once

#include <cstdint>
#include <span>

#include "base/small_vector.hpp"
#include "offload/map_item.hpp"

namespace heddle::abi {

/// A construct's clauses as Clang and Flang pass them: parallel arrays. The last two may be null.
struct ClauseArrays {
  using Mapper = void (*)(void* items, void* base, void* begin, std::int64_t size, std::int64_t type, const char* name);

  std::uint32_t count;
  void** bases;
  void* const* begins;
  const std::int64_t* sizes;
  const std::int64_t* types;
  const char* const* names;
  const Mapper* mappers;
};

/// The items that those arrays stand for, with user-defined mappers expanded.
class ClauseItems {
 public:
  /// As it stands, whatever its mapper.
  static offload::MapItem item_at(const ClauseArrays& arrays, std::uint32_t index);

  void add(const ClauseArrays& arrays, std::uint32_t index);
  void add_all(const ClauseArrays& arrays);

  /// What a mapper calls.
  void add_component(void* base, void* begin, std::int64_t size, std::int64_t type, const char* name);

  std::span<offload::MapItem> items() const { return items_; }

 private:
  void expand(const ClauseArrays& arrays, std::uint32_t index);

  SmallVector<offload::MapItem, 64> items_;
  offload::MapItem expanding_;
  bool last_only_allocates_ = false;
};

}  // namespace heddle::abi
