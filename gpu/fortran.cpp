// The parts of Flang's library that plain statements reach: assignment, `stop`, and two comparisons.
#include "debug.hpp"
#include "memory.hpp"

#define HEDDLE_FORTRAN extern "C" [[gnu::weak]]

namespace heddle::gpu {
namespace {

/// Fortran's `CFI_cdesc_t`. It ends after `rank` dimensions.
struct Descriptor {
  static constexpr uint8_t kAllocatable = 2;
  static constexpr int8_t kDerivedType = 42;

  struct Dimension {
    int64_t lower;
    int64_t extent;
    int64_t stride;  ///< In bytes.
  };

  char* base;
  size_t element_bytes;
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute;
  uint8_t extra;
  Dimension dimensions[15];

  size_t count() const {
    size_t product = 1;
    for (int i = 0; i < rank; ++i) product *= max<int64_t>(dimensions[i].extent, 0);
    return product;
  }

  /// In array element order. A scalar is every element.
  char* element(size_t index) const {
    char* address = base;
    for (int i = 0; i < rank; index /= dimensions[i++].extent) {
      address += static_cast<int64_t>(index % dimensions[i].extent) * dimensions[i].stride;
    }
    return address;
  }

  /// The lowest address of a non-empty array, or the one past its highest.
  const char* edge(bool upper) const {
    const char* address = base + (upper ? element_bytes : 0);
    for (int i = 0; i < rank; ++i) {
      if ((dimensions[i].stride > 0) == upper) address += (dimensions[i].extent - 1) * dimensions[i].stride;
    }
    return address;
  }

  bool has_shape_of(const Descriptor& other) const {
    for (int i = 0; i < rank; ++i) {
      if (dimensions[i].extent != other.dimensions[i].extent) return false;
    }
    return true;
  }
};

void allocate_like(Descriptor& array, const Descriptor& model) {
  auto bytes = static_cast<int64_t>(array.element_bytes);
  for (int i = 0; i < array.rank; ++i) {
    array.dimensions[i] = {model.dimensions[i].lower, model.dimensions[i].extent, bytes};
    bytes *= max<int64_t>(model.dimensions[i].extent, 0);
  }
  array.base = static_cast<char*>(allocate(bytes, Purpose::kAllocator));
}

void copy_elements(const Descriptor& to, const Descriptor& from) {
  const size_t count = to.count();
  const size_t size = to.element_bytes;
  if (count == 0) return;
  if (to.edge(true) <= from.edge(false) || from.edge(true) <= to.edge(false)) {
    for (size_t i = 0; i < count; ++i) __builtin_memcpy(to.element(i), from.element(i), size);
    return;
  }
  auto* values = static_cast<char*>(allocate(count * size, Purpose::kAllocator));
  for (size_t i = 0; i < count; ++i) __builtin_memcpy(values + i * size, from.element(i), size);
  for (size_t i = 0; i < count; ++i) __builtin_memcpy(to.element(i), values + i * size, size);
  release(values, count * size, Purpose::kAllocator);
}

}  // namespace

HEDDLE_FORTRAN void _FortranAAssign(Descriptor& to, const Descriptor& from, const char*, int line) {
  if (to.type == Descriptor::kDerivedType || to.type < 0 || to.element_bytes != from.element_bytes) {
    fail("line {d} assigns a derived type, or characters of another length, which needs Flang's own library", line);
  }
  const bool fits = to.base != nullptr && (from.rank == 0 || to.has_shape_of(from));
  if (fits || (to.attribute != Descriptor::kAllocatable && to.count() == 0)) return copy_elements(to, from);
  if (to.attribute != Descriptor::kAllocatable || to.rank != from.rank) {
    fail("the two sides of the assignment on line {d} differ in shape", line);
  }
  char* old = to.base;  // The right side may be a part of it.
  allocate_like(to, from);
  copy_elements(to, from);
  hardware::free(old);
}

HEDDLE_FORTRAN void _FortranAAssignTemporary(Descriptor& to, const Descriptor& from, const char* file, int line) {
  _FortranAAssign(to, from, file, line);
}

HEDDLE_FORTRAN bool _FortranAPointerIsAssociatedWith(const Descriptor& pointer, const Descriptor* target) {
  if (target == nullptr) return pointer.base != nullptr;
  if (pointer.base == nullptr || pointer.base != target->base || pointer.rank != target->rank) return false;
  for (int i = 0; i < pointer.rank; ++i) {
    if (pointer.dimensions[i].extent > 1 && pointer.dimensions[i].stride != target->dimensions[i].stride) return false;
  }
  return pointer.has_shape_of(*target) && pointer.count() != 0 && pointer.element_bytes == target->element_bytes;
}

/// The shorter text counts as padded with blanks.
HEDDLE_FORTRAN int _FortranACharacterCompareScalar1(const uint8_t* left, const uint8_t* right, size_t left_length,
                                                    size_t right_length) {
  for (size_t i = 0; i < max(left_length, right_length); ++i) {
    const int difference = (i < left_length ? left[i] : ' ') - (i < right_length ? right[i] : ' ');
    if (difference != 0) return difference < 0 ? -1 : 1;
  }
  return 0;
}

HEDDLE_FORTRAN void _FortranAStopStatement(int code, bool is_error, bool) {
  fail(is_error ? "ERROR STOP {d}" : "STOP {d}", code);
}

HEDDLE_FORTRAN void _FortranAStopStatementText(const char* text, size_t length, bool is_error, bool) {
  char terminated[128] = {};
  __builtin_memcpy(terminated, text, min(length, sizeof terminated - 1));
  const char* const texts[] = {is_error ? "ERROR STOP " : "STOP ", terminated, nullptr};
  stop_with(texts, 0);
}

HEDDLE_FORTRAN void _FortranAReportFatalUserError(const char* message, const char*, int line) {
  const char* const texts[] = {"line {d}: ", message, nullptr};
  stop_with(texts, 1, line);
}

}  // namespace heddle::gpu
