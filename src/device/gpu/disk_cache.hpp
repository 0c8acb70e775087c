#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace heddle::device::gpu {

/// Keeps compiled code between runs. Any failure is only a miss.
///
/// Invariant: an entry appears whole, by a rename, and never changes. So processes need no lock, and those that miss
/// together each compile. A checksum catches what a crash or a full disk left behind.
class DiskCache {
 public:
  /// With an empty `directory`, the user's cache folder. Past `capacity` bytes, the entries unused for longest go.
  DiskCache(const std::string& directory, std::uint64_t capacity);

  /// From all that the content depends on.
  static std::string make_key(std::span<const std::string_view> parts);

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view content) const;

 private:
  void evict() const;

  std::filesystem::path directory_;  ///< Empty if there is no cache.
  std::uint64_t capacity_;
};

}  // namespace heddle::device::gpu
