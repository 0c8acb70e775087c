#include "helper/server.hpp"

#include <link.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/small_vector.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/report.hpp"

namespace heddle::helper {
namespace {

using namespace device::isolated;

int list_object(dl_phdr_info* details, std::size_t /*size*/, void* result) {
  Channel& channel = *static_cast<Channel*>(result);
  if (channel.object_count == channel.objects.size()) return 1;
  LoadedObject& object = channel.objects[channel.object_count++];
  object = {.begin = UINTPTR_MAX, .end = 0, .bias = details->dlpi_addr};
  for (const auto& segment : std::span(details->dlpi_phdr, details->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    object.begin = std::min<std::uintptr_t>(object.begin, object.bias + segment.p_vaddr);
    object.end = std::max<std::uintptr_t>(object.end, object.bias + segment.p_vaddr + segment.p_memsz);
  }
  std::snprintf(object.path.data(), object.path.size(), "%s",
                *details->dlpi_name != '\0' ? details->dlpi_name : program_invocation_name);
  return 0;
}

}  // namespace

void Server::reply() {
  if (__fpending(stdout) != 0) os::flush_output();
  channel_.reply.ring();
}

Operation Server::listen() {
  for (;; reply()) {
    constexpr std::uint64_t kPatienceNs = 1'000'000;
    channel_.request.poll(requests_, kPatienceNs);
    channel_.request.await(requests_, [] { return true; });
    const bool are_made = std::ranges::all_of(std::span(channel_.changes).first(channel_.change_count),
                                              [&](const AccessChange& change) { return gates_.change(change); });
    if (!are_made || (channel_.operation != Operation::kNothing && !gates_.settle())) {
      os::write_to_stderr("heddle: error: the device's process has too many mappings (vm.max_map_count)\n");
      _exit(1);
    }
    if (channel_.operation == Operation::kEnd) _exit(0);
    if (channel_.operation != Operation::kNothing) return channel_.operation;
  }
}

void Server::serve() {
  std::unique_lock speaking(speaker_);
  for (;; reply()) {
    const Operation operation = listen();
    speaking.unlock();
    const Status status = perform(operation);
    speaking.lock();
    channel_.answer = status ? Answer::kDone : Answer::kFailed;
    if (status) continue;
    channel_.size = static_cast<std::uint32_t>(
        status.error().message.copy(reinterpret_cast<char*>(channel_.bytes.data()), channel_.bytes.size()));
  }
}

void Server::report(const device::Fault& fault) {
  const std::lock_guard speaking(speaker_);
  list_objects();
  channel_.fault = fault;
  channel_.answer = Answer::kFault;
  reply();
  listen();
}

void Server::list_objects() {
  channel_.object_count = 0;
  dl_iterate_phdr(list_object, &channel_);
}

/// Through a file, so that a bad address gives an error and no fault.
Status Server::copy_outside_arena(bool is_read) {
  static const os::File file(memfd_create("heddle-copy", MFD_CLOEXEC));
  void* const own = reinterpret_cast<void*>(channel_.subject);
  const std::size_t size = is_read ? channel_.subject_size : channel_.size;
  const auto whole = static_cast<ssize_t>(size);
  if (pwrite(file.descriptor(), is_read ? own : channel_.bytes.data(), size, 0) == whole &&
      pread(file.descriptor(), is_read ? channel_.bytes.data() : own, size, 0) == whole) {
    return {};
  }
  return Error{format("%p is not an address on the device", own)};
}

Status Server::perform(Operation operation) {
  const auto bytes = std::span(channel_.bytes).first(channel_.size);
  const auto* const name = reinterpret_cast<const char*>(bytes.data());
  const device::Program program{channel_.subject};
  const auto answer_with = [&](const auto& handle) -> Status {
    if (!handle) return handle.error();
    channel_.subject = static_cast<std::uintptr_t>(*handle);
    return {};
  };
  switch (operation) {
    case Operation::kAppend: image_.insert(image_.end(), bytes.begin(), bytes.end()); return {};
    case Operation::kLoad: {
      image_.insert(image_.end(), bytes.begin(), bytes.end());
      Status loaded = answer_with(device_.load({.bytes = image_}, static_cast<int>(channel_.subject)));
      image_ = {};
      list_objects();
      return loaded;
    }
    case Operation::kUnload: device_.unload(program); return {};
    case Operation::kFindKernel: return answer_with(device_.find_kernel(program, name));
    case Operation::kFindGlobal: {
      const Result<device::Global> global = device_.find_global(program, name);
      if (!global) return global.error();
      channel_.subject_size = global->size;
      return answer_with(Result(global->address));
    }
    case Operation::kLaunch: {
      SmallVector<void*, 64> arguments;
      std::memcpy(static_cast<void*>(arguments.extend(bytes.size() / sizeof(void*))), bytes.data(), bytes.size());
      return device_.launch({}, {.kernel = device::Kernel{channel_.subject},
                                 .arguments = arguments,
                                 .teams = channel_.teams,
                                 .thread_limit = channel_.thread_limit});
    }
    case Operation::kRead: return copy_outside_arena(true);
    case Operation::kWrite: return copy_outside_arena(false);
    default: return Error{"the device's process does not know this request"};
  }
}

}  // namespace heddle::helper
