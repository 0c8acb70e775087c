#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "profile/thread_log.hpp"

namespace heddle::profile {

/// Draws an arrow from each task to those that waited for it. Tasks and edges go round two rings, so nothing has to be
/// freed, and an arrow is lost only when a whole ring of later ones overtakes it.
///
/// All is relaxed: the runtime orders a task's creation and its predecessors' ends before its start.
class Dependences {
 public:
  static constexpr int kTaskBits = 64 - Site::kNumberBits;

  /// Never 0.
  std::uint64_t add_task();
  void add_edge(std::uint64_t source, std::uint64_t sink);
  void task_started(std::uint64_t task, ThreadLog& log, Nanoseconds now);
  void task_ended(std::uint64_t task, const Lane& lane, Nanoseconds now);

 private:
  static constexpr std::size_t kRingSize = 1 << 16;

  struct Task {
    Figure id;
    Figure latest_edge;
    Figure end;
    std::atomic<const Lane*> lane{nullptr};
  };
  struct Edge {
    Figure id;
    Figure source;
    Figure earlier_edge;  ///< Into the same sink.
  };

  Task* find(std::uint64_t task);

  const std::uint64_t process_ = getpid();
  std::atomic<std::uint64_t> task_count_{0};
  std::atomic<std::uint64_t> edge_count_{0};
  std::array<Task, kRingSize> tasks_;
  std::array<Edge, kRingSize> edges_;
};

}  // namespace heddle::profile
