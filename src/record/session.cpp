#include "record/session.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/out_of_memory.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"
#include "record/problem.hpp"
#include "record/wording.hpp"

namespace heddle::record {
namespace {

thread_local bool has_turn = false;

/// Absolute, as a child may have changed its folder.
std::string pattern_of(const config::RecordSettings& settings) {
  return std::filesystem::absolute(settings.file.empty() ? format("%s.%%p.heddle", program_invocation_short_name)
                                                         : settings.file);
}

std::string own_command() {
  std::string words = os::File(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC)).read_all();
  std::ranges::replace(words, '\0', ' ');
  return std::string(trim(words));
}

}  // namespace

Session::Turn::Turn(Session& session, Kind kind) : is_outermost_(!std::exchange(has_turn, true)) {
  if (!is_outermost_ || !session.is_recording()) return;
  if (kind == Kind::kShared) shared_ = std::shared_lock(session.turns_);
  if (kind == Kind::kExclusive) exclusive_ = std::unique_lock(session.turns_);
}

Session::Turn::~Turn() { has_turn = !is_outermost_; }

Session::Session(const config::RecordSettings& settings)
    : pattern_(pattern_of(settings)), selection_(settings.launches, settings.kernels) {
  create_file();
}

void Session::create_file() {
  const std::string wanted = path_ = os::output_path(pattern_);
  for (unsigned attempt = 1; writer_ == nullptr; ++attempt) {
    try {
      const os::CatchingOutOfMemory catching;
      writer_ = std::make_unique<Writer>(path_, own_command(), selection_.description());
    } catch (const NameTaken&) {
      path_ = os::spare_output_path(wanted, attempt);
    } catch (const std::exception& error) {
      os::warn("process %d is not recorded: cannot create '%s': %s", getpid(), path_.c_str(), error.what());
      break;
    }
  }
  is_recording_ = writer_ != nullptr;
}

void Session::write(FunctionRef<void(Writer&)> operation) {
  const auto guard = lock();
  // If it is writing, a signal's handler has interrupted this very thread.
  if (!is_recording() || !writer_ || std::exchange(is_writing_, true)) return;
  try {
    const os::CatchingOutOfMemory catching;
    operation(*writer_);
  } catch (const std::exception& error) {
    os::warn("recording has stopped, as '%s' cannot be written: %s\n  it keeps %s, and the program goes on",
             path_.c_str(), error.what(), count_launches(writer_->launches()).c_str());
    is_recording_ = false;
    writer_.reset();
  }
  is_writing_ = false;
}

void Session::close() {
  write([&](Writer& writer) {
    writer.close();
    const std::string total = writer.launches() != launch_count_ ? " of " + with_commas(launch_count_) : "";
    os::note("recorded %s%s in '%s'", count_launches(writer.launches()).c_str(), total.c_str(), path_.c_str());
  });
}

std::uint64_t Session::count_launch() {
  const Fork fork = std::exchange(fork_, Fork::kNone);
  if (fork == Fork::kNeedsFile) create_file();
  if (fork == Fork::kCannotRecord)
    os::warn("process %d is not recorded, as it was forked in the middle of a device's work", getpid());
  return ++launch_count_;
}

void Session::note_fork() {
  // Closing the parent's connection would undo its transaction.
  static_cast<void>(writer_.release());  // NOLINT(bugprone-unused-return-value)
  // If the lock was held, the books are in no known state. Its owner, and those of the turns, are gone.
  const bool is_consistent = fork_ != Fork::kCannotRecord && !has_turn && mutex_.try_lock();
  std::construct_at(&mutex_);
  if (!is_consistent) {
    fork_ = Fork::kCannotRecord;
    is_recording_ = false;
  } else if (is_recording_) {
    std::construct_at(&turns_);
    fork_ = Fork::kNeedsFile;
    launch_count_ = 0;
    labels_.forget_file();
    ++generation_;
  }
}

}  // namespace heddle::record
