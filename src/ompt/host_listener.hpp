#pragma once

#include <omp-tools.h>

#include "events/events.hpp"

namespace heddle::ompt {

/// Turns the core's events into callbacks. Its methods are in three files: region_events.cpp, task_events.cpp and
/// synchronization_events.cpp.
class HostListener final : public events::Listener {
 public:
  using Edge = events::Edge;
  using Subject = events::Subject;

  void thread(Edge edge, events::ThreadKind kind) override;
  void region_began(Subject& region, events::RegionKind kind, std::uint32_t requested_size,
                    CodeAddress caller) override;
  void region_ended(Subject& region) override;
  void implicit_task(Edge edge) override;
  void call_program(os::AnyFunction function, std::span<void* const> arguments) override;
  void called_by_program(CodeAddress caller) override;
  void work(Edge edge, events::Work kind, std::uint64_t count, CodeAddress caller) override;
  void chunk(std::uint64_t first_iteration, std::uint64_t count) override;

  void task_created(Subject& subject, events::Dependences dependences, CodeAddress caller) override;
  void task(events::TaskStep step, Subject& task) override;
  void dependence_wait(Edge edge, Subject& waiter, events::Dependences dependences, CodeAddress caller) override;
  void task_blocked(Subject& predecessor, Subject& successor) override;
  void taskloop_chunk(Subject& task, std::uint64_t first_iteration, std::uint64_t count) override;
  void doacross(bool is_source, std::span<const std::int64_t> iteration) override;

  void taskgroup(Edge edge, CodeAddress caller) override;
  void wait(Edge edge, events::Wait kind, CodeAddress caller) override;
  void reduction(Edge edge, CodeAddress caller) override;
  void exclusion(events::ExclusionStep step, events::Exclusion kind, const void* lock, std::uint32_t hint,
                 CodeAddress caller) override;
  void cancellation(events::CancelStep step, events::Cancellable construct, CodeAddress caller) override;
  void flush(CodeAddress caller) override;
  void error(bool is_fatal, std::string_view message, CodeAddress caller) override;
};

/// The one kind of lock that `ompt_enumerate_mutex_impls` lists.
inline constexpr unsigned kMutexImplementation = 1;

}  // namespace heddle::ompt
