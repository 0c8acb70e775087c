#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/compiler.hpp"
#include "os/call.hpp"

/// The points at which the runtime tells a tool what it does. With no tool, each costs one predictable branch.
namespace heddle::events {

/// The base of a thread, a region or a task. A listener may keep its own record of it here.
struct Subject {
  void* record = nullptr;
};

enum class Edge : std::uint8_t { kBegin, kEnd };
enum class ThreadKind : std::uint8_t { kInitial, kWorker, kBackground };

enum class RegionKind : std::uint8_t {
  kParallel,
  /// The program itself calls the primary thread's part.
  kParallelCalledByProgram,
  kLeague,
};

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
  /// Also one whose purpose the compiler does not tell.
  kInternalBarrier,
  kTaskwait,
  kTaskgroup,
  kTaskyield,
};

enum class Exclusion : std::uint8_t { kLock, kNestLock, kCritical, kAtomic, kOrdered };

enum class ExclusionStep : std::uint8_t {
  kCreated,
  kRequested,
  kTried,
  kAcquired,
  kAcquiredAgain,
  kReleasedOnce,
  kReleased,
  kDestroyed,
};

enum class TaskStep : std::uint8_t {
  kStarted,
  /// It has started, but is cancelled and does no work.
  kDiscarded,
  kFinished,
  kFulfilled,
  /// Its memory is about to go.
  kFreed,
};

enum class Cancellable : std::uint8_t { kParallel, kLoop, kSections, kTaskgroup };
enum class CancelStep : std::uint8_t { kActivated, kDetected };

enum class DependenceKind : std::uint8_t {
  kOut,  ///< Also `inout`.
  kIn,
  kInoutSet,
  kMutexInoutSet,
  kAllMemory,  ///< The address does not matter.
};

struct Dependence {
  const void* address;
  DependenceKind kind;
};

using Dependences = std::span<const Dependence>;

/// Each event arrives on the thread that it is about, so a listener can ask the core for the rest.
class Listener {
 public:
  virtual void thread(Edge edge, ThreadKind kind) = 0;
  virtual void region_began(Subject& region, RegionKind kind, std::uint32_t requested_size, CodeAddress caller) = 0;
  virtual void region_ended(Subject& region) = 0;
  /// For the current task, which may be an initial one.
  virtual void implicit_task(Edge edge) = 0;
  /// Makes the call of the current task's code, and so learns where on the stack the runtime ends.
  virtual void call_program(os::AnyFunction function, std::span<void* const> arguments) = 0;
  /// The program itself calls the current task's code, from where it called the runtime.
  virtual void called_by_program(CodeAddress caller) = 0;

  virtual void task_created(Subject& task, Dependences dependences, CodeAddress caller) = 0;
  virtual void task(TaskStep step, Subject& task) = 0;
  /// The current task waits as a task with these dependences would. `waiter` stands for that task.
  virtual void dependence_wait(Edge edge, Subject& waiter, Dependences dependences, CodeAddress caller) = 0;
  virtual void task_blocked(Subject& predecessor, Subject& successor) = 0;

  virtual void work(Edge edge, Work kind, std::uint64_t count, CodeAddress caller) = 0;
  /// The current task is given these iterations of its loop, or is one of a taskloop's.
  virtual void chunk(std::uint64_t first_iteration, std::uint64_t count) = 0;
  virtual void taskloop_chunk(Subject& task, std::uint64_t first_iteration, std::uint64_t count) = 0;
  virtual void doacross(bool is_source, std::span<const std::int64_t> iteration) = 0;
  virtual void taskgroup(Edge edge, CodeAddress caller) = 0;
  virtual void wait(Edge edge, Wait kind, CodeAddress caller) = 0;
  virtual void reduction(Edge edge, CodeAddress caller) = 0;
  virtual void exclusion(ExclusionStep step, Exclusion kind, const void* lock, std::uint32_t hint,
                         CodeAddress caller) = 0;
  virtual void cancellation(CancelStep step, Cancellable construct, CodeAddress caller) = 0;
  virtual void flush(CodeAddress caller) = 0;
  /// The `error` directive.
  virtual void error(bool is_fatal, std::string_view message, CodeAddress caller) = 0;

 protected:
  ~Listener() = default;
};

/// The first call looks for a tool, and attaches a listener for it. The layer that knows tools defines this, and the
/// core calls it when an initial thread has its task, before that thread's first event.
void find_tool();

/// Ends the tool's work, if there is one. Defined like `find_tool`.
void stop_tool();

namespace detail {
[[gnu::visibility("hidden")]] inline constinit std::atomic<Listener*> listener{nullptr};
[[gnu::visibility("hidden")]] inline constinit std::atomic<bool> has_had_listener{false};

template <typename... Parameters>
HEDDLE_ASIDE void deliver(Listener& to, void (Listener::*event)(Parameters...),
                          std::type_identity_t<Parameters>... arguments) {
  (to.*event)(arguments...);
}

}  // namespace detail

/// Only `find_tool` may attach a listener, which must outlive all threads. Null detaches it, at any time.
inline void attach(Listener* listener) {
  detail::has_had_listener.store(true, std::memory_order_relaxed);
  detail::listener.store(listener, std::memory_order_release);  // Pairs with the acquire in `emit`.
}

/// Stays true once the listener has gone. Teammates choose their protocols by it, and must agree throughout a region.
HEDDLE_INLINE bool attached() {
  if (!detail::has_had_listener.load(std::memory_order_relaxed)) [[likely]]
    return false;
  asm volatile("");  // Keeps this branch, and so its hint, until it has been merged with the caller's.
  return true;
}

template <typename... Parameters>
HEDDLE_INLINE void emit(void (Listener::*event)(Parameters...), const std::type_identity_t<Parameters>&... arguments) {
  // Acquire: pairs with the release in `attach`.
  if (Listener* listener = detail::listener.load(std::memory_order_acquire)) [[unlikely]]
    detail::deliver(*listener, event, arguments...);
}

/// Reports a wait that lasts as long as this object.
class WaitSpan {
 public:
  // Field by field, as GCC would copy the whole with a load that stalls.
  HEDDLE_INLINE WaitSpan(Wait kind, const CodeAddress& caller) : kind_(kind), caller_{caller.pointer, caller.frame} {
    emit(&Listener::wait, Edge::kBegin, kind_, caller_);
  }
  HEDDLE_INLINE ~WaitSpan() { emit(&Listener::wait, Edge::kEnd, kind_, caller_); }
  WaitSpan(const WaitSpan&) = delete;
  WaitSpan& operator=(const WaitSpan&) = delete;

 private:
  Wait kind_;
  CodeAddress caller_;
};

/// Calls the current task's code.
inline void call_program_with(os::AnyFunction function, std::span<void* const> arguments) {
  // Acquire: pairs with the release in `attach`.
  Listener* listener = detail::listener.load(std::memory_order_acquire);
  listener != nullptr ? listener->call_program(function, arguments) : os::call(function, arguments);
}

/// The same, for arguments that are each a pointer or an integer. With no tool, it is a direct call.
template <typename Function, typename... Arguments>
HEDDLE_INLINE void call_program(Function function, Arguments... arguments) {
  if (attached()) {
    void* const words[] = {(void*)(std::intptr_t)arguments...};
    call_program_with(reinterpret_cast<os::AnyFunction>(function), words);
  } else {
    function(arguments...);
  }
}

}  // namespace heddle::events
