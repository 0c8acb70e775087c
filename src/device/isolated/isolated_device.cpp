#include "device/isolated/isolated_device.hpp"

#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "device/host_heap.hpp"
#include "device/image_format.hpp"

namespace heddle::device::isolated {
namespace {

constexpr std::size_t kMessageBytes = sizeof(Channel::bytes);

/// A forked child shares its parent's channel, and must keep off it. Relaxed: it is set while the child has one thread.
constinit std::atomic<bool> is_forked{false};

Error forked_error() { return {"a forked child cannot use the isolated device of its parent"}; }

}  // namespace

Result<std::unique_ptr<IsolatedDevice>> IsolatedDevice::start(const Options& options) {
  pthread_atfork(nullptr, nullptr, [] { is_forked.store(true, std::memory_order_relaxed); });
  Result<std::unique_ptr<Arena>> arena = Arena::create(options.base, options.size, options.has_aliases);
  if (!arena) return arena.error();
  Result<std::unique_ptr<HelperProcess>> helper = HelperProcess::start(options, **arena);
  if (!helper) return helper.error();
  return std::unique_ptr<IsolatedDevice>(new IsolatedDevice(std::move(*arena), std::move(*helper)));
}

IsolatedDevice::IsolatedDevice(std::unique_ptr<Arena> arena, std::unique_ptr<HelperProcess> helper)
    : arena_(std::move(arena)),
      helper_(std::move(helper)),
      heap_(*arena_, [this](const AccessChange& change) { add_change(change); }) {}

void IsolatedDevice::add_change(const AccessChange& change) {
  const std::lock_guard guard(lists_);
  // A program may allocate and free for ever and launch nothing.
  const auto is_undone = [&](const AccessChange& last) {
    return last.is_open && !change.is_open && last.pages.begin == change.pages.begin &&
           last.pages.size == change.pages.size && !last.is_spare && !change.is_spare;
  };
  if (!changes_.empty() && is_undone(changes_.back())) return changes_.pop_back();
  changes_.push_back(change);
}

/// So that the helper makes them while this process copies.
void IsolatedDevice::send_changes_ahead() {
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn || ruin_) return;
  Channel& channel = helper_->channel();
  std::unique_lock guard(lists_);
  if (changes_.empty()) return;
  guard.unlock();
  helper_->catch_up();
  guard.lock();
  const auto sent = std::span(changes_).first(std::min(changes_.size(), channel.changes.size()));
  std::ranges::copy(sent, channel.changes.begin());
  channel.change_count = static_cast<std::uint32_t>(sent.size());
  channel.operation = Operation::kNothing;
  changes_.erase(changes_.begin(), changes_.begin() + std::ssize(sent));
  helper_->post();
}

debug::Place IsolatedDevice::locate(std::uintptr_t address) const {
  const std::lock_guard guard(lists_);
  for (const LoadedObject& object : objects_) {
    if (object.begin <= address && address < object.end) return {object.path.data(), address - object.bias};
  }
  return {"", address};
}

/// The changes so far go first.
bool IsolatedDevice::send(Operation operation) {
  Channel& channel = helper_->channel();
  std::vector<AccessChange> changes;
  {
    const std::lock_guard guard(lists_);
    changes.swap(changes_);
  }
  for (std::span rest(changes);;) {
    const std::size_t count = std::min(rest.size(), channel.changes.size());
    std::ranges::copy(rest.first(count), channel.changes.begin());
    rest = rest.subspan(count);
    channel.change_count = static_cast<std::uint32_t>(count);
    channel.operation = rest.empty() ? operation : Operation::kNothing;
    if (!helper_->exchange()) return false;
    if (rest.empty()) break;
  }
  if (operation == Operation::kLoad || channel.answer == Answer::kFault) {
    const std::lock_guard guard(lists_);
    objects_.assign(channel.objects.data(), channel.objects.data() + channel.object_count);
  }
  return true;
}

Error IsolatedDevice::give_up(const Fault& fault) {
  std::vector<debug::Place> places;
  for (const std::uintptr_t address : fault.stack()) places.push_back(locate(address));
  ruin_ = Error{"an earlier kernel " + fault.describe()};
  return {"the kernel " + fault.describe() + debug::describe_stack(debug::own_frames(places), "\n  ")};
}

Status IsolatedDevice::ask(Operation operation, std::uintptr_t subject, std::span<const std::byte> bytes) {
  if (is_forked.load(std::memory_order_relaxed)) return forked_error();
  if (ruin_) return *ruin_;
  if (bytes.size() > kMessageBytes) return Error{"the request is too long for the device's process"};
  helper_->catch_up();
  Channel& channel = helper_->channel();
  channel.subject = subject;
  channel.size = static_cast<std::uint32_t>(bytes.size());
  std::ranges::copy(bytes, channel.bytes.begin());
  while (true) {
    const bool is_alive = send(operation);
    if (is_alive && channel.answer == Answer::kDone) return {};
    if (is_alive && channel.answer == Answer::kFailed)
      return Error{{reinterpret_cast<const char*>(channel.bytes.data()), channel.size}};
    const Fault fault = is_alive ? channel.fault : Fault{.kind = Fault::Kind::kLost};
    if (!on_fault_ || !on_fault_(fault) || !is_alive) return give_up(fault);
    operation = Operation::kResume;
  }
}

Description IsolatedDevice::describe() const {
  return {.kind = "cpu",
          .name = "the host's processors, in a separate process",
          .memory_bytes = physical_memory_bytes(),
          .processors = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)),
          .reaches_host_memory = false};
}

Status IsolatedDevice::accepts(const Image& image) const {
  if (format_of(image.bytes) == ImageFormat::kHostElf) return {};
  return Error{"it runs only code for the host's architecture"};
}

Result<Program> IsolatedDevice::load(const Image& image, int device_number) {
  const std::lock_guard guard(turn_);
  std::span<const std::byte> rest = image.bytes;
  for (; rest.size() > kMessageBytes; rest = rest.subspan(kMessageBytes)) {
    if (const Status sent = ask(Operation::kAppend, 0, rest.first(kMessageBytes)); !sent) return sent.error();
  }
  if (const Status loaded = ask(Operation::kLoad, device_number, rest); !loaded) return loaded.error();
  return Program{helper_->channel().subject};
}

void IsolatedDevice::unload(Program program) {
  // At exit another thread's kernel may never end.
  const std::unique_lock guard(turn_, std::try_to_lock);
  if (guard) static_cast<void>(ask(Operation::kUnload, std::to_underlying(program), {}));
}

Result<Global> IsolatedDevice::find(Operation operation, Program program, const char* name) {
  const std::lock_guard guard(turn_);
  const Status found =
      ask(operation, std::to_underlying(program), std::as_bytes(std::span(name, std::strlen(name) + 1)));
  if (!found) return found.error();
  return Global{DeviceAddress{helper_->channel().subject}, helper_->channel().subject_size};
}

Result<Kernel> IsolatedDevice::find_kernel(Program program, const char* name) {
  const Result<Global> found = find(Operation::kFindKernel, program, name);
  if (!found) return found.error();
  return Kernel{std::to_underlying(found->address)};
}

Result<Global> IsolatedDevice::find_global(Program program, const char* name) {
  return find(Operation::kFindGlobal, program, name);
}

Result<DeviceAddress> IsolatedDevice::allocate(std::size_t size, MemoryKind kind) {
  if (is_forked.load(std::memory_order_relaxed)) return forked_error();
  const Result<GuardedHeap::Placement> placed = heap_.allocate({.size = size, .kind = kind});
  if (!placed) return placed.error();
  return placed->address;
}

void IsolatedDevice::release(DeviceAddress address, std::size_t /*size*/, MemoryKind /*kind*/) {
  if (!is_forked.load(std::memory_order_relaxed)) heap_.release(address);
}

Status IsolatedDevice::map_at(DeviceAddress address, std::size_t size) {
  if (!arena_->contains(address, size)) return Error{"the addresses are outside its memory"};
  add_change({.pages = {address, size}, .is_open = true});
  return {};
}

Status IsolatedDevice::copy_to_device(Queue /*queue*/, DeviceAddress destination, const void* source,
                                      std::size_t size) {
  if (is_forked.load(std::memory_order_relaxed)) return forked_error();
  if (arena_->contains(destination, size)) {
    constexpr std::size_t kLongCopy = std::size_t{64} << 10;
    if (size >= kLongCopy) send_changes_ahead();
    std::memcpy(arena_->view(destination), source, size);
    return {};
  }
  const std::lock_guard guard(turn_);
  for (std::size_t done = 0; done < size; done += kMessageBytes) {
    const std::span part(static_cast<const std::byte*>(source) + done, std::min(size - done, kMessageBytes));
    if (Status written = ask(Operation::kWrite, std::to_underlying(destination) + done, part); !written) return written;
  }
  return {};
}

Status IsolatedDevice::copy_to_host(Queue /*queue*/, void* destination, DeviceAddress source, std::size_t size) {
  if (arena_->contains(source, size)) {
    std::memcpy(destination, arena_->view(source), size);
    return {};
  }
  if (is_forked.load(std::memory_order_relaxed)) return forked_error();
  const std::lock_guard guard(turn_);
  for (std::size_t done = 0; done < size; done += kMessageBytes) {
    helper_->catch_up();
    const std::size_t part = helper_->channel().subject_size = std::min(size - done, kMessageBytes);
    if (Status read = ask(Operation::kRead, std::to_underlying(source) + done, {}); !read) return read;
    std::memcpy(static_cast<std::byte*>(destination) + done, helper_->channel().bytes.data(), part);
  }
  return {};
}

Status IsolatedDevice::copy_within(Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) {
  if (arena_->contains(destination, size) && arena_->contains(source, size)) {
    std::memmove(arena_->view(destination), arena_->view(source), size);
    return {};
  }
  std::vector<std::byte> buffer(size);
  if (Status read = copy_to_host(queue, buffer.data(), source, size); !read) return read;
  return copy_to_device(queue, destination, buffer.data(), size);
}

Status IsolatedDevice::launch(Queue /*queue*/, const Launch& launch) {
  if (is_forked.load(std::memory_order_relaxed)) return forked_error();
  // What the kernel prints is to follow what the program has printed.
  if (__fpending(stdout) != 0) std::fflush(stdout);
  const std::lock_guard guard(turn_);
  helper_->catch_up();
  helper_->channel().teams = launch.teams;
  helper_->channel().thread_limit = launch.thread_limit;
  return ask(Operation::kLaunch, std::to_underlying(launch.kernel), std::as_bytes(launch.arguments));
}

}  // namespace heddle::device::isolated
