#include "core/thread.hpp"

#include <algorithm>

#include "config/settings.hpp"

namespace heddle::core {
namespace {

constexpr int kUniqueBitsInThread = 46;

}  // namespace

constinit thread_local Thread* detail::current_thread = nullptr;

Thread::Thread(std::int32_t its_id)
    : id(its_id), last_unique_number_(static_cast<std::uint64_t>(its_id) << kUniqueBitsInThread) {}

const Member* Thread::ancestor(std::int64_t level) const {
  if (level < 0 || level > region().level) return nullptr;
  const Member* found = member;
  while (found->team->region.level > level) found = found->team->region.parent;
  return found;
}

std::uint32_t Thread::threads_alongside() const {
  std::uint64_t threads = 1;
  for (const Member* outer = member; outer != nullptr && outer->team->region.active_level > 0;) {
    threads = std::min<std::uint64_t>(threads * outer->team->size(), UINT32_MAX);
    outer = outer->team->region.parent;
  }
  return static_cast<std::uint32_t>(threads);
}

std::uint32_t Thread::share_of_processors() const {
  return std::max(config::settings().usable_processors / threads_alongside(), 1U);
}

}  // namespace heddle::core
