#include "recordings/compare.hpp"

#include <fmt/format.h>

#include <cmath>

#include "record/difference.hpp"

namespace heddle::recordings {
namespace {

constexpr std::size_t kMostExamples = 5;
/// Two of these stay in a core's own cache.
constexpr std::uint64_t kWindowBytes = 128 << 10;
constexpr std::uint64_t kWidestValue = 8;

/// The number that a byte of a variable belongs to.
struct Place {
  const Field* field;  ///< Null in padding.
  std::uint64_t element;
  std::uint64_t index;  ///< In the field.
  Range bytes;
};

Place locate(const Variable& variable, std::uint64_t address) {
  static const Field stray_byte;
  const Type& type = *variable.type;
  const std::uint64_t element = (address - variable.origin) / type.size;
  const std::uint64_t offset = (address - variable.origin) % type.size;
  const auto field = std::ranges::upper_bound(type.fields, offset, {}, &Field::end);
  if (field == type.fields.end() || offset < field->offset) return {nullptr, element, 0, Range::of(address, 1)};
  const std::uint64_t inside = offset - field->offset;
  const Range bytes = Range::of(address - (inside & (field->width - 1)), field->width);
  if (variable.region->range().intersection(bytes) != bytes) return {&stray_byte, element, 0, Range::of(address, 1)};
  return {&*field, element, inside >> std::countr_zero(field->width), bytes};
}

std::string describe(const Variable& variable, const Place& place) {
  if (!variable.is_typed()) return fmt::format("byte {}", place.bytes.begin - variable.origin);
  const bool is_array =
      variable.region->range().end - variable.origin > variable.type->size || variable.name.ends_with(']');
  return variable.stem + (is_array ? fmt::format("[{}]", place.element) : "") + place.field->name +
         (place.field->count > 1 ? fmt::format("[{}]", place.index) : "");
}

/// How many numbers end at or before `address`.
std::uint64_t count_values_before(const Variable& variable, std::uint64_t address) {
  const std::uint64_t whole = (address - variable.origin) / variable.type->size;
  const std::uint64_t rest = (address - variable.origin) % variable.type->size;
  std::uint64_t count = 0;
  for (const Field& field : variable.type->fields) {
    count += whole * field.count + std::min(field.count, (rest - std::min(rest, field.offset)) / field.width);
  }
  return count;
}

void raise_to(std::optional<double>& largest, double value) {
  if (std::isfinite(value)) largest = std::max(largest.value_or(0), value);
}

void print_bytes(const Memory& memory, Range range, Bytes& buffer) {
  for_each_chunk_part(range, [&](Range part) {
    buffer.resize(part.size());
    memory(part.begin, buffer);
    fmt::print("{:02x}", fmt::join(buffer, ""));
  });
}

}  // namespace

Leniency Leniency::from(const Request& request) {
  return {request.has("--rtol") || request.has("--atol"), request.amount("--rtol"), request.amount("--atol")};
}

bool Leniency::accepts(const Value& left, const Value& right) const {
  if (left.encoding == Encoding::kPointer && is_significant_address) {
    return !is_significant_address(left.bits) && !is_significant_address(right.bits);
  }
  if (left.encoding != Encoding::kFloat || !has_tolerance) return false;
  if (std::isnan(left.real()) && std::isnan(right.real())) return true;
  const double error = std::abs(left.real() - right.real());
  return std::isfinite(error) && error <= absolute + relative * std::abs(left.real());
}

template <typename Visitor>
void Comparer::scan(Range range, const MemoryPair& memory, Visitor&& visit) {
  for (std::uint64_t next = range.begin; next < range.end;) {
    const Range part = range.intersection({next, next - next % kWindowBytes + kWindowBytes});
    if (memory.is_known_equal && memory.is_known_equal(part)) {
      next = part.end;
      continue;
    }
    // A number may lie across the edge, and a pointer is only relocated whole.
    const std::uint64_t aligned = part.begin - part.begin % kWidestValue;
    window_ = range.intersection({aligned - std::min(aligned, kWidestValue), part.end + kWidestValue});
    left_.resize(std::max<std::size_t>(left_.size(), window_.size()));
    right_.resize(left_.size());
    memory.left(window_.begin, std::span(left_).first(window_.size()));
    memory.right(window_.begin, std::span(right_).first(window_.size()));
    while (next < part.end) {
      const std::size_t at = next - window_.begin;
      next += first_difference({&left_[at], part.end - next}, {&right_[at], part.end - next});
      if (next < part.end) next = visit(next);
    }
  }
}

std::optional<Mismatch> Comparer::compare(const Variable& variable, const MemoryPair& memory,
                                          const Leniency& leniency) {
  const Range range = variable.region->range();
  Mismatch mismatch;
  scan(range, memory, [&](std::uint64_t address) {
    const Place place = locate(variable, address);
    if (place.field == nullptr) return place.bytes.end;
    const Value left = Value::at(&left_[place.bytes.begin - window_.begin], *place.field);
    const Value right = Value::at(&right_[place.bytes.begin - window_.begin], *place.field);
    if (leniency.accepts(left, right)) return place.bytes.end;
    if (++mismatch.differing <= kMostExamples) {
      mismatch.first.push_back({describe(variable, place), place.bytes.begin - range.begin, left.text(), right.text()});
    }
    if (left.encoding == Encoding::kFloat) {
      const double error = std::abs(left.real() - right.real());
      raise_to(mismatch.largest_absolute, error);
      raise_to(mismatch.largest_relative, error / std::abs(left.real()));
    }
    return place.bytes.end;
  });
  if (mismatch.differing == 0) return std::nullopt;
  mismatch.variable = variable.name;
  if (variable.is_typed()) mismatch.type = variable.type->name;
  mismatch.values = std::max(mismatch.differing,
                             count_values_before(variable, range.end) - count_values_before(variable, range.begin));
  return mismatch;
}

std::uint64_t Comparer::count_bytes(const Variable& variable, const MemoryPair& memory) {
  std::uint64_t count = 0;
  std::vector<Range> runs;
  scan(variable.region->range(), memory, [&](std::uint64_t address) {
    const std::size_t at = address - window_.begin;
    const std::size_t size = window_.end - address;
    runs.clear();
    count += find_runs({&left_[at], size}, {&right_[at], size}, 0, runs);
    return window_.end;
  });
  return count;
}

bool Comparer::print_runs(const Variable& variable, const MemoryPair& memory, const Leniency& leniency) {
  Range run;
  Bytes buffer;
  const auto print_run = [&] {
    if (run.empty()) return;
    fmt::print("{} {} ", run.begin - variable.region->address, run.size());
    print_bytes(memory.left, run, buffer);
    fmt::print(" ");
    print_bytes(memory.right, run, buffer);
    fmt::print(" {}\n", variable.name);
  };
  scan(variable.region->range(), memory, [&](std::uint64_t address) {
    const Place place = locate(variable, address);
    const std::size_t at = place.bytes.begin - window_.begin;
    if (place.field != nullptr &&
        leniency.accepts(Value::at(&left_[at], *place.field), Value::at(&right_[at], *place.field)))
      return place.bytes.end;
    if (address != run.end) {
      print_run();
      run.begin = address;
    }
    return run.end = address + 1;
  });
  print_run();
  return !run.empty();
}

}  // namespace heddle::recordings
