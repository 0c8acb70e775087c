#include "record/file/mirror.hpp"

#include <sys/mman.h>

#include <cstring>

#include "record/problem.hpp"

namespace heddle::record {
namespace {

/// Values skip entropy coding, which halves the speed and gains little on floating-point numbers.
constexpr int kLevelForValues = -1;
constexpr int kLevelForRuns = 1;

/// A chunk is stored whole again once reading it would cost this many times its size. That bounds the time to reach
/// any launch, and adds a sixteenth to the cost of the differences.
constexpr std::uint64_t kMostCostFactor = 17;
/// Finding a row, in bytes that could have been read meanwhile.
constexpr std::uint64_t kCostOfRow = 4096;

/// Bounds the recorder's memory. Forgetting contents only costs space in the file.
constexpr std::size_t kMostRememberedPieces = std::size_t{1} << 18;

constinit const std::array<std::byte, 4096> kZeros{};

}  // namespace

void Mirror::Unmapper::operator()(std::byte* bytes) const { munmap(bytes, kChunkBytes); }

Mirror::Mirror(Database& database)
    : database_(database), compress_runs_(kLevelForRuns), compress_values_(kLevelForValues) {}

void Mirror::begin_step(std::uint64_t device, std::uint64_t step) {
  device_ = &devices_[device];
  version_ = {.device = device, .address = UINT64_MAX, .step = step};
  changed_bytes_ = 0;
}

Mirror::Totals Mirror::end_step() {
  store_chunk();
  return {changed_bytes_, device_->version_checksums};
}

void Mirror::update(std::uint64_t address, ByteView bytes) {
  for_each_chunk_part(Range::of(address, bytes.size()), [&](Range part) {
    if (chunk_of(part.begin) != version_.address) {
      store_chunk();
      version_.address = chunk_of(part.begin);
      const auto known = device_->chunks.find(version_.address);
      chunk_ = known != device_->chunks.end() ? &known->second : nullptr;
    }
    update_in_chunk(part.begin - version_.address, bytes.subspan(part.begin - address, part.size()));
  });
}

/// A page at a time, so that each is compared and copied while it is in the cache.
void Mirror::update_in_chunk(std::uint64_t offset, ByteView bytes) {
  static_assert(kZeros.size() == kPageBytes);
  while (!bytes.empty()) {
    const ByteView now = bytes.first(std::min(bytes.size(), kPageBytes - offset % kPageBytes));
    const ByteView before(chunk_ != nullptr ? chunk_->bytes.get() + offset : kZeros.data(), now.size());
    if (std::memcmp(before.data(), now.data(), now.size()) != 0) {
      changed_bytes_ += find_runs(before, now, offset, runs_);
      if (chunk_ == nullptr) add_chunk();
      // Only the runs: another thread may be writing to shared memory, and the copy must stay what the file has.
      for (auto run = runs_.rbegin(); run != runs_.rend() && run->end > offset; ++run) {
        const std::uint64_t begin = std::max(run->begin, offset);
        std::memcpy(chunk_->bytes.get() + begin, &now[begin - offset], run->end - begin);
      }
    }
    offset += now.size();
    bytes = bytes.subspan(now.size());
  }
}

void Mirror::add_chunk() {
  void* bytes = mmap(nullptr, kChunkBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes == MAP_FAILED) throw Problem("out of memory");
  madvise(bytes, kChunkBytes, MADV_HUGEPAGE);
  chunk_ = &device_->chunks[version_.address];
  chunk_->bytes.reset(static_cast<std::byte*>(bytes));
  chunk_->page_hashes.fill(hash128(kZeros));
}

void Mirror::store_chunk() {
  if (runs_.empty()) return;
  Chunk& chunk = *chunk_;
  chunk.used = {std::min(chunk.used.begin, runs_.front().begin), std::max(chunk.used.end, runs_.back().end)};
  std::size_t page = 0;
  for (const Range run : runs_) {
    for (page = std::max(page, run.begin / kPageBytes); page * kPageBytes < run.end; ++page) {
      chunk.page_hashes[page] = hash128({chunk.bytes.get() + page * kPageBytes, kPageBytes});
    }
  }
  if (pieces_.size() == kMostRememberedPieces) pieces_.clear();
  Piece& piece = pieces_[hash128(std::as_bytes(std::span(chunk.page_hashes)))];
  if (piece.id == 0) piece = store_piece();
  runs_.clear();

  chunk.piece = piece;
  version_.piece = piece.id;
  device_->version_checksums -= chunk.version_checksum;
  chunk.version_checksum = database_.insert(version_);
  device_->version_checksums += chunk.version_checksum;
}

Mirror::Piece Mirror::store_piece() {
  const Chunk& chunk = *chunk_;
  std::uint64_t size = 0;
  for (const Range run : runs_) size += run.size() + 2;
  const bool is_whole = size >= chunk.used.size() - chunk.used.size() / 32 ||
                        chunk.piece.cost + size > kMostCostFactor * (chunk.used.size() + kCostOfRow);
  const Piece base = is_whole ? Piece{} : chunk.piece;
  const Difference difference = encoder_.encode(is_whole ? std::span(&chunk.used, 1) : std::span<const Range>(runs_),
                                                {chunk.bytes.get(), kChunkBytes});
  database_.insert(
      PieceRow{++last_piece_, base.id, compress_runs_(difference.runs), compress_values_(difference.values)});
  return {last_piece_, base.cost + kCostOfRow + difference.runs.size() + difference.values.size()};
}

}  // namespace heddle::record
