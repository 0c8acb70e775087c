#include "offload/allocations.hpp"

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "base/small_vector.hpp"
#include "base/text.hpp"
#include "core/fork_safety.hpp"
#include "offload/registry.hpp"
#include "os/loaded_code.hpp"
#include "os/report.hpp"
#include "sync/mutex.hpp"
#include "sync/once.hpp"

namespace heddle::offload {
namespace {

using device::MemoryKind;

struct Block {
  DeviceAddress end() const { return address + static_cast<std::ptrdiff_t>(size); }

  DeviceAddress address = DeviceAddress::kNull;
  std::size_t size = 0;
  Target* target = nullptr;
  MemoryKind kind = MemoryKind::kDevice;
  Call allocation{};
  Call release{};
};

Wrapper* wrapper_of(const Target* target) { return target != nullptr ? target->numbered().wrapper : nullptr; }

void give_back(const Block& block) {
  if (block.target == nullptr) return std::free(to_pointer(block.address));
  block.target->device().release(block.address, block.size, block.kind);
}

std::string describe_place(const Target* target) {
  return target != nullptr ? describe(target->numbered()) : "the host";
}

std::string describe(Call call) { return format("%s from %s", call.routine, os::describe_call(call.caller).c_str()); }

std::string describe_history(const Block& block) {
  std::string text =
      format("%s at %p on %s were allocated by %s\n", describe_size(block.size).c_str(), to_pointer(block.address),
             describe_place(block.target).c_str(), describe(block.allocation).c_str());
  return block.release.routine != nullptr ? text + "they were freed by " + describe(block.release) : text;
}

[[noreturn]] void fail(const char* problem, const void* pointer, Call call, const std::string& history,
                       const char* hint) {
  os::fatal("%s: %p was passed to %s%s", problem, pointer, describe(call).c_str(), explain({}, history, hint).c_str());
}

const char* routine_to_free(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::kHost: return "free it with llvm_omp_target_free_host";
    case MemoryKind::kShared: return "free it with llvm_omp_target_free_shared";
    case MemoryKind::kDevice: break;
  }
  return "free it with omp_target_free";
}

/// The live blocks and the latest freed ones. Small freed blocks go back to their device only when they are forgotten:
/// otherwise the next allocation would take the address, and a second free would hit that allocation unnoticed.
class Ledger {
 public:
  using Blocks = SmallVector<Block, 2>;

  void add(const Block& block) { live_.insert_or_assign(block.address, block); }

  /// `due` receives the blocks to give back now.
  void remove(Target* target, void* pointer, MemoryKind kind, Call call, Blocks& due) {
    const auto found = live_.find(device_address(pointer));
    if (found == live_.end()) fail_for_unknown(pointer, call);
    Block block = found->second;
    if (block.target != target) {
      fail("free on the wrong device", pointer, call,
           "the call names " + describe_place(target) + "\n" + describe_history(block),
           "free it on the device that it was allocated on");
    }
    if (block.kind != kind)
      fail("free of the wrong kind", pointer, call, describe_history(block), routine_to_free(block.kind));
    live_.erase(found);

    block.release = call;
    Freed& oldest = freed_[next_freed_++ % freed_.size()];
    if (oldest.is_withheld) due.push_back(oldest.block);
    oldest = {block, block.size <= kLargestWithheld && wrapper_of(target) == nullptr};
    if (!oldest.is_withheld) due.push_back(block);
  }

  /// The live block that holds `address`.
  const Block* find(DeviceAddress address) const {
    auto next = live_.upper_bound(address);
    if (next == live_.begin()) return nullptr;
    const Block& block = (--next)->second;
    return address < block.end() ? &block : nullptr;
  }

  void stop_withholding(Blocks& due) {
    for (Freed& freed : freed_) {
      if (std::exchange(freed.is_withheld, false)) due.push_back(freed.block);
    }
  }

 private:
  static constexpr std::size_t kLargestWithheld = std::size_t{256} << 10;

  struct Freed {
    Block block;
    bool is_withheld = false;
  };

  [[noreturn]] void fail_for_unknown(void* pointer, Call call) const {
    const DeviceAddress address = device_address(pointer);
    if (const Block* block = find(address)) {
      fail("free of a pointer into a block", pointer, call, describe_history(*block),
           "pass the pointer that the allocation returned");
    }
    for (std::size_t age = 1; age <= freed_.size(); ++age) {
      const Block& block = freed_[(next_freed_ - age) % freed_.size()].block;
      if (block.address == address) fail("double free", pointer, call, describe_history(block), "free each block once");
    }
    fail("free of an unknown pointer", pointer, call, "it was never allocated by such a routine, or was freed long ago",
         "mapped data is released by 'target exit data', and host memory by free");
  }

  std::map<DeviceAddress, Block> live_;
  std::array<Freed, 128> freed_{};
  std::size_t next_freed_ = 0;
};

constinit sync::Mutex mutex;
constinit sync::Once started;
constinit Ledger* ledger = nullptr;

/// Calls `use` under the lock, with a list for the blocks that are due to go back.
void with_ledger(const auto& use) {
  started.call([] {
    ledger = new Ledger;
    core::hold_across_fork(mutex);
  });
  Ledger::Blocks due;
  {
    const std::lock_guard guard(mutex);
    use(due);
  }
  for (const Block& block : due) give_back(block);
}

void* take_memory(Target* target, std::size_t size, MemoryKind kind) {
  if (target == nullptr) return std::malloc(size);
  const Result<DeviceAddress> address = target->device().allocate(size, kind);
  return address ? to_pointer(*address) : nullptr;
}

}  // namespace

void* allocate(Target* target, std::size_t size, MemoryKind kind, Call call) {
  if (size == 0) return nullptr;
  void* pointer = take_memory(target, size, kind);
  if (pointer == nullptr) {
    with_ledger([](Ledger::Blocks& due) { ledger->stop_withholding(due); });
    pointer = take_memory(target, size, kind);
  }
  if (pointer == nullptr) return nullptr;
  with_ledger([&](Ledger::Blocks&) { ledger->add({device_address(pointer), size, target, kind, call}); });
  if (Wrapper* wrapper = wrapper_of(target)) wrapper->allocated(device_address(pointer), call);
  return pointer;
}

bool may_release(Target* target, void* pointer, MemoryKind kind, Call call) {
  // Device 0 is the host itself when there are no devices.
  Wrapper* wrapper = wrapper_of(target != nullptr ? target : require_target(0, call.routine));
  return wrapper == nullptr || wrapper->may_free(device_address(pointer), kind, target == nullptr, call);
}

void release(Target* target, void* pointer, MemoryKind kind, Call call) {
  with_ledger([&](Ledger::Blocks& due) { ledger->remove(target, pointer, kind, call, due); });
}

bool is_accessible(Target& target, const void* pointer, std::size_t size) {
  if (target.device().describe().reaches_host_memory) return true;
  const DeviceAddress begin = device_address(pointer);
  bool is_in_block = false;
  with_ledger([&](Ledger::Blocks&) {
    const Block* block = ledger->find(begin);
    is_in_block =
        block != nullptr && block->target == &target && begin + static_cast<std::ptrdiff_t>(size) <= block->end();
  });
  return is_in_block;
}

}  // namespace heddle::offload
