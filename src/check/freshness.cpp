#include "check/freshness.hpp"

#include <sys/mman.h>

#include "base/math.hpp"
#include "check/host_memory.hpp"
#include "os/report.hpp"

namespace heddle::check {
namespace {

constexpr std::uint8_t kFiller = 0xa5;
constexpr unsigned kAddressBits = 47;

// What is kept of data that is no longer mapped.
constexpr std::size_t kMostUnmapped = 4096;
constexpr std::size_t kMostUnmappedBytes = std::size_t{256} << 20;

/// Bytes that are put right together when a read turns out to be innocent.
constexpr std::size_t kWindow = 16384;

bool is_filler(const std::uint8_t* bytes, std::size_t size) {
  return std::all_of(bytes, bytes + size, [](std::uint8_t byte) { return byte == kFiller; });
}

/// A page that lies well inside just one pair leads to its states. Any other counts its pairs, above its lowest bit.
void mark_pages(const Freshness::Pair& pair, const std::uint8_t* states, bool is_new) {
  const std::span<std::uintptr_t> pages = Freshness::pages();
  const std::uintptr_t shift = reinterpret_cast<std::uintptr_t>(states) - pair.block.host;
  const std::uintptr_t last = (pair.host_end() - 1) >> kPageBits;
  for (std::uintptr_t page = (pair.block.host - kWidestInline) >> kPageBits; page <= last; ++page) {
    std::uintptr_t& entry = pages[page % pages.size()];
    const std::uintptr_t count = (entry % 2 != 0 ? entry / 2 : entry != 0 ? 1 : 0) + (is_new ? 1 : -1);
    const bool is_inside =
        pair.block.host <= page << kPageBits && ((page + 1) << kPageBits) + kWidestInline <= pair.host_end();
    entry = count == 0 ? 0 : is_new && count == 1 && is_inside && shift % 2 == 0 ? shift : 2 * count + 1;
  }
}

}  // namespace

std::span<std::uintptr_t> Freshness::pages() {
  constexpr std::size_t kCount = std::size_t{1} << (kAddressBits - kPageBits);
  static void* const table = [] {
    constexpr std::size_t kBytes = kCount * sizeof(std::uintptr_t);
    void* const memory =
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) os::fatal("cannot reserve %zu GiB of addresses for an exact check", kBytes >> 30);
    madvise(memory, kBytes, MADV_DONTDUMP);
    madvise(memory, kBytes, MADV_NOHUGEPAGE);
    return memory;
  }();
  return {static_cast<std::uintptr_t*>(table), kCount};
}

bool Freshness::is_any_near(std::uintptr_t host_begin, std::size_t size) {
  const std::span<std::uintptr_t> table = pages();
  for (std::uintptr_t page = host_begin >> kPageBits; page <= (host_begin + size - 1) >> kPageBits; ++page) {
    if (table[page % table.size()] != 0) return true;
  }
  return false;
}

void Freshness::add(std::uintptr_t begin, std::size_t size, bool is_unset) {
  std::memset(notes_.states(begin), is_unset ? kInside | kUnset : kDeviceNewest, size);
  if (is_unset) std::memset(notes_.bytes(begin), kFiller, size);
}

void Freshness::add_blank(std::uintptr_t begin, std::size_t size) {
  blanks_.emplace(begin, size);
  notes_.set_may_lack(begin, size, false);
}

void Freshness::pair(const Block& block, std::uintptr_t noted) {
  forget(block.host, block.size);
  if (block.host_size != block.size || block.host >> kAddressBits != 0) return;
  Pair& pair = by_host_end_.emplace(block.host + block.size, Pair{block, noted}).first->second;
  twinless_.insert(&pair);
  mark_pages(pair, notes_.states(noted), true);
  version_.fetch_add(1, std::memory_order_relaxed);
}

/// For a pair whose original is readable.
void Freshness::take_twin(Pair& pair) {
  if (std::exchange(pair.has_twin, true)) return;
  twinless_.erase(&pair);
  std::uint8_t* const twin = notes_.twin(pair.noted);
  std::memcpy(twin, pair.host_bytes(), pair.block.size);
  if (written_.empty() || (notes_.summarize(pair.noted, pair.block.size).any & kHostMayWrite) == 0) return;
  // Another thread has written to it since it was copied.
  for (std::size_t byte = 0; byte < pair.block.size; ++byte) {
    if ((notes_.states(pair.noted)[byte] & kHostMayWrite) != 0) twin[byte] = notes_.bytes(pair.noted)[byte];
  }
}

void Freshness::fill_blanks() {
  for (const auto& [begin, size] : blanks_) add(begin, size, true);
  blanks_.clear();
}

void Freshness::complete() {
  ++resets_;
  fill_blanks();
  while (!twinless_.empty()) {
    Pair& pair = **twinless_.begin();
    is_readable(pair.block.host, pair.block.size) ? take_twin(pair) : erase(pair);
  }
}

void Freshness::before_copy(const Block& block, bool fills_it) {
  if (blanks_.erase(block.begin) != 0 && !fills_it) add(block.begin, block.size, true);
}

void Freshness::compare_with_host(const Block& block) {
  Pair* const pair = pair_of(block);
  if (pair == nullptr) return;
  take_twin(*pair);
  std::memset(notes_.states(pair->noted), kInStep, block.size);
  for (std::size_t offset = 0; offset < block.size; offset += sizeof(std::uint64_t)) {
    const std::size_t size = std::min(sizeof(std::uint64_t), block.size - offset);
    std::uint64_t word = 0;
    std::memcpy(&word, notes_.bytes(pair->noted + offset), size);
    // What looks like an address differs for good reason.
    const bool may_be_address = word >> 40 != 0 && word >> 48 == 0;
    for (std::size_t byte = offset; byte < offset + size && !may_be_address; ++byte) {
      if (*notes_.bytes(pair->noted + byte) != *notes_.twin(pair->noted + byte))
        *notes_.states(pair->noted + byte) = kInside | kHostWrote;
    }
  }
}

Freshness::Pair* Freshness::pair_from(std::uintptr_t host_address) {
  const auto next = by_host_end_.upper_bound(host_address);
  return next != by_host_end_.end() ? &next->second : nullptr;
}

std::uintptr_t Freshness::end_before(std::uintptr_t host_address) const {
  const auto next = by_host_end_.upper_bound(host_address);
  return next != by_host_end_.begin() ? std::prev(next)->first : 0;
}

Freshness::Pair* Freshness::pair_of(const Block& block) {
  Pair* const pair = block.host != 0 ? pair_from(block.host) : nullptr;
  return pair != nullptr && pair->block.begin == block.begin ? pair : nullptr;
}

void Freshness::erase(Pair& pair) {
  twinless_.erase(&pair);
  mark_pages(pair, nullptr, false);
  version_.fetch_add(1, std::memory_order_relaxed);
  if (pair.block.is_freed) {
    unmapped_bytes_ -= pair.block.size;
    std::memset(notes_.states(pair.noted), 0, pair.block.size);
    give_back_(pair.noted);
  }
  by_host_end_.erase(pair.host_end());
}

void Freshness::forget(std::uintptr_t host_begin, std::size_t size) {
  for (Pair* pair = nullptr; (pair = pair_from(host_begin)) != nullptr && pair->block.host < host_begin + size;)
    erase(*pair);
}

void Freshness::remove(const Block& block) {
  blanks_.erase(block.begin);
  Pair* const pair = pair_of(block);
  if (block.origin == Block::Origin::kImage) return pair != nullptr ? erase(*pair) : void();
  if (pair == nullptr || !notes_.host_lacks_any(block.begin, block.size)) {
    if (pair == nullptr || !notes_.is_aliased(block.begin)) std::memset(notes_.states(block.begin), 0, block.size);
    if (pair != nullptr) erase(*pair);
    return give_back_(block.begin);
  }
  // To kernels it is no longer inside a block.
  for (std::uint8_t& state : std::span(notes_.states(block.begin), block.size)) state &= kHostLacks;
  pair->block = block;
  pair->block.is_freed = true;
  unmapped_.emplace_back(block.host, block.begin);
  unmapped_bytes_ += block.size;
  while (unmapped_.size() > kMostUnmapped || (unmapped_bytes_ > kMostUnmappedBytes && unmapped_.size() > 1)) {
    const auto [host, begin] = unmapped_.front();
    unmapped_.pop_front();
    Pair* const oldest = pair_from(host);
    if (oldest != nullptr && oldest->block.is_freed && oldest->block.begin == begin) erase(*oldest);
  }
}

void Freshness::copied_to_device(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host) {
  const std::size_t offset = address - block.begin;
  Pair* const pair = pair_of(block);
  if (pair == nullptr && !notes_.covers(address)) return;
  const std::uintptr_t noted = pair != nullptr ? pair->noted + offset : address;
  const bool is_from_original = pair != nullptr && (host == 0 || host == block.host + offset);
  std::memset(notes_.states(noted), is_from_original ? kInStep : kDeviceNewest, size);
  ++resets_;
  if (is_from_original && pair->has_twin) std::memcpy(notes_.twin(noted), pair->host_bytes() + offset, size);
  if (pair == nullptr || is_from_original) return;
  notes_.set_writer(noted, size, 0);
  notes_.set_may_lack(noted, size);
}

void Freshness::copied_to_host(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host) {
  const std::size_t offset = address - block.begin;
  Pair* const pair = pair_of(block);
  if (pair == nullptr || (host != 0 && host != block.host + offset)) return;
  const std::uintptr_t noted = pair->noted + offset;
  ++resets_;
  std::uint8_t any = 0;
  for (std::uint8_t& state : std::span(notes_.states(noted), size)) {
    any |= state;
    state = (state & kUnset) != 0 ? kInside | kUnset | kSentUnset : kInStep;
  }
  if ((any & kUnset) != 0 || size == block.size) notes_.set_may_lack(noted, size, (any & kUnset) != 0);
  if (!pair->has_twin) return;
  // A part with attached pointers reaches the host later, through a buffer, and they stay as they are.
  const std::uint8_t* const arrived = notes_.bytes(noted);
  if (std::memcmp(arrived, pair->host_bytes() + offset, size) == 0)
    return void(std::memcpy(notes_.twin(noted), arrived, size));
  for (std::size_t done = 0, step = 0; done < size; done += step) {
    std::uintptr_t word = 0;
    step = std::min(sizeof word - (noted + done) % sizeof word, size - done);
    std::memcpy(&word, arrived + done, step);
    std::memcpy(notes_.twin(noted + done), notes_.covers(word) ? pair->host_bytes() + offset + done : arrived + done,
                step);
  }
}

/// Decides which of the bytes that the host wrote now differ from the device's.
void Freshness::settle_host_writes(Pair& pair, std::size_t begin, std::size_t end) {
  if (pair.block.is_freed || (notes_.summarize(pair.noted + begin, end - begin).any & kHostMayWrite) == 0) return;
  if (!is_readable(pair.block.host + begin, end - begin)) return erase(pair);
  const std::uint8_t* __restrict const host = pair.host_bytes();
  const std::uint8_t* __restrict const device = notes_.bytes(pair.noted);
  std::uint8_t* __restrict const states = notes_.states(pair.noted);
  std::uint8_t* __restrict const twin = notes_.twin(pair.noted);
  // Until a pair has a twin, the device has what the host had.
  if (!pair.has_twin) std::memcpy(twin + begin, device + begin, end - begin);
  for (std::size_t byte = begin; byte < end; ++byte) {
    // With no branches, so that it is vectorised.
    const std::uint8_t state = states[byte];
    const std::uint8_t now = host[byte];
    const std::uint8_t before = twin[byte];
    const bool is_written = (state & kHostMayWrite) != 0;
    const bool is_equal = (now == device[byte]) & ((state & kUnset) == 0);
    const std::uint8_t settled = is_equal ? state | kMayRead : now != before ? state & ~kMayRead : state;
    states[byte] = is_written ? settled & ~kHostMayWrite : state;
    twin[byte] = is_written ? now : before;
  }
}

void Freshness::before_launch() {
  ++resets_;
  notes_.unmute_all();
  fill_blanks();
  for (const auto& [begin, end] : written_.take()) {
    for (auto next = by_host_end_.upper_bound(begin); next != by_host_end_.end() && next->second.block.host < end;) {
      Pair& pair = next++->second;
      settle_host_writes(pair, begin - std::min(begin, pair.block.host),
                         std::min(end, pair.host_end()) - pair.block.host);
    }
  }
}

std::optional<Freshness::Verdict> Freshness::judge_device_read(std::uintptr_t address, std::size_t size, Use use) {
  if (!notes_.is_suspect(address, size, use)) return std::nullopt;
  std::uint8_t* const states = notes_.states(address);
  const auto writer_at = [&](std::size_t offset) {
    return (states[offset] & kHostWrote) != 0 ? notes_.instruction_of(*notes_.writer(address + offset)) : 0;
  };
  if ((notes_.summarize(address, size).all & kUnset) == 0) {
    const auto offset =
        static_cast<std::size_t>(std::find_if(states, states + size, Notes::is_stale_on_device) - states);
    return Verdict{Kind::kStaleDeviceRead, offset, writer_at(offset)};
  }
  if (is_filler(notes_.bytes(address), size)) return Verdict{Kind::kUninitializedRead, 0, writer_at(0)};
  for (std::size_t byte = 0; byte < size + kWindow && (states[byte] & kUnset) != 0; ++byte) {
    if (byte >= size && *notes_.bytes(address + byte) == kFiller) continue;
    states[byte] = kDeviceNewest;
    notes_.set_writer(address + byte, 1, 0);
    notes_.set_may_lack(address + byte, 1);
  }
  return std::nullopt;
}

void Freshness::hand_over(Pair& pair, std::size_t offset, std::uintptr_t instruction) {
  // A loop that reads an array in, element by element, must not pay for all of it each time.
  if (std::exchange(pair.handed_after, resets_) != resets_) pair.handed_from = pair.block.size;
  if (offset >= pair.handed_from) return;
  const std::size_t end = std::exchange(pair.handed_from, offset);
  note_host_access(pair.block.host + offset, pair.noted + offset, end - offset, Use::kHandOver, instruction);
}

bool Freshness::note_host_access(std::uintptr_t host, std::uintptr_t noted, std::size_t size, Use use,
                                 std::uintptr_t instruction) {
  const Notes::Summary summary = notes_.summarize(noted, size);
  if (use == Use::kRead || use == Use::kCopy) return (summary.any & kHostLacks) == 0;
  if ((summary.all & kHostMayWrite) != 0) return true;
  written_.add(host, size);
  // Once the host has overwritten a kernel's value, the device's is stale unless the next launch finds them equal.
  const std::uint8_t lost = use == Use::kWrite ? kMayRead : 0;
  for (std::uint8_t& state : std::span(notes_.states(noted), size))
    state = (state & ~(kHostLacks | ((state & kMayWrite) != 0 ? lost : 0))) | kHostWrote | kHostMayWrite;
  if ((summary.all & kHostWrote) == 0) notes_.set_writer(noted, size, notes_.number_for(instruction));
  return true;
}

std::optional<Freshness::Verdict> Freshness::judge_host_read(Pair& pair, std::size_t offset, std::size_t size,
                                                             Use use) {
  const std::uint8_t* const host = pair.host_bytes();
  const std::uint8_t* const device = notes_.bytes(pair.noted);
  std::uint8_t* const states = notes_.states(pair.noted);
  const Notes::Summary summary = notes_.summarize(pair.noted + offset, size);
  if ((summary.all & kSentUnset) != 0 && is_filler(host + offset, size)) return Verdict{Kind::kUninitializedRead, 0, 0};
  if (use == Use::kCopy && (summary.all & kMayWrite) == 0) return std::nullopt;

  // A kernel that stores a device address attaches a pointer by hand, and the host's own stays right.
  const auto is_in_address = [&](std::size_t byte) {
    std::uintptr_t word = 0;
    std::memcpy(&word, notes_.bytes((pair.noted + byte) / sizeof word * sizeof word), sizeof word);
    return notes_.covers(word);
  };
  const auto is_stale = [&](std::size_t byte) {
    return (states[byte] & kMayWrite) != 0 && host[byte] != device[byte] && !is_in_address(byte);
  };
  std::size_t first = offset;
  while (first < offset + size && !is_stale(first)) ++first;
  if (first == offset + size) {
    // The rest of the page is sure to be there.
    const std::uintptr_t page_end = align_up(pair.block.host + offset + size, std::uintptr_t{1} << kPageBits);
    const std::size_t end = std::min(page_end - pair.block.host, pair.block.size);
    for (std::size_t byte = offset; byte < end && !is_stale(byte); ++byte)
      states[byte] &= ~(kMayWrite | (host[byte] != kFiller || byte < offset + size ? kSentUnset : 0));
    return std::nullopt;
  }
  // If other code has written any of it, such as `read` or MPI, then it may have written all.
  bool is_untouched = is_readable(pair.block.host, pair.block.size);
  const std::uint8_t* const twin = notes_.twin(pair.noted);
  for (std::size_t byte = 0; byte < pair.block.size && is_untouched && pair.has_twin; ++byte)
    is_untouched = (states[byte] & kMayWrite) == 0 || host[byte] == twin[byte];
  if (is_untouched)
    return Verdict{Kind::kStaleHostRead, first - offset, notes_.instruction_of(*notes_.writer(pair.noted + first))};
  for (std::uint8_t& state : std::span(states, pair.block.size)) state &= ~kMayWrite;
  return std::nullopt;
}

}  // namespace heddle::check
