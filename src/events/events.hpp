#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "base/compiler.hpp"

/// The points at which the runtime tells a tool what it does. With no tool, each costs one predictable branch.
namespace heddle::events {

/// The base of a thread, a region or a task: something that a tool can hang its own data on.
struct Subject {
  std::uint64_t tool_data = 0;
};

enum class Edge : std::uint8_t { kBegin, kEnd };
enum class ThreadKind : std::uint8_t { kInitial, kWorker, kBackground };
enum class RegionKind : std::uint8_t { kParallel, kLeague };

enum class Work : std::uint8_t {
  kStaticLoop,
  kDynamicLoop,
  kGuidedLoop,
  kDistribute,
  kSections,
  kSingleExecutor,
  kSingleOther,
  kScope,
  kTaskloop,
  kMasked,
};

enum class Wait : std::uint8_t {
  kExplicitBarrier,
  kWorkshareBarrier,
  kRegionBarrier,
  kInternalBarrier,
  kTaskwait,
  kTaskgroup,
  kReduction,
};

enum class Exclusion : std::uint8_t { kLock, kNestLock, kCritical, kAtomic, kOrdered };
enum class ExclusionStep : std::uint8_t { kCreated, kRequested, kTried, kAcquired, kReleased, kDestroyed };
enum class TaskStep : std::uint8_t { kCreated, kStarted, kFinished, kFulfilled };
enum class Cancellable : std::uint8_t { kParallel, kLoop, kSections, kTaskgroup };

/// Each event arrives on the thread that it is about, so a listener can ask the core for the rest.
class Listener {
 public:
  virtual void thread(Edge /*edge*/, ThreadKind /*kind*/) {}
  virtual void region(Edge /*edge*/, Subject& /*region*/, RegionKind /*kind*/, CodeAddress /*caller*/) {}
  virtual void implicit_task(Edge /*edge*/, Subject& /*task*/) {}
  virtual void task(TaskStep /*step*/, Subject& /*task*/, CodeAddress /*caller*/) {}
  virtual void work(Edge /*edge*/, Work /*kind*/, std::uint64_t /*count*/, CodeAddress /*caller*/) {}
  virtual void chunk(std::uint64_t /*first_iteration*/, std::uint64_t /*count*/) {}
  virtual void wait(Edge /*edge*/, Wait /*kind*/, CodeAddress /*caller*/) {}
  virtual void exclusion(ExclusionStep /*step*/, Exclusion /*kind*/, const void* /*lock*/, CodeAddress /*caller*/) {}
  virtual void cancelled(Cancellable /*construct*/, CodeAddress /*caller*/) {}
  virtual void flush(CodeAddress /*caller*/) {}

 protected:
  ~Listener() = default;
};

namespace detail {
[[gnu::visibility("hidden")]] inline constinit std::atomic<Listener*> listener{nullptr};
}

/// Call it while no region is running. The listener must outlive all threads; null detaches it.
inline void attach(Listener* listener) {
  detail::listener.store(listener, std::memory_order_release);  // Pairs with the acquire in `emit`.
}

HEDDLE_INLINE bool attached() {
  return __builtin_expect(detail::listener.load(std::memory_order_relaxed) != nullptr, 0);
}

template <typename... Parameters>
HEDDLE_INLINE void emit(void (Listener::*event)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  // Acquire: pairs with the release in `attach`.
  if (Listener* listener = detail::listener.load(std::memory_order_acquire)) [[unlikely]]
    (listener->*event)(arguments...);
}

/// Reports a wait that lasts as long as this object.
class WaitSpan {
 public:
  HEDDLE_INLINE WaitSpan(Wait kind, CodeAddress caller) : kind_(kind), caller_(caller) {
    emit(&Listener::wait, Edge::kBegin, kind_, caller_);
  }
  HEDDLE_INLINE ~WaitSpan() { emit(&Listener::wait, Edge::kEnd, kind_, caller_); }
  WaitSpan(const WaitSpan&) = delete;
  WaitSpan& operator=(const WaitSpan&) = delete;

 private:
  Wait kind_;
  CodeAddress caller_;
};

}  // namespace heddle::events
