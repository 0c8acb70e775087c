// omp_target_memcpy and its relatives, for programs of all compilers. Each checks its arguments at once, and then does
// its work now or in a task.

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "abi/gomp/task.hpp"
#include "abi/kmpc/task.hpp"
#include "abi/tgt/target_task.hpp"
#include "base/compiler.hpp"
#include "events/target.hpp"
#include "offload/explicit_copies.hpp"
#include "offload/registry.hpp"

using namespace heddle;
using namespace heddle::offload;
using std::size_t;

namespace {

struct Now {
  void operator()(const auto& work) const {
    const events::TargetScope scope(caller);
    work();
  }

  CodeAddress caller;
};

/// Clang's `omp_depend_t` points to an array of dependences, whose length is in the element before it.
using ClangObject = const kmpc::DependInfo*;

struct GnuObject {
  const void* words[2];
};

abi::DependenceList dependences_in(std::span<const ClangObject> objects) {
  std::vector<kmpc::DependInfo> all;
  for (const ClangObject object : objects)
    all.insert(all.end(), object, object + reinterpret_cast<size_t>(object[-1].address));
  return kmpc::dependences_of(all);
}

abi::DependenceList dependences_in(std::span<const GnuObject> objects) {
  std::vector<void*> list{nullptr, reinterpret_cast<void*>(objects.size()), nullptr, nullptr, nullptr};
  for (const GnuObject& object : objects) list.push_back(const_cast<GnuObject*>(&object));
  return gomp::dependences_of(list.data());
}

template <typename Object>
auto after(int count, const Object* objects, CodeAddress caller) {
  const std::span given(objects, objects != nullptr ? std::max(count, 0) : 0);
  return [=](auto work) {
    abi::submit_target_task([=, work = std::move(work)] { Now{caller}(work); }, dependences_in(given), caller);
  };
}

std::optional<Place> place_of(const void* pointer, int device, const char* routine) {
  const std::optional<Target*> target = find_target(device, routine);
  if (!target) return std::nullopt;
  return Place{*target, static_cast<std::byte*>(const_cast<void*>(pointer))};
}

int copy_bytes(auto when, void* destination, const void* source, size_t size, size_t destination_offset,
               size_t source_offset, int destination_device, int source_device) {
  const std::optional<Place> to = place_of(destination, destination_device, "omp_target_memcpy");
  const std::optional<Place> from = place_of(source, source_device, "omp_target_memcpy");
  if (!to || !from || (size != 0 && (destination == nullptr || source == nullptr))) return EINVAL;
  when([to = *to + destination_offset, from = *from + source_offset, size] { copy(to, from, size); });
  return 0;
}

/// Each array has an element for each dimension.
struct Box {
  size_t element_size;
  int rank;
  const size_t *lengths, *destination_offsets, *source_offsets, *destination_extents, *source_extents;
};

int copy_rectangle(auto when, void* destination, const void* source, const Box& box, int destination_device,
                   int source_device) {
  const std::optional<Place> to = place_of(destination, destination_device, "omp_target_memcpy_rect");
  const std::optional<Place> from = place_of(source, source_device, "omp_target_memcpy_rect");
  // That asks for the highest rank supported.
  if (destination == nullptr && source == nullptr) return to && from ? INT_MAX : 0;
  if (!to || !from || destination == nullptr || source == nullptr || box.rank < 1) return EINVAL;
  std::vector<BoxDimension> dimensions(box.rank);
  for (int index = 0; index < box.rank; ++index) {
    dimensions[index] = {box.lengths[index], box.destination_offsets[index], box.destination_extents[index],
                         box.source_offsets[index], box.source_extents[index]};
  }
  when([to = *to, from = *from, size = box.element_size, dimensions = std::move(dimensions)] {
    copy_box(to, from, size, dimensions);
  });
  return 0;
}

void* set_bytes(auto when, void* pointer, int value, size_t size, int device) {
  const Place place{require_target(device, "omp_target_memset"), static_cast<std::byte*>(pointer)};
  when([=] { fill(place, static_cast<std::byte>(value), pointer != nullptr ? size : 0); });
  return pointer;
}

}  // namespace

HEDDLE_EXPORT int omp_target_memcpy(void* to, const void* from, size_t size, size_t to_offset, size_t from_offset,
                                    int to_device, int from_device) {
  return copy_bytes(Now{HEDDLE_CALLER}, to, from, size, to_offset, from_offset, to_device, from_device);
}

HEDDLE_EXPORT int omp_target_memcpy_rect(void* to, const void* from, size_t element_size, int rank,
                                         const size_t* lengths, const size_t* to_offsets, const size_t* from_offsets,
                                         const size_t* to_extents, const size_t* from_extents, int to_device,
                                         int from_device) {
  return copy_rectangle(Now{HEDDLE_CALLER}, to, from,
                        {element_size, rank, lengths, to_offsets, from_offsets, to_extents, from_extents}, to_device,
                        from_device);
}

HEDDLE_EXPORT void* omp_target_memset(void* pointer, int value, size_t size, int device) {
  return set_bytes(Now{HEDDLE_CALLER}, pointer, value, size, device);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Object` is a type.
#define ASYNCHRONOUS_ROUTINES(prefix, Object)                                                                     \
  HEDDLE_EXPORT int prefix##_target_memcpy_async(void* to, const void* from, size_t size, size_t to_offset,       \
                                                 size_t from_offset, int to_device, int from_device, int count,   \
                                                 const Object* objects) {                                         \
    return copy_bytes(after(count, objects, HEDDLE_CALLER), to, from, size, to_offset, from_offset, to_device,    \
                      from_device);                                                                               \
  }                                                                                                               \
  HEDDLE_EXPORT int prefix##_target_memcpy_rect_async(                                                            \
      void* to, const void* from, size_t element_size, int rank, const size_t* lengths, const size_t* to_offsets, \
      const size_t* from_offsets, const size_t* to_extents, const size_t* from_extents, int to_device,            \
      int from_device, int count, const Object* objects) {                                                        \
    return copy_rectangle(after(count, objects, HEDDLE_CALLER), to, from,                                         \
                          {element_size, rank, lengths, to_offsets, from_offsets, to_extents, from_extents},      \
                          to_device, from_device);                                                                \
  }                                                                                                               \
  HEDDLE_EXPORT void* prefix##_target_memset_async(void* pointer, int value, size_t size, int device, int count,  \
                                                   const Object* objects) {                                       \
    return set_bytes(after(count, objects, HEDDLE_CALLER), pointer, value, size, device);                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

ASYNCHRONOUS_ROUTINES(omp, ClangObject)
ASYNCHRONOUS_ROUTINES(heddle_gnu, GnuObject)
