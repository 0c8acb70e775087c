// Flang writes kernels against the GPU interface even for the host's architecture. On the cpu device each team runs
// the kernel on one thread, as a GPU's main thread would, and these give it the host's parallel regions and loops.

#include <cstddef>
#include <cstdint>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "base/math.hpp"
#include "core/loop/iterations.hpp"
#include "core/thread.hpp"
#include "os/call.hpp"
#include "os/report.hpp"

using namespace heddle;
using core::Thread;
using kmpc::Location;
using kmpc::ThreadId;

extern "C" {
void __kmpc_barrier(const Location*, ThreadId);
void __kmpc_push_num_threads(const Location*, ThreadId, std::int32_t size);
void __kmpc_fork_call_if(const Location*, std::int32_t count, os::AnyFunction function, std::int32_t condition,
                         void* argument);
}

namespace {

/// Gives one of `parts` its share of `whole`: one block, or with a chunk size every `parts`th chunk.
void for_share(Chunk whole, std::uint64_t index, std::uint64_t parts, std::uint64_t chunk, const auto& visit) {
  const auto visit_part = [&](Chunk part) { visit(Chunk{whole.begin + part.begin, whole.begin + part.end}); };
  if (chunk == 0) return visit_part(EvenSplit(whole.size(), parts).part(index));
  for (; index < divide_rounding_up(whole.size(), chunk); index += parts)
    visit_part(core::nth_chunk(index, chunk, whole.size()));
}

template <typename Counter>
struct Body {
  void operator()(Chunk chunk) const {
    for (std::uint64_t number = chunk.begin; number != chunk.end; ++number)
      function(static_cast<Counter>(number), captures);
  }

  void (*function)(Counter, void*);
  void* captures;
};

void share_among_teams(std::uint64_t count, std::uint64_t chunk, const auto& visit) {
  const core::ContentionGroup& group = *Thread::current().region().group;
  for_share({0, count}, group.team_number, group.team_count, chunk, visit);
}

void share_among_threads(Chunk whole, std::uint64_t chunk, const auto& visit) {
  const core::Member& member = *Thread::current().member;
  for_share(whole, member.index, member.team_size(), chunk, visit);
}

}  // namespace

/// -1 tells the thread to run the kernel's code.
HEDDLE_EXPORT std::int32_t __kmpc_target_init(const void* /*kernel*/, const void* /*launch*/) { return -1; }
HEDDLE_EXPORT void __kmpc_target_deinit() {}

HEDDLE_EXPORT void __kmpc_parallel_60(const Location* location, ThreadId id, std::int32_t condition, std::int32_t size,
                                      std::int32_t /*binding*/, os::AnyFunction function, const void* /*wrapper*/,
                                      void* const* captures, std::size_t count, std::int32_t /*strict*/) {
  if (count > 1) os::fatal("a parallel region in a kernel passes %zu arguments, where Flang 22 passes one", count);
  if (size > 0) __kmpc_push_num_threads(location, id, size);
  __kmpc_fork_call_if(location, 1, function, condition, count != 0 ? captures[0] : nullptr);
}

// The compiler leaves out the barrier at the end of a `do` construct, and does not say whether there is a `nowait`.
// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
#define STATIC_LOOPS(suffix, T)                                                                                        \
  HEDDLE_EXPORT void __kmpc_for_static_loop_##suffix(const Location* location, void (*body)(T, void*), void* captures, \
                                                     T count, T /*threads*/, T chunk, std::int8_t) {                   \
    share_among_threads({0, count}, chunk, Body<T>{body, captures});                                                   \
    __kmpc_barrier(location, 0);                                                                                       \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_distribute_static_loop_##suffix(const Location*, void (*body)(T, void*), void* captures,   \
                                                            T count, T chunk, std::int8_t) {                           \
    share_among_teams(count, chunk, Body<T>{body, captures});                                                          \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_distribute_for_static_loop_##suffix(const Location*, void (*body)(T, void*),               \
                                                                void* captures, T count, T /*threads*/, T team_chunk,  \
                                                                T chunk, std::int8_t) {                                \
    share_among_teams(count, team_chunk,                                                                               \
                      [&](Chunk part) { share_among_threads(part, chunk, Body<T>{body, captures}); });                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Flang counts iterations without a sign, so it uses only these two.
STATIC_LOOPS(4u, std::uint32_t)
STATIC_LOOPS(8u, std::uint64_t)
