#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "record/file/compression.hpp"
#include "record/file/database.hpp"
#include "record/type.hpp"

namespace heddle::record {

struct Launch : LaunchRow {
  bool has_output() const { return result && result->failure.empty(); }

  KernelRow entry;
  std::optional<ResultRow> result;
};

struct Code {
  device::Image image() const { return {bytes, triple, architecture}; }

  Bytes bytes;
  std::string triple;
  std::string architecture;
};

/// A device's memory at one step: the piece in each chunk that holds more than zeros, by address.
using Snapshot = std::map<std::uint64_t, Id>;

/// Zero if the chunk that has the address holds only zeros.
inline Id piece_at(const Snapshot& snapshot, std::uint64_t address) {
  const auto version = snapshot.find(chunk_of(address));
  return version != snapshot.end() ? version->second : 0;
}

/// The regions that one launch has and another has not, oldest first.
struct Turnover {
  std::vector<const Region*> gone;
  std::vector<const Region*> come;
};

/// Reads a recording. All that it gives out has passed its checksum, is complete and fits together. Anything else makes
/// it throw a `Problem` that names the file.
///
/// It shows the file as it was when opened. A writer only adds rows, but for the header, so this ignores the later ones
/// and need not hold the file between queries.
class Recording {
 public:
  explicit Recording(std::string path);

  const std::string& path() const { return path_; }
  const HeaderRow& header() const { return header_; }

  /// In order.
  std::vector<Launch> launches();
  std::optional<Launch> find_launch(std::uint64_t number);
  std::vector<Argument> arguments_of(const Launch& launch);
  /// Those on its device when it started, oldest first. They last as long as the recording.
  std::vector<const Region*> regions_of(const Launch& launch);
  std::vector<const Region*> images_of(const Launch& launch);
  const Region& image_of(const Launch& launch);
  /// Between two launches on one device, at no cost for the regions that stay. `earlier` has been to this or to
  /// `regions_of`.
  Turnover turnover(const Launch& earlier, const Launch& later);
  /// One that `regions_of` has given.
  const Region& region(Id id) const { return regions_.at(id - 1).region; }

  const Code& code(Id id);
  /// Null for no id.
  const Type* type(Id id);

  Snapshot before(const Launch& launch) { return snapshot(launch.device, step_before(launch.number), launch.memory); }
  /// The launch must have output.
  Snapshot after(const Launch& launch);
  void read(const Snapshot& snapshot, std::uint64_t address, std::span<std::byte> bytes);
  /// Takes in all that differs between two snapshots of one device, and little more if one follows the other.
  RangeSet changes(const Snapshot& earlier, const Snapshot& later);

  /// Reads every row. `report` hears of the bytes read so far.
  void verify_checksums(FunctionRef<void(std::uint64_t)> report);

 private:
  struct Lifetime {
    Region region;
    std::uint64_t end = UINT64_MAX;
  };

  struct Content {
    Id piece;
    Bytes bytes;  ///< Zeros follow.
  };

  template <typename Function>
  auto naming_file(Function&& function) -> decltype(function());
  template <typename Row>
  Row row_with_id(Id id);

  Launch complete(const LaunchRow& row);
  void verify_pieces(FunctionRef<void(std::uint64_t)> report);
  void load_regions();
  void sweep_to(std::uint64_t launch);
  Snapshot snapshot(std::uint64_t device, std::uint64_t step, std::uint64_t expected_checksums);
  const Bytes& content_of(Id piece);

  std::string path_;
  Database database_;
  HeaderRow header_;
  std::uint64_t last_launch_ = 0;
  std::map<Id, KernelRow> kernels_;
  std::map<Id, Code> codes_;
  std::map<Id, Type> types_;
  std::vector<Lifetime> regions_;       ///< By id, from 1. Empty until one is needed.
  std::vector<const Lifetime*> ended_;  ///< By their end.
  std::vector<const Lifetime*> begun_;  ///< Those of all devices at `swept_launch_`.
  std::uint64_t swept_launch_ = 0;
  std::size_t swept_regions_ = 0;
  std::deque<Content> recent_;  ///< The newest is last.
  Decompressor expand_runs_;
  Decompressor expand_values_;
};

}  // namespace heddle::record
