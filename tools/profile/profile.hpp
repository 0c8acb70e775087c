#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "profile/dependences.hpp"
#include "profile/options.hpp"
#include "profile/thread_log.hpp"
#include "profile/transfers.hpp"

namespace heddle::profile {

/// What is known about one process. It is never destroyed, as threads may run until the process is gone.
class Profile {
 public:
  Profile(Options options, Nanoseconds start);

  const Options& options() const { return options_; }
  TransferHistory& transfers() { return transfers_; }
  /// Null when there is no timeline.
  Dependences* dependences() { return dependences_.get(); }

  ThreadLog& take_log();
  void give_back(ThreadLog& log);

  void name_device(int device, std::string name);
  bool is_device(int number);
  std::string device_name(int device);

  /// Time is serial while no thread is in a parallel region or a target construct. These are for the outermost ones.
  /// Gives the serial time that has just ended.
  Nanoseconds enter_construct(Nanoseconds now);
  void leave_construct(Nanoseconds now);

  /// Writes what all threads have buffered. Safe in a signal handler.
  void write_pending(const TraceFile& file);
  /// Writes what they are in the middle of, for when they will never finish. Safe in a signal handler.
  void write_unfinished(const TraceFile& file);

  void print_report(Nanoseconds now);

 private:
  struct Entry {
    ThreadLog log;
    Entry* earlier;
  };

  void for_each_log(FunctionRef<void(ThreadLog&)> visit);

  const Options options_;
  const Nanoseconds start_;
  TraceDestination destination_{options_};
  TransferHistory transfers_;
  std::unique_ptr<Dependences> dependences_;

  /// Away from what the workers read.
  alignas(kFalseSharingRange) std::atomic<int> open_constructs_{0};
  Figure serial_since_;

  std::mutex mutex_;  ///< Guards the rest. The list of logs only grows, and may be read without it.
  std::atomic<Entry*> latest_log_{nullptr};
  std::uint32_t log_count_ = 0;
  std::vector<ThreadLog*> unused_logs_;
  std::map<int, std::string> device_names_;
};

}  // namespace heddle::profile
