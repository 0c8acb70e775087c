#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.hpp"
#include "device/emu/team.hpp"
#include "os/affinity.hpp"

namespace heddle::device::emu {

/// The host threads that help with launches. They start on demand and sleep between launches.
///
/// Invariant: a job never needs a helper in order to start or to end. Its owner works on it too, and then waits only
/// for helpers that have joined. So a short launch does not wait for a sleeping thread, nor for one that cannot start.
class Workers {
 public:
  class Job {
   public:
    explicit Job(FunctionRef<void(Team&)> work) : work_(work) {}

   private:
    friend Workers;
    FunctionRef<void(Team&)> work_;
    std::uint32_t wanted_ = 0;
    std::atomic<std::uint32_t> working_ = 0;
  };

  /// Made on first use and never destroyed. A forked child gets a fresh one.
  static Workers& instance(const os::CpuSet& processors);

  /// Does the job's work on this thread and on up to `helpers` others, each with a team of its own.
  void run(Job& job, std::uint32_t helpers);

  /// From within the job's work: asks for one more helper, even if every core is then busy twice over.
  void add_helper(Job& job);

 private:
  explicit Workers(const os::CpuSet& processors) : processors_(processors) {}

  void request(Job& job, std::uint32_t helpers, std::uint32_t most_threads);
  void work_on(Job& job, std::unique_lock<std::mutex>& lock);
  [[noreturn]] void serve();

  const os::CpuSet processors_;
  std::mutex mutex_;
  std::condition_variable job_offered_;
  std::condition_variable helper_left_;
  std::vector<Job*> offered_;  ///< Exactly the jobs that want helpers.
  std::vector<std::unique_ptr<Team>> idle_teams_;
  std::atomic<std::uint64_t> requests_ = 0;
  std::uint32_t threads_ = 0;
  std::uint32_t idle_threads_ = 0;
};

}  // namespace heddle::device::emu
