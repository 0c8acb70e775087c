#include "record/file/recording.hpp"

#include <cstring>

#include "base/text.hpp"
#include "record/difference.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

/// Enough for the memory before and after a launch, where a variable lies across two chunks, and for the globals.
constexpr std::size_t kRecentContents = 8;

void expect(bool condition, const char* otherwise) {
  if (!condition) throw Damage(otherwise);
}

}  // namespace

template <typename Function>
auto Recording::naming_file(Function&& function) -> decltype(function()) {
  try {
    return function();
  } catch (const Damage& damage) {
    throw Problem(format("'%s' is damaged: %s", path_.c_str(), damage.what()));
  }
}

template <typename Row>
Row Recording::row_with_id(Id id) {
  std::optional<Row> row = database_.find<Row>("WHERE id = ?", {id});
  if (!row || row->id != id) throw Damage(format("a row of the table '%s' is missing", Row::kTable));
  return std::move(*row);
}

Recording::Recording(std::string path)
    : path_(std::move(path)),
      database_(naming_file([&] { return Database::open(path_); })),
      header_(naming_file([&] { return row_with_id<HeaderRow>(1); })),
      expand_runs_(2 * kChunkBytes),
      expand_values_(kChunkBytes) {
  naming_file([&] {
    expect(database_.number("SELECT count(*) FROM launch", {}) == header_.launches &&
               database_.number("SELECT count(*) FROM result", {}) == header_.results,
           "launches are missing");
    last_launch_ = database_.number("SELECT max(number) FROM launch", {}).value_or(0);
    // With no writer to hold up, the transaction stays, and spares each query its locks.
    if (header_.closed == 0) database_.execute("COMMIT");
  });
}

Launch Recording::complete(const LaunchRow& row) {
  expect(row.number != 0 && row.number < kHighestAddress && row.device <= INT32_MAX &&
             std::max({row.teams, row.threads, row.shared_bytes}) <= UINT32_MAX,
         "a launch has impossible sizes");
  if (!kernels_.contains(row.kernel)) kernels_[row.kernel] = row_with_id<KernelRow>(row.kernel);
  Launch launch{row, kernels_[row.kernel]};
  // Only the last launch can have been cut off.
  if (row.number == last_launch_ && header_.results + 1 == header_.launches) return launch;
  launch.result = database_.find<ResultRow>("WHERE launch = ?", {row.number});
  expect(launch.result.has_value(), "the result of a launch is missing");
  return launch;
}

std::vector<Launch> Recording::launches() {
  return naming_file([&] {
    std::vector<Launch> all;
    database_.select<LaunchRow>(
        "WHERE number <= ? ORDER BY number", {last_launch_}, [&](const LaunchRow& row, std::uint64_t) {
          expect(all.empty() || all.back().number < row.number, "its launches are out of order");
          all.push_back(complete(row));
        });
    expect(all.size() == header_.launches, "launches are missing");
    return all;
  });
}

std::optional<Launch> Recording::find_launch(std::uint64_t number) {
  return naming_file([&]() -> std::optional<Launch> {
    if (const auto row = database_.find<LaunchRow>("WHERE number = ? AND number <= ?", {number, last_launch_}))
      return complete(*row);
    // Damage can hide a row from a search. It cannot pass this.
    for (const Launch& launch : launches()) expect(launch.number != number, "a launch cannot be found by its number");
    return std::nullopt;
  });
}

std::vector<Argument> Recording::arguments_of(const Launch& launch) {
  return naming_file([&] {
    std::vector<Argument> all;
    database_.select<Argument>(
        "WHERE launch = ? ORDER BY position", {launch.number}, [&](const Argument& argument, std::uint64_t) {
          expect(argument.launch == launch.number && argument.position == all.size(), "an argument is missing");
          all.push_back(argument);
        });
    expect(all.size() == launch.arguments, "an argument is missing");
    return all;
  });
}

void Recording::load_regions() {
  std::vector<Lifetime> all;
  database_.select<Region>("ORDER BY id", {}, [&](const Region& region, std::uint64_t) {
    expect(region.id == all.size() + 1, "a variable is missing");
    expect(region.kind <= RegionKind::kImage && region.address < kHighestAddress && region.size <= kMostRegionBytes,
           "a variable has an impossible address or size");
    all.push_back({region});
  });
  database_.select<RegionEndRow>("WHERE launch <= ?", {last_launch_}, [&](const RegionEndRow& end, std::uint64_t) {
    expect(end.region - 1 < all.size(), "a variable is missing");
    all[end.region - 1].end = end.launch;
  });
  regions_ = std::move(all);
  for (const Lifetime& each : regions_) {
    if (each.end != UINT64_MAX) ended_.push_back(&each);
  }
  std::ranges::sort(ended_, {}, &Lifetime::end);
}

/// Going through the launches in order then costs only as much as comes and goes.
void Recording::sweep_to(std::uint64_t launch) {
  if (launch < std::exchange(swept_launch_, launch)) {
    begun_.clear();
    swept_regions_ = 0;
  }
  while (swept_regions_ < regions_.size() && regions_[swept_regions_].region.first_launch <= launch) {
    begun_.push_back(&regions_[swept_regions_++]);
  }
  std::erase_if(begun_, [&](const Lifetime* each) { return each->end <= launch; });
}

std::vector<const Region*> Recording::regions_of(const Launch& launch) {
  return naming_file([&] {
    if (regions_.empty()) load_regions();
    const auto is_live = [&](const Lifetime& each) {
      return each.end > launch.number && each.region.first_launch <= launch.number &&
             each.region.device == launch.device;
    };
    const auto is_live_image = [&](Id id) {
      return id - 1 < regions_.size() && is_live(regions_[id - 1]) &&
             regions_[id - 1].region.kind == RegionKind::kImage;
    };
    std::vector<const Region*> live;
    sweep_to(launch.number);
    for (const Lifetime* each : begun_) {
      if (!is_live(*each)) continue;
      expect(each->region.kind != RegionKind::kGlobal || is_live_image(each->region.image), "an image is missing");
      live.push_back(&each->region);
    }
    expect(live.size() == launch.regions, "a variable is missing");
    expect(is_live_image(launch.entry.image), "an image is missing");
    return live;
  });
}

Turnover Recording::turnover(const Launch& earlier, const Launch& later) {
  Turnover turnover;
  for (auto next = std::ranges::upper_bound(ended_, earlier.number, {}, &Lifetime::end);
       next != ended_.end() && (*next)->end <= later.number; ++next) {
    const Region& region = (*next)->region;
    if (region.device == later.device && region.first_launch <= earlier.number) turnover.gone.push_back(&region);
  }
  std::ranges::sort(turnover.gone, {}, &Region::id);
  const auto start_of = [](const Lifetime& each) { return each.region.first_launch; };
  for (auto next = std::ranges::upper_bound(regions_, earlier.number, {}, start_of);
       next != regions_.end() && start_of(*next) <= later.number; ++next) {
    if (next->region.device == later.device && next->end > later.number) turnover.come.push_back(&next->region);
  }
  naming_file([&] {
    expect(earlier.regions + turnover.come.size() == later.regions + turnover.gone.size(), "a variable is missing");
  });
  return turnover;
}

std::vector<const Region*> Recording::images_of(const Launch& launch) {
  std::vector<const Region*> images = regions_of(launch);
  std::erase_if(images, [](const Region* region) { return region->kind != RegionKind::kImage; });
  return images;
}

const Region& Recording::image_of(const Launch& launch) {
  regions_of(launch);  // Checks that it is there.
  return region(launch.entry.image);
}

const Code& Recording::code(Id id) {
  naming_file([&] {
    if (codes_.contains(id)) return;
    database_.select<CodeRow>("WHERE id = ?", {id}, [&](const CodeRow& row, std::uint64_t) {
      Decompressor expand(kMostCodeBytes);
      const ByteView bytes = expand(row.bytes);
      codes_[row.id] = {{bytes.begin(), bytes.end()}, row.triple, row.architecture};
    });
    expect(codes_.contains(id), "the code of an image is missing");
  });
  return codes_[id];
}

const Type* Recording::type(Id id) {
  if (id == 0) return nullptr;
  naming_file([&] {
    if (types_.contains(id)) return;
    const auto row = row_with_id<TypeRow>(id);
    types_.emplace(id, Type::parse(row.name, row.size, row.layout));
  });
  return &types_[id];
}

Snapshot Recording::after(const Launch& launch) {
  if (!launch.result) throw Problem("the launch has no output");
  return snapshot(launch.device, step_after(launch.number), launch.result->memory);
}

/// Two searches for each chunk, however many versions it has.
Snapshot Recording::snapshot(std::uint64_t device, std::uint64_t step, std::uint64_t expected_checksums) {
  return naming_file([&] {
    Snapshot pieces;
    std::uint64_t checksums = 0;
    std::uint64_t lowest = 0;
    while (const auto address = database_.number("SELECT min(address) FROM version WHERE device = ? AND address >= ?",
                                                 {device, lowest})) {
      expect(*address >= lowest && *address < kHighestAddress, "its memory is out of order");
      database_.select<VersionRow>("WHERE device = ? AND address = ? AND step <= ? ORDER BY step DESC LIMIT 1",
                                   {device, *address, step}, [&](const VersionRow& version, std::uint64_t checksum) {
                                     pieces[version.address] = version.piece;
                                     checksums += checksum;
                                   });
      lowest = *address + 1;
    }
    expect(checksums == expected_checksums, "some memory is missing");
    return pieces;
  });
}

const Bytes& Recording::content_of(Id piece) {
  const auto find_recent = [&](Id id) { return std::ranges::find(recent_, id, &Content::piece); };
  if (const auto known = find_recent(piece); known != recent_.end()) return known->bytes;

  std::vector<Id> chain;
  Id base = piece;
  while (base != 0 && find_recent(base) == recent_.end()) {
    chain.push_back(base);
    base = database_.number("SELECT base FROM piece WHERE id = ?", {base}).value_or(base);
    expect(base < chain.back(), "some memory is missing");
  }

  Bytes bytes;
  const auto start = find_recent(base);
  if (recent_.size() == kRecentContents && start != recent_.begin()) bytes = std::move(recent_.front().bytes);
  bytes.clear();
  if (base != 0) bytes = start->bytes;
  if (recent_.size() == kRecentContents) recent_.pop_front();

  std::ranges::reverse(chain);
  for (const Id next : chain) {
    database_.select<PieceRow>("WHERE id = ?", {next}, [&](const PieceRow& row, std::uint64_t) {
      expect(row.base == base, "some memory is missing");
      apply_difference({expand_runs_(row.runs), expand_values_(row.bytes)}, bytes);
      base = row.id;
    });
    expect(base == next, "some memory is missing");
  }
  return recent_.emplace_back(Content{piece, std::move(bytes)}).bytes;
}

void Recording::read(const Snapshot& snapshot, std::uint64_t address, std::span<std::byte> bytes) {
  for_each_chunk_part(Range::of(address, bytes.size()), [&](Range part) {
    const std::span<std::byte> wanted = bytes.subspan(part.begin - address, part.size());
    const Id piece = piece_at(snapshot, part.begin);
    ByteView stored;
    if (piece != 0) stored = naming_file([&] { return ByteView(content_of(piece)); });
    stored = stored.subspan(std::min<std::size_t>(part.begin % kChunkBytes, stored.size()));
    const std::size_t size = std::min(stored.size(), wanted.size());
    std::copy_n(stored.data(), size, wanted.data());
    std::memset(wanted.data() + size, 0, wanted.size() - size);
  });
}

RangeSet Recording::changes(const Snapshot& earlier, const Snapshot& later) {
  // Comparing this much costs about as much as one more range does.
  constexpr std::uint64_t kShortestGap = 16384;
  return naming_file([&] {
    RangeSet changes;
    for (const auto& [address, piece] : later) {
      const Id before = piece_at(earlier, address);
      if (piece == before) continue;
      std::vector<Range> outline{{0, kChunkBytes}};
      database_.select<PieceRow>("WHERE id = ? AND base = ?", {piece, before}, [&](const PieceRow& row, std::uint64_t) {
        outline = outline_of(expand_runs_(row.runs), kShortestGap);
      });
      for (const Range run : outline) changes.add(Range::of(address + run.begin, run.size()));
    }
    return changes;
  });
}

/// They are nearly all of the file, so a writer gets its turn after every few.
void Recording::verify_pieces(FunctionRef<void(std::uint64_t)> report) {
  const Id last = database_.number("SELECT max(id) FROM piece", {}).value_or(0);
  std::uint64_t bytes = 0;
  for (Id reached = 0; reached < last;) {
    const Id before = reached;
    database_.select<PieceRow>("WHERE id > ? ORDER BY id LIMIT 32", {before}, [&](const PieceRow& row, std::uint64_t) {
      expect(row.id == ++reached, "some memory is missing");
      report(bytes += row.runs.size() + row.bytes.size());
    });
    expect(reached != before, "some memory is missing");
  }
}

void Recording::verify_checksums(FunctionRef<void(std::uint64_t)> report) {
  naming_file([&] {
    for_each_table([&]<typename Row>(const Row&) {
      if constexpr (std::is_same_v<Row, PieceRow>) {
        verify_pieces(report);
      } else {
        database_.select<Row>("", {}, [](const Row&, std::uint64_t) {});
      }
    });
  });
}

}  // namespace heddle::record
