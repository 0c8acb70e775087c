// The process that runs the kernels of an isolated device. It is executed afresh, so it has none of the program's
// memory.

#include <dlfcn.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "helper/accesses.hpp"
#include "helper/faults.hpp"
#include "helper/server.hpp"
#include "os/report.hpp"

namespace heddle::helper {
namespace {

using namespace device::isolated;

[[noreturn]] void fail(const std::string& reason) {
  os::write_to_stderr("heddle: error: the device's process cannot start: " + reason + "\n");
  _exit(1);
}

/// Under a debugger a program has no random addresses. Without any here either, a host address could well be valid.
/// The change takes effect at the next `exec`, unless a sandbox refuses it.
void randomize_layout(char** arguments) {
  const int current = personality(0xffffffff);
  const int wanted = current & ~ADDR_NO_RANDOMIZE;
  if (wanted != current && personality(static_cast<unsigned>(wanted)) != -1) execv(arguments[0], arguments);
}

/// Goes on in a child. The parent ends when the descriptor that this gives is closed.
int leave_family() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail("it has no pipe");
  const pid_t child = fork();
  if (child < 0) fail("it cannot fork");
  if (child == 0) {
    close(ends[0]);
    // The program decides what these mean.
    for (const int signal : {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE}) std::signal(signal, SIG_IGN);
    return ends[1];
  }
  close(ends[1]);
  char nothing = 0;
  _exit(static_cast<int>(read(ends[0], &nothing, 1)));
}

void end_with_owner() {
  pollfd owner{.fd = kOwnerDescriptor, .events = POLLIN};
  TEMP_FAILURE_RETRY(poll(&owner, 1, -1));
  _exit(0);
}

/// Under each name that an image may need it by, so that no image finds another runtime.
void* load_runtime() {
  // Images may count on their program to have loaded the first two.
  void* runtime = nullptr;
  for (const char* name : {"libm.so.6", "libstdc++.so.6", "libomp.so", "libomp.so.5", "libomptarget.so.22.1"}) {
    runtime = dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    if (runtime == nullptr) fail(dlerror());
  }
  return runtime;
}

[[noreturn]] void run(char** arguments) {
  void* const shared = mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, kChannelDescriptor, 0);
  if (shared == MAP_FAILED) fail("only Heddle itself starts it");
  Channel& channel = *static_cast<Channel*>(shared);
  if (!channel.is_under_debugger) randomize_layout(arguments);
  const int parents_pipe = channel.is_under_debugger ? -1 : leave_family();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (CPU_COUNT(&channel.processors) != 0) sched_setaffinity(0, sizeof channel.processors, &channel.processors);

  const auto arena = Arena::join(kArenaDescriptor, channel.arena_base, channel.arena_size, channel.has_aliases);
  if (!arena) fail(arena.error().message);
  void* const runtime = load_runtime();
  const auto open_device = reinterpret_cast<device::Device* (*)()>(dlsym(runtime, "heddle_open_cpu_device"));
  if (open_device == nullptr) fail("LD_LIBRARY_PATH or the installation gave it another OpenMP runtime");
  Server server(channel, **arena, *open_device());
  report_faults_to(server);
  auto* const hooks = static_cast<check::Hooks*>(dlsym(runtime, check::kHooksSymbol));
  if (channel.checks_accesses && !check_accesses(*hooks, **arena, server)) fail("it has too few addresses");
  std::thread(end_with_owner).detach();
  if (pthread_mutex_lock(&channel.life) != 0) fail("it can run only once");
  channel.reply.ring();
  if (parents_pipe >= 0) close(parents_pipe);
  server.serve();
}

}  // namespace
}  // namespace heddle::helper

int main(int /*count*/, char** arguments) { heddle::helper::run(arguments); }
