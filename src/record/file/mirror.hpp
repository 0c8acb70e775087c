#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "record/difference.hpp"
#include "record/file/compression.hpp"
#include "record/file/database.hpp"
#include "record/file/hash.hpp"

namespace heddle::record {

/// A copy of what the file says that the devices' memory holds. It is shown the memory again at each step, and stores
/// what has changed.
class Mirror {
 public:
  explicit Mirror(Database& database);

  void begin_step(std::uint64_t device, std::uint64_t step);
  /// Within a step, addresses ascend.
  void update(std::uint64_t address, ByteView bytes);

  struct Totals {
    std::uint64_t changed_bytes = 0;
    std::uint64_t memory = 0;  ///< See `LaunchRow::memory`.
  };
  Totals end_step();

 private:
  static constexpr std::size_t kPageBytes = 4096;
  static constexpr std::size_t kPages = kChunkBytes / kPageBytes;

  struct Piece {
    Id id = 0;
    std::uint64_t cost = 0;  ///< Of reading it and all its bases.
  };

  struct Unmapper {
    void operator()(std::byte* bytes) const;
  };

  struct Chunk {
    std::unique_ptr<std::byte, Unmapper> bytes;
    std::array<Hash128, kPages> page_hashes;  ///< So that naming the content costs only as much as changed.
    Range used{kChunkBytes, 0};               ///< It is zero outside this.
    Piece piece;
    std::uint64_t version_checksum = 0;
  };

  struct DeviceMemory {
    std::map<std::uint64_t, Chunk> chunks;  ///< Only those that ever held more than zeros.
    std::uint64_t version_checksums = 0;
  };

  void update_in_chunk(std::uint64_t offset, ByteView bytes);
  void add_chunk();
  void store_chunk();
  Piece store_piece();

  Database& database_;
  std::map<std::uint64_t, DeviceMemory> devices_;
  std::map<Hash128, Piece> pieces_;  ///< By content.
  Id last_piece_ = 0;

  // The step under way, and the chunk that it has reached.
  DeviceMemory* device_ = nullptr;
  VersionRow version_;
  Chunk* chunk_ = nullptr;
  std::vector<Range> runs_;
  std::uint64_t changed_bytes_ = 0;

  DifferenceEncoder encoder_;
  Compressor compress_runs_;
  Compressor compress_values_;
};

}  // namespace heddle::record
