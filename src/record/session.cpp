#include "record/session.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/report.hpp"
#include "record/kernel_name.hpp"

namespace heddle::record {
namespace {

thread_local bool has_turn = false;

std::string choose_path(const config::RecordSettings& settings) {
  std::string path = settings.file.empty() ? format("%s.%%p.heddle", program_invocation_short_name) : settings.file;
  // The folders exist already, so a "%p" among them is part of a name.
  for (std::size_t at = path.rfind('/') + 1; (at = path.find("%p", at)) != std::string::npos;) {
    path.replace(at, 2, std::to_string(getpid()));
  }
  return path;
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
    : path_(choose_path(settings)), selection_(settings.launches, settings.kernels) {
  try {
    writer_.emplace(path_, own_command(), selection_.description());
    is_recording_ = true;
  } catch (const std::exception& error) {
    os::warn(
        "process %d is not recorded: cannot create '%s': %s\n  hint: %%p in the name gives each process a new file",
        getpid(), path_.c_str(), error.what());
  }
}

void Session::write(FunctionRef<void(Writer&)> operation) {
  const auto guard = lock();
  // If it is writing, a signal's handler has interrupted this very thread.
  if (!is_recording() || !writer_ || std::exchange(is_writing_, true)) return;
  try {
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
  if (std::exchange(must_warn_of_fork_, false)) {
    os::warn("process %d is not recorded, as it was forked from one that had already used a device", getpid());
  }
  return ++launch_count_;
}

void Session::abandon() {
  must_warn_of_fork_ = true;
  is_recording_ = false;
  std::construct_at(&mutex_);  // Its owner is gone.
}

}  // namespace heddle::record
