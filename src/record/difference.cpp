#include "record/difference.hpp"

#include <bit>
#include <cstring>

#include "base/compiler.hpp"
#include "record/problem.hpp"

namespace heddle::record {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;
constexpr std::size_t kWord = sizeof(Word);

/// About what a run's own description costs.
constexpr std::uint64_t kShortestGap = 4;

Word word_at(ByteView bytes, std::size_t offset) {
  Word word = 0;
  if (offset + kWord <= bytes.size()) [[likely]] {
    std::memcpy(&word, bytes.data() + offset, kWord);
  } else {
    std::memcpy(&word, bytes.data() + offset, bytes.size() - offset);
  }
  return word;
}

unsigned count_nonzero_bytes(Word word) {
  constexpr Word kEachByte = 0x0101'0101'0101'0101;
  constexpr Word kLowBits = 0x7f * kEachByte;
  const Word marks = ((((word & kLowBits) + kLowBits) | word) >> 7) & kEachByte;
  return static_cast<unsigned>((marks * kEachByte) >> 56);
}

void append_number(Bytes& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<std::byte>(number | 0x80));
  bytes.push_back(static_cast<std::byte>(number));
}

[[noreturn]] HEDDLE_COLD void fail(const char* what) { throw Damage(what); }

/// No offset in a chunk takes more than four bytes.
HEDDLE_INLINE std::size_t take_number(const std::byte*& next, const std::byte* end) {
  std::size_t number = 0;
  for (int shift = 0; shift < 28 && next != end; shift += 7) {
    const auto byte = static_cast<std::size_t>(*next++);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) [[likely]]
      return number;
  }
  fail("a run of bytes has no end");
}

/// Most runs are one number, which is quicker to copy than a call is to make.
void copy_run(std::byte* to, const std::byte* from, std::size_t size) {
  if (size >= 4 && size <= 8) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace

std::size_t first_difference(ByteView left, ByteView right) {
  std::size_t offset = 0;
  const auto skip_equal = [&](std::size_t stride) {
    while (offset + stride <= left.size() && std::memcmp(&left[offset], &right[offset], stride) == 0) offset += stride;
  };
  skip_equal(4096);
  skip_equal(32);
  for (; offset < left.size(); offset += kWord) {
    const Word flips = word_at(left, offset) ^ word_at(right, offset);
    if (flips != 0) return offset + std::countr_zero(flips) / 8;
  }
  return left.size();
}

std::uint64_t find_runs(ByteView before, ByteView after, std::uint64_t offset, std::vector<Range>& runs) {
  std::uint64_t changed = 0;
  std::size_t at = 0;
  while ((at += first_difference(before.subspan(at), after.subspan(at))) < before.size()) {
    const std::size_t begin = at;
    std::size_t end = at;
    for (Word flips = 0; at < before.size() && (flips = word_at(before, at) ^ word_at(after, at)) != 0; at += kWord) {
      changed += count_nonzero_bytes(flips);
      end = at + kWord - std::countl_zero(flips) / 8;
    }
    at = end;
    if (!runs.empty() && offset + begin - runs.back().end < kShortestGap) {
      runs.back().end = offset + end;
    } else {
      runs.push_back({offset + begin, offset + end});
    }
  }
  return changed;
}

Difference DifferenceEncoder::encode(std::span<const Range> runs, ByteView after) {
  runs_.clear();
  std::uint64_t position = 0;
  std::size_t size = 0;
  for (const Range run : runs) {
    append_number(runs_, run.begin - position);
    append_number(runs_, run.size());
    position = run.end;
    size += run.size();
  }
  if (runs.size() == 1) return {runs_, after.subspan(runs[0].begin, size)};
  if (values_.size() < size) values_.resize(size);
  std::byte* next = values_.data();
  for (const Range run : runs) {
    copy_run(next, &after[run.begin], run.size());
    next += run.size();
  }
  return {runs_, {values_.data(), size}};
}

std::vector<Range> outline_of(ByteView runs, std::uint64_t shortest_gap) {
  std::vector<Range> outline;
  const std::byte* const end = runs.data() + runs.size();
  for (const std::byte* next = runs.data(); next != end;) {
    const std::uint64_t gap = take_number(next, end);
    const Range run = Range::of((outline.empty() ? 0 : outline.back().end) + gap, take_number(next, end));
    if (outline.empty() || gap >= shortest_gap) outline.push_back(run);
    outline.back().end = run.end;
  }
  return outline;
}

void apply_difference(const Difference& difference, Bytes& memory) {
  const std::byte* next = difference.runs.data();
  const std::byte* const end = next + difference.runs.size();
  ByteView values = difference.values;
  std::span<std::byte> bytes = memory;
  for (std::size_t position = 0; next != end;) {
    position += take_number(next, end);
    const std::size_t size = take_number(next, end);
    if (size == 0 || size > values.size()) fail("a run of bytes has no values");
    if (position + size > bytes.size()) [[unlikely]] {
      if (position + size > kChunkBytes) fail("a run of bytes lies outside its chunk");
      memory.resize(std::bit_ceil(position + size));
      bytes = memory;
    }
    copy_run(&bytes[position], values.data(), size);
    values = values.subspan(size);
    position += size;
  }
  if (!values.empty()) fail("some values belong to no run of bytes");
}

}  // namespace heddle::record
