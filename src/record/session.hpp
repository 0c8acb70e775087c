#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>

#include "config/record_settings.hpp"
#include "record/labels.hpp"
#include "record/selection.hpp"

namespace heddle::record {

/// The one recording that a process makes, of all its devices. It is never destroyed. A forked child goes on with its
/// parent's, and moves to a file of its own at its first launch.
///
/// Invariant: from before a recorded launch's input is read until after its output is, that thread has an exclusive
/// `Turn`, and every other copy and kernel runs to its end within a shared one. So all that changes is that kernel's
/// doing.
class Session {
 public:
  /// A thread that already has a turn, as when a signal's handler calls `exit`, keeps it.
  class Turn {
   public:
    enum class Kind : std::uint8_t { kShared, kExclusive };

    Turn(Session& session, Kind kind);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    bool is_nested() const { return !is_outermost_; }

   private:
    bool is_outermost_;
    std::shared_lock<std::shared_mutex> shared_;
    std::unique_lock<std::shared_mutex> exclusive_;
  };

  /// Throws if the settings are wrong. If the file cannot be made, it warns and records nothing.
  explicit Session(const config::RecordSettings& settings);

  const Selection& selection() const { return selection_; }
  bool is_recording() const { return is_recording_.load(); }

  /// Guards all that follows, and the devices' own books. It is never held while a kernel runs.
  std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }
  Labels& labels() { return labels_; }
  std::uint64_t launch_count() const { return launch_count_; }
  std::uint64_t count_launch();

  /// If that throws, the recording ends there and the user is told.
  void write(FunctionRef<void(Writer&)> operation);

  /// When the process ends.
  void close();
  /// In a forked child, which must leave its parent's file alone.
  void note_fork();
  /// How many files it has left behind. When this changes, all ids from the earlier one mean nothing.
  std::uint64_t generation() const { return generation_; }

 private:
  enum class Fork : std::uint8_t { kNone, kNeedsFile, kCannotRecord };

  void create_file();

  const std::string pattern_;
  std::string path_;
  const Selection selection_;
  std::atomic<bool> is_recording_ = false;
  std::shared_mutex turns_;
  std::recursive_mutex mutex_;
  std::unique_ptr<Writer> writer_;
  bool is_writing_ = false;
  Fork fork_ = Fork::kNone;  ///< What the next launch must do about one.
  std::uint64_t generation_ = 0;
  Labels labels_;
  std::uint64_t launch_count_ = 0;
};

}  // namespace heddle::record
