#include "heddle/supervise.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <tuple>

#include "heddle/launch.hpp"
#include "heddle/subcommand.hpp"
#include "os/file.hpp"

namespace heddle::command {
namespace {

/// In the child, where no exception may leave: unwinding would remove files that the parent still needs.
[[noreturn]] void launch_or_explain(const Words& arguments, const os::File& explanation) noexcept {
  try {
    launch_on_heddle(arguments);
  } catch (const Failure& failure) {
    std::ignore = explanation.write_all(failure.what());
    _exit(failure.status());
  }
}

/// A terminal signals the whole foreground job, except that it tells only the session's leader of a hang-up.
bool has_reached_child(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL && (signal.si_signo != SIGHUP || getsid(0) != getpid());
}

}  // namespace

int run_on_heddle(const std::vector<std::string>& arguments) {
  sigset_t awaited;
  sigset_t blocked_before;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &blocked_before);
  // If it were ignored, the child's status would be lost.
  const auto on_child_before = std::signal(SIGCHLD, SIG_DFL);

  const os::File explanation(memfd_create("heddle-failure", MFD_CLOEXEC));
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child_before);
    sigprocmask(SIG_SETMASK, &blocked_before, nullptr);
    launch_or_explain(arguments, explanation);
  }

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t origin;
    const int signal = sigwaitinfo(&awaited, &origin);
    if (signal > 0 && signal != SIGCHLD && !has_reached_child(origin)) kill(child, signal);
  }
  if (const std::string message = explanation.read_all(); !message.empty()) throw Failure(WEXITSTATUS(status), message);
  return status;
}

void end_like(int status) {
  std::fflush(nullptr);
  if (!WIFSIGNALED(status)) std::exit(WEXITSTATUS(status));
  // A core file of this process would replace the program's.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, WTERMSIG(status));
  std::signal(WTERMSIG(status), SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(WTERMSIG(status));
  std::exit(128 + WTERMSIG(status));
}

}  // namespace heddle::command
