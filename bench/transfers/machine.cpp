// Threads are fibers, and the compiler's race instrumentation reports each of their accesses. The thread whose clock
// is furthest behind runs next. A transfer takes one step of time, a pause a quarter, and all else none.
#include "machine.h"

#include <algorithm>
#include <bitset>
#include <boost/context/fiber.hpp>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <queue>
#include <unordered_map>

#include "core/thread.hpp"

namespace {

using Time = std::int64_t;
constexpr Time kPause = 1;
constexpr Time kTransfer = 4;
constexpr Time kSettling = 600 * kTransfer;
constexpr Time kNanosecondsInPause = 25;
constexpr std::size_t kMostCores = 256;
constexpr std::size_t kCoresInGroup = 8;
constexpr std::size_t kStackBytes = 256 << 10;

struct Core {
  std::size_t number = 0;
  Time clock = 0;
  Chain chain{};
  boost::context::fiber fiber;
};

struct Line {
  std::bitset<kMostCores> holders;
  std::size_t last_user = 0;
  Time busy_until = 0;
  Chain chain{};
};

Chain longer(Chain first, Chain second) {
  return {std::max(first.transfers, second.transfers), std::max(first.distant, second.distant)};
}

class Machine {
 public:
  void add_thread(void* (*function)(void*), void* argument) {
    Core& core = cores_.emplace_back(Core{cores_.size(), running_->clock});
    const auto run = [=, this](boost::context::fiber&& previous) -> boost::context::fiber {
      previous_->fiber = std::move(previous);
      heddle::core::detail::current_thread = nullptr;
      function(argument);
      std::abort();  // The process ends before any worker does.
    };
    core.fiber = {std::allocator_arg, boost::context::fixedsize_stack(kStackBytes), run};
    waiting_.emplace(core.clock, core.number);
  }

  void pass(Time time) {
    running_->clock += time;
    if (waiting_.empty() || waiting_.top().first >= running_->clock) return;
    waiting_.emplace(running_->clock, running_->number);
    previous_ = std::exchange(running_, &cores_[waiting_.top().second]);
    waiting_.pop();
    heddle::core::Thread* own_record = heddle::core::detail::current_thread;
    boost::context::fiber previous = std::move(running_->fiber).resume();
    previous_->fiber = std::move(previous);
    heddle::core::detail::current_thread = own_record;
  }

  /// A line serves one request at a time, also where they only read. The access itself must follow at once.
  void access(const volatile void* address, bool writes) {
    Core& core = *running_;
    Line& line = lines_[reinterpret_cast<std::uintptr_t>(address) / heddle::kCacheLine];
    const std::size_t others = line.holders.count() - (line.holders[core.number] ? 1 : 0);
    if (others != 0 && (writes || !line.holders[core.number])) {
      line.busy_until = std::max(line.busy_until, core.clock) + kTransfer;
      pass(line.busy_until - core.clock);
      core.chain = longer(core.chain, line.chain);
      ++core.chain.transfers;
      if (line.last_user / kCoresInGroup != core.number / kCoresInGroup) ++core.chain.distant;
      line.last_user = core.number;
      line.chain = core.chain;
    } else if (writes) {
      line.last_user = core.number;
      line.chain = longer(core.chain, line.chain);
    }
    if (writes) line.holders.reset();
    line.holders.set(core.number);
  }

  void start_together(int threads) {
    const int round = round_;
    if (++ready_ < threads) {
      while (round_ == round) pass(kPause);
      return;
    }
    pass(kSettling);
    for (Core& core : cores_) core.chain = {};
    for (auto& [address, line] : lines_) line.chain = {};
    longest_ = {};
    ready_ = arrivals_ = 0;
    ++round_;
  }

  void arrive() {
    longest_ = longer(longest_, running_->chain);
    ++arrivals_;
  }

  void await_arrivals(int threads) {
    while (arrivals_ < threads) pass(kPause);
  }

  Chain longest() const { return longest_; }
  Time now() const { return running_->clock; }

 private:
  using Turn = std::pair<Time, std::size_t>;

  std::deque<Core> cores_{1};
  Core* running_ = &cores_.front();
  Core* previous_ = nullptr;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> waiting_;
  std::unordered_map<std::uintptr_t, Line> lines_;
  int round_ = 0;
  int ready_ = 0;
  int arrivals_ = 0;
  Chain longest_{};
};

Machine& machine() {
  static auto* const the_machine = new Machine;
  return *the_machine;
}

template <typename T, typename Change>
T modify(volatile T* place, Change change) {
  machine().access(place, true);
  const T old = *place;
  *place = static_cast<T>(change(old));
  return old;
}

}  // namespace

void heddle::os::relax_processor() { machine().pass(kPause); }

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): the compiler and the linker choose the names.
extern "C" {

void machine_start_together(int threads) { machine().start_together(threads); }
void machine_arrive() { machine().arrive(); }
void machine_await_arrivals(int threads) { machine().await_arrivals(threads); }
Chain machine_longest_chain() { return machine().longest(); }

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t*, void* (*function)(void*), void* argument) {
  *thread = pthread_self();
  machine().add_thread(function, argument);
  return 0;
}

int __wrap_sched_yield() { return machine().pass(kPause), 0; }

// The runtime's only raw system calls here are on futexes, and a wait may return for no reason.
long __wrap_syscall() { return machine().pass(kPause), 0; }

int __wrap_clock_gettime(clockid_t, timespec* time) {
  constexpr Time kPerSecond = 1'000'000'000;
  const Time nanoseconds = machine().now() * kNanosecondsInPause;
  *time = {1 + nanoseconds / kPerSecond, nanoseconds % kPerSecond};
  return 0;
}

void __tsan_init() {}
void __tsan_atomic_thread_fence(int) {}
void __tsan_vptr_read(void* place) { machine().access(place, false); }

#define HEDDLE_PLAIN_ACCESSES(bytes)                                                 \
  void __tsan_read##bytes(void* place) { machine().access(place, false); }           \
  void __tsan_write##bytes(void* place) { machine().access(place, true); }           \
  void __tsan_unaligned_read##bytes(void* place) { machine().access(place, false); } \
  void __tsan_unaligned_write##bytes(void* place) { machine().access(place, true); }
HEDDLE_PLAIN_ACCESSES(1)
HEDDLE_PLAIN_ACCESSES(2)
HEDDLE_PLAIN_ACCESSES(4)
HEDDLE_PLAIN_ACCESSES(8)
HEDDLE_PLAIN_ACCESSES(16)

#define HEDDLE_UPDATE(bits, name, result)                                                                          \
  std::uint##bits##_t __tsan_atomic##bits##_##name(volatile std::uint##bits##_t* place, std::uint##bits##_t value, \
                                                   int) {                                                          \
    return modify(place, [value]([[maybe_unused]] std::uint##bits##_t old) { return result; });                    \
  }
#define HEDDLE_ATOMIC_ACCESSES(bits, T)                                                                   \
  HEDDLE_UPDATE(bits, store, value)                                                                       \
  HEDDLE_UPDATE(bits, exchange, value)                                                                    \
  HEDDLE_UPDATE(bits, fetch_add, old + value)                                                             \
  HEDDLE_UPDATE(bits, fetch_sub, old - value)                                                             \
  HEDDLE_UPDATE(bits, fetch_and, old& value)                                                              \
  HEDDLE_UPDATE(bits, fetch_or, old | value)                                                              \
  T __tsan_atomic##bits##_load(volatile T* place, int) { return machine().access(place, false), *place; } \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* place, T expected, T value, int, int) {        \
    return modify(place, [=](T old) { return old == expected ? value : old; });                           \
  }
HEDDLE_ATOMIC_ACCESSES(8, std::uint8_t)
HEDDLE_ATOMIC_ACCESSES(16, std::uint16_t)
HEDDLE_ATOMIC_ACCESSES(32, std::uint32_t)
HEDDLE_ATOMIC_ACCESSES(64, std::uint64_t)

static void access_range(const void* start, std::size_t size, bool writes) {
  const auto* bytes = static_cast<const char*>(start);
  for (std::size_t offset = 0; offset < size; offset += heddle::kCacheLine) machine().access(bytes + offset, writes);
  if (size != 0) machine().access(bytes + size - 1, writes);
}

void* __tsan_memset(void* to, int byte, std::size_t size) {
  access_range(to, size, true);
  return std::memset(to, byte, size);
}

void* __tsan_memmove(void* to, const void* from, std::size_t size) {
  access_range(from, size, false);
  access_range(to, size, true);
  return std::memmove(to, from, size);
}

void* __tsan_memcpy(void* to, const void* from, std::size_t size) { return __tsan_memmove(to, from, size); }
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
