#include "check/checker.hpp"

#include <bit>
#include <cstring>
#include <filesystem>

#include "config/settings.hpp"
#include "os/module.hpp"

namespace heddle::check {
namespace {

using device::MemoryKind;
using namespace device::isolated;

constexpr unsigned char kCanary = 0xcb;

bool any_holds(std::span<const device::Image> images, std::string_view text) {
  return std::ranges::any_of(images, [&](const device::Image& image) {
    return memmem(image.bytes.data(), image.bytes.size(), text.data(), text.size()) != nullptr;
  });
}

Options options_for(const offload::WrapRequest& request, bool is_exact) {
  Options options{.lib_directory = std::filesystem::path(os::own_directory()).parent_path(),
                  .base = Arena::default_base(request.number),
                  .has_aliases = true,
                  .checks_accesses = is_exact};
  // The calling thread may be bound to one processor.
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (request.settings.machine.mask.contains(processor)) CPU_SET(processor, &options.processors);
  }
  return options;
}

/// The first of them that is not a canary any more.
std::optional<std::size_t> find_damage(const std::byte* bytes, std::size_t size) {
  if (size == 0 || (*bytes == std::byte{kCanary} && std::memcmp(bytes, bytes + 1, size - 1) == 0)) return std::nullopt;
  return std::find_if(bytes, bytes + size, [](std::byte byte) { return byte != std::byte{kCanary}; }) - bytes;
}

}  // namespace

Result<Checker*> Checker::create(Session& session, const offload::WrapRequest& request) {
  if (!session.settings.enabled) return new Checker(session, request.device, request.number);
  const bool is_emulated = request.device.describe().kind == "emu";
  const bool is_isolated = !is_emulated && !request.shares_host_memory;
  const bool is_exact = is_emulated || (is_isolated && any_holds(request.images, kHooksSymbol));
  Checker* checker = nullptr;
  if (is_isolated) {
    Result<std::unique_ptr<IsolatedDevice>> started = IsolatedDevice::start(options_for(request, is_exact));
    if (!started) return started.error();
    IsolatedDevice& device = *started->release();
    checker = new Checker(session, device, request.number);
    checker->isolated_ = &device;
    checker->arena_ = &device.arena();
    checker->heap_ = &device.heap();
    device.on_fault([checker](const device::Fault& fault) {
      const std::lock_guard guard(checker->session_.mutex);
      checker->on_kernel_fault(fault);
      return true;
    });
  } else {
    Result<std::unique_ptr<Arena>> arena = Arena::create(Arena::default_base(request.number), Arena::kDefaultSize);
    if (!arena) return arena.error();
    checker = new Checker(session, request.device, request.number);
    checker->arena_ = arena->release();
    checker->heap_ = new GuardedHeap(*checker->arena_, {});
    request.device.watch(*checker);
  }
  checker->shares_host_memory_ = request.shares_host_memory;
  // Code that uses AVX has this instruction, vzeroupper.
  checker->has_wide_vectors_ = any_holds(request.images, "\xc5\xf8\x77");
  if (is_exact) {
    checker->freshness_ = std::make_unique<Freshness>(
        *checker->arena_, [heap = checker->heap_](std::uintptr_t begin) { heap->release(DeviceAddress{begin}); });
  }
  return checker;
}

Checker::Doing& Checker::doing() {
  static constinit thread_local Doing doing;
  return doing;
}

void Checker::begin(const offload::Activity& activity) {
  if (Doing& now = doing(); now.depth++ == 0) now = {.activity = &activity, .depth = 1};
}

void Checker::end(const offload::Activity& /*activity*/) {
  Doing& now = doing();
  if (--now.depth != 0) return;
  now = {};
  if (!freshness_ || session_.is_forked) return;
  const std::lock_guard guard(session_.mutex);
  freshness_->complete();
}

Event Checker::current_event(Session& session, const char* routine, bool wants_stack) {
  Doing& now = doing();
  if (now.activity == nullptr) return {nullptr, routine, wants_stack ? session.history.keep(current_stack()) : nullptr};
  if (wants_stack && now.stack == nullptr) now.stack = session.history.keep(current_stack());
  return {session.history.keep(now.activity->site.text), routine, wants_stack ? now.stack : nullptr};
}

Event Checker::memory_event(const char* routine) {
  return current_event(session_, routine, session_.settings.enabled || session_.settings.allocation_traces);
}

Finding Checker::completed(Session& session, Finding finding) {
  if (finding.stack.empty()) finding.stack = current_event(session, nullptr, true).frames();
  finding.details += session.history.describe_launches();
  return finding;
}

Result<DeviceAddress> Checker::place(const GuardedHeap::Request& request) {
  if (is_parents()) return forked_error();
  Block block{.size = request.size, .device = number_, .kind = request.kind};
  if (heap_ == nullptr) {
    const Result<DeviceAddress> address = inner().allocate(request.size, request.kind);
    if (!address) return address;
    block.begin = static_cast<std::uintptr_t>(*address);
  } else {
    const Result<GuardedHeap::Placement> placed = heap_->allocate(request);
    if (!placed) return placed.error();
    block.begin = static_cast<std::uintptr_t>(placed->address);
    block.spare_before = static_cast<std::uint32_t>(placed->spare_before);
    block.spare_after = static_cast<std::uint32_t>(placed->spare_after);
    // Instrumented code needs no canaries, but an earlier block may have left its states there.
    void* const guarded =
        freshness_ ? static_cast<void*>(freshness_->notes().states(block.begin)) : arena_->view(placed->address);
    std::memset(static_cast<char*>(guarded) - block.spare_before, freshness_ ? 0 : kCanary, block.spare_before);
    std::memset(static_cast<char*>(guarded) + block.size, freshness_ ? 0 : kCanary, block.spare_after);
  }
  const std::lock_guard guard(session_.mutex);
  if (doing().activity != nullptr) block.allocation = memory_event();
  session_.blocks.add(block);
  return DeviceAddress{block.begin};
}

Result<DeviceAddress> Checker::allocate(std::size_t size, MemoryKind kind) {
  size = std::max<std::size_t>(size, 1);
  // What the program allocates itself need only be aligned as malloc's blocks are, and can then end nearer to its gap.
  const bool is_programs = doing().activity == nullptr;
  const Result<DeviceAddress> address =
      place({.size = size,
             .alignment = is_programs && !has_wide_vectors_ ? alignof(std::max_align_t) : kCacheLine,
             .kind = kind});
  if (address && freshness_)
    freshness_->add(static_cast<std::uintptr_t>(*address), size,
                    is_programs && kind == MemoryKind::kDevice && !shares_host_memory_);
  return address;
}

/// A copy keeps as much of its original's alignment as a type of its size, or a vector instruction, can require.
std::optional<Result<DeviceAddress>> Checker::allocate_exactly(const offload::Mapping& mapping, std::size_t alignment) {
  if (heap_ == nullptr) return std::nullopt;
  const std::size_t size = mapping.range.size();
  const std::size_t of_vectors = has_wide_vectors_ ? kCacheLine : alignof(std::max_align_t);
  alignment = std::min(alignment, std::max(of_vectors, std::size_t{1} << std::countr_zero(size)));
  Result<DeviceAddress> address =
      place({size, alignment, static_cast<std::uintptr_t>(mapping.range.begin) % alignment});
  const std::lock_guard guard(session_.mutex);
  if (address && freshness_) freshness_->add_blank(static_cast<std::uintptr_t>(*address), size);
  return address;
}

void Checker::allocated(DeviceAddress address, offload::Call call) {
  const std::lock_guard guard(session_.mutex);
  Block& block = *session_.blocks.find(static_cast<std::uintptr_t>(address));
  block.origin = Block::Origin::kRoutine;
  block.allocation = memory_event(call.routine);
}

void Checker::mapped(const offload::Mapping& mapping, const offload::MapItem* cause) {
  const bool is_variable = mapping.owner == offload::Mapping::Owner::kImage;
  // One byte stands for a function, or is too small a variable to matter.
  if (cause == nullptr && (!is_variable || mapping.range.size() == 1)) return;
  std::unique_lock guard(session_.mutex);
  const auto begin = static_cast<std::uintptr_t>(mapping.device);
  Block* const padded = is_variable ? nullptr : session_.blocks.find(begin);
  Block& block = padded != nullptr ? *padded : session_.blocks.add({begin, mapping.range.size(), number_});
  block.origin = is_variable ? Block::Origin::kImage : Block::Origin::kMapping;
  block.name = session_.history.keep(mapping.name.text);
  if (cause != nullptr) block.clause = cause->flags;
  if (heap_ == nullptr) return;
  block.host = static_cast<std::uintptr_t>(mapping.range.begin);
  block.host_base = static_cast<std::uintptr_t>(mapping.base);
  block.host_size = block.size;
  if (cause != nullptr && cause->has(offload::MapFlags::kTo | offload::MapFlags::kFrom)) check_host_object(block);
  if (!freshness_) return;
  if (!is_variable) return freshness_->pair(block, block.begin);
  guard.unlock();
  if (isolated_ != nullptr) mirror(block);
}

void Checker::check_host_object(Block& block) {
  const std::optional<HostObjects::Extent> object = session_.host_objects.overrun_by(block);
  if (!object) return;
  Finding finding = outside_host_object(block, *object);
  finding.stack = block.allocation.frames();
  finding.details.clear();
  if (block.host < object->begin || object->end <= block.host) session_.reporter.report_last(finding);
  session_.reporter.report(finding);
  block.host_size = object->end - block.host;
}

void Checker::mirror(const Block& variable) {
  const Result<GuardedHeap::Placement> placed = heap_->allocate({.size = variable.size});
  if (!placed || !inner().copy_to_host({}, arena_->view(placed->address), DeviceAddress{variable.begin}, variable.size))
    return;
  const std::lock_guard guard(session_.mutex);
  const auto noted = static_cast<std::uintptr_t>(placed->address);
  freshness_->add(noted, variable.size, false);
  if (freshness_->notes().add_mirror(variable.begin, variable.size, noted) == nullptr) return;
  freshness_->pair(variable, noted);
  freshness_->compare_with_host(variable);
}

void Checker::refresh_mirror(std::uintptr_t address, std::size_t size) {
  const Notes& notes = freshness_->notes();
  if (const Notes::Mirror* mirror = notes.mirror_of(address, size))
    static_cast<void>(inner().copy_to_host({}, notes.bytes(mirror->block + (address - mirror->variable)),
                                           DeviceAddress{address}, size));
}

void Checker::unmapped(const offload::Mapping& mapping) {
  const std::lock_guard guard(session_.mutex);
  const Block* const block = session_.blocks.find(static_cast<std::uintptr_t>(mapping.device));
  if (block == nullptr || block->origin != Block::Origin::kImage || session_.is_forked) return;
  if (freshness_) {
    freshness_->remove(*block);
    if (Notes::Mirror* mirror = freshness_->notes().mirror_of(block->begin, block->size)) mirror->size = 0;
  }
  session_.blocks.retire(*block);
}

bool Checker::overreached(const offload::MapItem& item, bool is_fatal) {
  if (!session_.settings.enabled) return false;
  const std::lock_guard guard(session_.mutex);
  const Block* const block = session_.blocks.find(static_cast<std::uintptr_t>(item.mapping->device));
  const Finding finding = completed(session_, outside_mapping(item, block));
  if (is_fatal) session_.reporter.report_last(finding);
  session_.reporter.report(finding);
  return true;
}

bool Checker::may_free(DeviceAddress address, MemoryKind kind, bool on_host, offload::Call call) {
  const std::lock_guard guard(session_.mutex);
  const auto begin = static_cast<std::uintptr_t>(address);
  const std::optional<int> device = on_host ? std::nullopt : std::optional(number_);
  if (const std::optional<Finding> finding = bad_free(begin, kind, device, call.routine, session_.blocks)) {
    if (!session_.settings.enabled) session_.reporter.report_last(completed(session_, *finding));
    session_.reporter.report(completed(session_, *finding));
    return false;
  }
  // Under the lock, so that of two racing frees the second is a double free.
  if (Block* block = session_.blocks.find(begin)) {
    block->is_freed = true;
    block->release = memory_event(call.routine);
  }
  return true;
}

void Checker::release(DeviceAddress address, std::size_t size, MemoryKind kind) {
  std::unique_lock guard(session_.mutex);
  if (is_parents()) return;
  Block& block = *session_.blocks.find(static_cast<std::uintptr_t>(address));
  if (heap_ != nullptr) check_canaries(block);
  if (!block.is_freed) block.release = memory_event();
  if (block.is_open_to_host) arena_->set_open(Pages::around(address, size), false);
  if (freshness_) {
    heap_->close(address);
    freshness_->remove(block);
  }
  session_.blocks.retire(block);
  guard.unlock();
  if (heap_ == nullptr) inner().release(address, size, kind);
  if (heap_ != nullptr && !freshness_) heap_->release(address);
}

void Checker::check_canaries(const Block& block) {
  // Instrumented code has reported such a write itself.
  if (freshness_ || !owns(block.begin)) return;
  for (const auto& [begin, size] :
       {std::pair{block.begin - block.spare_before, block.spare_before}, {block.end(), block.spare_after}}) {
    std::byte* const spare = arena_->view(DeviceAddress{begin});
    const std::optional<std::size_t> damage = find_damage(spare, size);
    if (!damage) continue;
    std::memset(spare, kCanary, size);
    Finding finding = damaged_canary(block, begin + *damage);
    if (doing().activity == nullptr || doing().activity->kernel == nullptr)
      finding.stack = session_.history.last_launch().frames();
    session_.reporter.report(completed(session_, finding));
  }
}

}  // namespace heddle::check
