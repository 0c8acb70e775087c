#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "config/record_settings.hpp"
#include "record/labels.hpp"
#include "record/selection.hpp"

namespace heddle::record {

/// The one recording that a process makes, of all its devices. It is never destroyed.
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
  void abandon();

 private:
  const std::string path_;
  const Selection selection_;
  std::atomic<bool> is_recording_ = false;
  std::shared_mutex turns_;
  std::recursive_mutex mutex_;
  std::optional<Writer> writer_;
  bool is_writing_ = false;
  bool must_warn_of_fork_ = false;
  Labels labels_;
  std::uint64_t launch_count_ = 0;
};

}  // namespace heddle::record
