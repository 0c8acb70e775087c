#include "offload/copy_plan.hpp"

#include <cstring>

#include "offload/info.hpp"

namespace heddle::offload {
namespace {

constexpr std::size_t kPointerSize = sizeof(void*);

/// Up to this many bytes around a pointer are cheaper to pass through a buffer than to copy in a separate operation.
constexpr std::ptrdiff_t kWorthBuffering = 4096;

using Buffer = SmallVector<std::byte, 512>;

}  // namespace

void CopyPlan::add(Mapping& mapping, HostRange range, Name name, bool exclusive) {
  if (range.empty()) return;
  const std::size_t index = exclusive ? mapping.copy_index : copies_.size() - 1;
  if (index < copies_.size() && copies_[index].mapping == &mapping) {
    Copy& earlier = copies_[index];
    if (earlier.range.begin <= range.begin && range.begin <= earlier.range.end) {
      if (range.end > earlier.range.end) earlier.name = mapping.name;
      earlier.range = earlier.range.hull(range);
      return;
    }
  }
  if (exclusive) mapping.copy_index = static_cast<std::uint32_t>(copies_.size());
  copies_.push_back({range, mapping.translate(range.begin), &mapping, name.text != nullptr ? name : mapping.name});
}

void CopyPlan::seal() {
  for (Copy& copy : copies_) {
    const auto& attached = copy.mapping->attached;
    // Also those that only reach into the range.
    const HostAddress lowest = copy.range.begin + (1 - kPointerSize);
    for (auto next = attached.lower_bound(lowest); next != attached.end() && next->first < copy.range.end; ++next) {
      pointers_.push_back({next->first, next->second});
    }
    copy.pointers_end = pointers_.size();
  }
}

template <typename Visitor>
void CopyPlan::for_each_piece(Visitor&& visit) const {
  const Pointer* next = pointers_.begin();
  for (const Copy& copy : copies_) {
    const Pointer* const last = pointers_.begin() + copy.pointers_end;
    for (HostAddress begin = copy.range.begin; begin < copy.range.end;) {
      const Pointer* const first = next;
      HostAddress end = begin;
      for (; next != last && next->address - end <= kWorthBuffering; ++next) end = next->address + kPointerSize;
      if (next == first) end = next == last ? copy.range.end : next->address;
      if (next == last && copy.range.end - end <= kWorthBuffering) end = copy.range.end;
      visit(Piece{{begin, end}, copy.device + (begin - copy.range.begin), {first, next}});
      begin = end;
    }
  }
}

void CopyPlan::copy_to_device(Stream& stream) const {
  if (wants(Info::kCopies)) report(stream, "to");
  Buffer buffer;
  for_each_piece([&](const Piece& piece) {
    const void* source = to_pointer(piece.range.begin);
    if (!piece.pointers.empty()) {
      // The margins take the parts of pointers that stick out.
      buffer.clear();
      std::byte* bytes = buffer.extend(piece.range.size() + 2 * kPointerSize) + kPointerSize;
      std::memcpy(bytes, source, piece.range.size());
      for (const Pointer& pointer : piece.pointers) {
        std::memcpy(bytes + (pointer.address - piece.range.begin), &pointer.device_value, kPointerSize);
      }
      source = bytes;
    }
    stream.copy_to_device(piece.device, source, piece.range.size());
  });
  stream.finish();
}

void CopyPlan::copy_to_host(Stream& stream) const {
  if (wants(Info::kCopies)) report(stream, "from");
  Buffer buffer;
  if (!pointers_.empty()) {
    std::size_t buffered = 0;
    for_each_piece([&](const Piece& piece) { buffered += piece.pointers.empty() ? 0 : piece.range.size(); });
    buffer.extend(buffered);
  }
  std::byte* bytes = buffer.data();
  for_each_piece([&](const Piece& piece) {
    if (piece.pointers.empty())
      return stream.copy_to_host(to_pointer(piece.range.begin), piece.device, piece.range.size());
    stream.copy_to_host(bytes, piece.device, piece.range.size());
    bytes += piece.range.size();
  });
  stream.finish();
  if (pointers_.empty()) return;

  bytes = buffer.data();
  for_each_piece([&](const Piece& piece) {
    if (piece.pointers.empty()) return;
    const auto deliver = [&](HostRange part) {
      if (!part.empty()) std::memcpy(to_pointer(part.begin), bytes + (part.begin - piece.range.begin), part.size());
    };
    HostAddress begin = piece.range.begin;
    for (const Pointer& pointer : piece.pointers) {
      deliver({begin, pointer.address});
      begin = pointer.address + kPointerSize;
    }
    deliver({begin, piece.range.end});
    bytes += piece.range.size();
  });
}

void CopyPlan::report(const Stream& stream, const char* direction) const {
  for (const Copy& copy : copies_) {
    inform(stream.device_number(), "copying %s %s device address %p",
           describe(copy.name, to_pointer(copy.range.begin), copy.range.size()).c_str(), direction,
           to_pointer(copy.device));
  }
}

}  // namespace heddle::offload
