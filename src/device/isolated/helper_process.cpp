#include "device/isolated/helper_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "os/c_strings.hpp"
#include "os/file.hpp"
#include "os/spawn.hpp"

namespace heddle::device::isolated {
namespace {

/// What was meant for the program alone.
bool is_withheld(std::string_view entry) {
  constexpr std::array kStarts{"LD_AUDIT=",     "LD_PRELOAD=",  "OMP_TOOL",       "OMP_DISPLAY_ENV=", "KMP_SETTINGS=",
                               "KMP_WARNINGS=", "HEDDLE_CHECK", "HEDDLE_PROFILE", "HEDDLE_RECORD"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return entry.starts_with(start); });
}

void create_robust_mutex(pthread_mutex_t& mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
}

}  // namespace

Result<std::unique_ptr<HelperProcess>> HelperProcess::start(const Options& options, const Arena& arena) {
  const os::File file(memfd_create("heddle-channel", MFD_CLOEXEC));
  void* const memory = file.descriptor() >= 0 && ftruncate(file.descriptor(), sizeof(Channel)) == 0
                           ? mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0)
                           : MAP_FAILED;
  if (memory == MAP_FAILED) return Error{format("cannot share memory with the device: %s", std::strerror(errno))};
  Channel& channel = *new (memory) Channel;
  channel.arena_base = arena.base();
  channel.arena_size = arena.size();
  channel.has_aliases = arena.has_aliases();
  channel.is_under_debugger = !options.debugger.empty();
  channel.checks_accesses = options.checks_accesses;
  channel.processors = options.processors;
  create_robust_mutex(channel.life);

  std::unique_ptr<HelperProcess> helper(new HelperProcess(channel));
  helper->is_lost_ = true;
  if (const Status spawned = helper->spawn(options, file.descriptor(), arena.descriptor()); !spawned)
    return spawned.error();
  // With no debugger, the child ends as soon as the helper proper has replied or failed.
  if (!channel.is_under_debugger) helper->has_child(true);
  if (!channel.reply.await(helper->replies_, [&] { return helper->has_child(false); }))
    return Error{"the device's process ended before it was ready"};
  helper->is_lost_ = false;
  return helper;
}

Status HelperProcess::spawn(const Options& options, int channel_descriptor, int arena_descriptor) {
  std::vector<std::string> words = options.debugger;
  words.push_back(options.lib_directory + "/" + kHelperFile);
  std::vector<std::string> variables{"OMP_TOOL=disabled", "KMP_WARNINGS=false"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!is_withheld(*entry)) variables.emplace_back(*entry);
  }

  const os::File owner(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
  if (owner.descriptor() < 0) return Error{format("cannot open this process: %s", std::strerror(errno))};
  // Copies above the helper's numbers, so that giving it one does not overwrite another.
  const auto lifted = [](int descriptor) { return os::File(fcntl(descriptor, F_DUPFD_CLOEXEC, kFirstUnused)); };
  const std::array files{lifted(channel_descriptor), lifted(arena_descriptor), lifted(owner.descriptor())};
  const auto refusal = [&](const char* why) { return Error{format("cannot start '%s': %s", words[0].c_str(), why)}; };
  if (std::ranges::contains(files, -1, &os::File::descriptor)) return refusal(std::strerror(errno));
  const Result<pid_t> child = os::spawn(words, os::as_c_strings(variables).data(),
                                        {{files[0].descriptor(), kChannelDescriptor},
                                         {files[1].descriptor(), kArenaDescriptor},
                                         {files[2].descriptor(), kOwnerDescriptor}},
                                        kFirstUnused);
  if (!child) return refusal(child.error().message.c_str());
  child_ = *child;
  return {};
}

HelperProcess::~HelperProcess() {
  catch_up();
  channel_.operation = Operation::kEnd;
  channel_.change_count = 0;
  if (!is_lost_) channel_.request.ring();
  has_child(true);
  munmap(&channel_, sizeof channel_);
}

bool HelperProcess::has_child(bool wait) {
  if (child_ != 0 && TEMP_FAILURE_RETRY(waitpid(child_, nullptr, wait ? 0 : WNOHANG)) != 0) child_ = 0;
  return child_ != 0;
}

bool HelperProcess::is_alive() {
  if (pthread_mutex_trylock(&channel_.life) == EBUSY) return true;
  pthread_mutex_unlock(&channel_.life);
  return false;
}

bool HelperProcess::exchange() {
  post();
  catch_up();
  return !is_lost_;
}

void HelperProcess::post() {
  owes_reply_ = !is_lost_;
  if (owes_reply_) channel_.request.ring();
}

void HelperProcess::catch_up() {
  if (!std::exchange(owes_reply_, false)) return;
  // A thread that went on polling would keep a processor from the kernel's own threads.
  constexpr std::uint64_t kPatienceNs = 20'000;
  channel_.reply.poll(replies_, kPatienceNs);
  is_lost_ = !channel_.reply.await(replies_, [&] { return is_alive(); });
}

}  // namespace heddle::device::isolated
