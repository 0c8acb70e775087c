#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "record/range.hpp"

/// Version 1 of the file, which docs/replay.md describes: one type for each SQLite table. The text of `kColumns` and
/// `kKey` is part of the format, because a reader accepts no other schema. Each table also has a `checksum` column.
namespace heddle::record {

inline constexpr std::uint32_t kApplicationId = 0x4845444c;  // "HEDL"
inline constexpr std::uint32_t kFormatVersion = 1;

/// What a reader accepts, so that no file can make it allocate or loop without bounds.
inline constexpr std::uint64_t kMostCodeBytes = std::uint64_t{512} << 20;
inline constexpr std::uint64_t kMostRegionBytes = std::uint64_t{1} << 40;
inline constexpr std::uint64_t kHighestAddress = std::uint64_t{1} << 60;

/// Of a row, from 1. Zero stands for none.
using Id = std::uint64_t;

/// Memory has two states for each launch, in this order.
constexpr std::uint64_t step_before(std::uint64_t launch) { return 2 * launch; }
constexpr std::uint64_t step_after(std::uint64_t launch) { return 2 * launch + 1; }

/// The only row that ever changes.
struct HeaderRow {
  static constexpr const char* kTable = "header";
  static constexpr const char* kColumns =
      "id INTEGER, writer TEXT, command TEXT, selection TEXT, launches INTEGER, results INTEGER, closed INTEGER";
  static constexpr const char* kKey = "id";
  auto fields() { return std::tie(id, writer, command, selection, launches, results, closed); }

  Id id = 1;
  std::string writer;
  std::string command;
  std::string selection;       ///< Says which launches were kept. Empty for all.
  std::uint64_t launches = 0;  ///< The rows in that table.
  std::uint64_t results = 0;
  std::uint64_t closed = 0;  ///< 1 once the writer has stored all that it meant to.
};

struct CodeRow {
  static constexpr const char* kTable = "code";
  static constexpr const char* kColumns = "id INTEGER, triple TEXT, architecture TEXT, bytes BLOB";
  static constexpr const char* kKey = "id";
  auto fields() { return std::tie(id, triple, architecture, bytes); }

  Id id = 0;
  std::string triple;
  std::string architecture;
  ByteView bytes;  ///< Compressed.
};

struct TypeRow {
  static constexpr const char* kTable = "type";
  static constexpr const char* kColumns = "id INTEGER, name TEXT, size INTEGER, fields TEXT";
  static constexpr const char* kKey = "id";
  auto fields() { return std::tie(id, name, size, layout); }

  Id id = 0;
  std::string name;
  std::uint64_t size = 0;
  std::string layout;
};

enum class RegionKind : std::uint64_t {
  kBlock = 0,       ///< Allocated at an address that a replay can have too.
  kLooseBlock = 1,  ///< Allocated where the device chose.
  kGlobal = 2,      ///< A variable of an image.
  kImage = 3,       ///< Loaded code, and all the addresses that it took, where they are known.
};

/// Something that takes device addresses, from one launch on.
struct Region {
  static constexpr const char* kTable = "region";
  static constexpr const char* kColumns =
      "id INTEGER, device INTEGER, first_launch INTEGER, kind INTEGER, address INTEGER, size INTEGER, origin INTEGER, "
      "name TEXT, stem TEXT, site TEXT, type INTEGER, image INTEGER, code INTEGER";
  static constexpr const char* kKey = "id";
  auto fields() {
    return std::tie(id, device, first_launch, kind, address, size, origin, name, stem, site, type, image, code);
  }

  Range range() const { return Range::of(address, size); }

  Id id = 0;
  std::uint64_t device = 0;
  std::uint64_t first_launch = 0;
  RegionKind kind = RegionKind::kBlock;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t origin = 0;  ///< Where element 0 is, or would be if it were mapped.
  std::string name;          ///< As the clause spells it, "grid.cells[2:n]", or a global's symbol.
  std::string stem;          ///< What stands at `origin`: "grid.cells".
  std::string site;
  Id type = 0;   ///< Of one element.
  Id image = 0;  ///< For a global.
  Id code = 0;   ///< For an image.
};

struct RegionEndRow {
  static constexpr const char* kTable = "region_end";
  static constexpr const char* kColumns = "region INTEGER, launch INTEGER";
  static constexpr const char* kKey = "region";
  auto fields() { return std::tie(region, launch); }

  Id region = 0;
  std::uint64_t launch = 0;  ///< The first without it.
};

struct KernelRow {
  static constexpr const char* kTable = "kernel";
  static constexpr const char* kColumns = "id INTEGER, image INTEGER, name TEXT, site TEXT, device_kind TEXT";
  static constexpr const char* kKey = "id";
  auto fields() { return std::tie(id, image, name, site, device_kind); }

  Id id = 0;
  Id image = 0;
  std::string name;
  std::string site;
  std::string device_kind;
};

struct LaunchRow {
  static constexpr const char* kTable = "launch";
  static constexpr const char* kColumns =
      "number INTEGER, device INTEGER, kernel INTEGER, teams INTEGER, threads INTEGER, trip_count INTEGER, "
      "shared_bytes INTEGER, arguments INTEGER, regions INTEGER, memory INTEGER";
  static constexpr const char* kKey = "number";
  auto fields() {
    return std::tie(number, device, kernel, teams, threads, trip_count, shared_bytes, arguments, regions, memory);
  }

  std::uint64_t number = 0;
  std::uint64_t device = 0;
  Id kernel = 0;
  std::uint64_t teams = 0;  ///< Zero left the choice to the device.
  std::uint64_t threads = 0;
  std::uint64_t trip_count = 0;
  std::uint64_t shared_bytes = 0;
  // These three show a reader whether it has found all the rows that belong to the launch.
  std::uint64_t arguments = 0;
  std::uint64_t regions = 0;
  std::uint64_t memory = 0;  ///< The sum of the checksums of the device's current versions.
};

struct Argument {
  static constexpr const char* kTable = "argument";
  static constexpr const char* kColumns =
      "launch INTEGER, position INTEGER, value INTEGER, name TEXT, type INTEGER, region INTEGER";
  static constexpr const char* kKey = "launch, position";
  auto fields() { return std::tie(launch, position, value, name, type, region); }

  std::uint64_t launch = 0;
  std::uint64_t position = 0;
  std::uint64_t value = 0;
  std::string name;
  Id type = 0;    ///< For one that is passed by value.
  Id region = 0;  ///< For one that is not. `value` may lie outside it.
};

/// A launch without one never finished.
struct ResultRow {
  static constexpr const char* kTable = "result";
  static constexpr const char* kColumns =
      "launch INTEGER, nanoseconds INTEGER, changed_bytes INTEGER, failure TEXT, memory INTEGER";
  static constexpr const char* kKey = "launch";
  auto fields() { return std::tie(launch, nanoseconds, changed_bytes, failure, memory); }

  std::uint64_t launch = 0;
  std::uint64_t nanoseconds = 0;
  std::uint64_t changed_bytes = 0;
  std::string failure;  ///< What the device said, if the kernel failed. There is then no memory after it.
  std::uint64_t memory = 0;
};

/// The content of a chunk: a `Difference` from an earlier piece, or with no base from zeros.
struct PieceRow {
  static constexpr const char* kTable = "piece";
  static constexpr const char* kColumns = "id INTEGER, base INTEGER, runs BLOB, bytes BLOB";
  static constexpr const char* kKey = "id";
  auto fields() { return std::tie(id, base, runs, bytes); }

  Id id = 0;
  Id base = 0;
  ByteView runs;   ///< Compressed.
  ByteView bytes;  ///< Compressed.
};

/// From this step on, the chunk at this address holds this piece. Before its first version it holds zeros.
struct VersionRow {
  static constexpr const char* kTable = "version";
  static constexpr const char* kColumns = "device INTEGER, address INTEGER, step INTEGER, piece INTEGER";
  static constexpr const char* kKey = "device, address, step";
  auto fields() { return std::tie(device, address, step, piece); }

  std::uint64_t device = 0;
  std::uint64_t address = 0;
  std::uint64_t step = 0;
  Id piece = 0;
};

/// Calls `visit` with an empty row of each table.
template <typename Visitor>
void for_each_table(Visitor&& visit) {
  std::apply([&](const auto&... rows) { (visit(rows), ...); },
             std::tuple<HeaderRow, CodeRow, TypeRow, Region, RegionEndRow, KernelRow, LaunchRow, Argument, ResultRow,
                        PieceRow, VersionRow>());
}

}  // namespace heddle::record
