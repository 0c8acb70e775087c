// The checker's launches, and what goes wrong in them.

#include "base/text.hpp"
#include "check/checker.hpp"

namespace heddle::check {
namespace {

using device::Fault;
using device::isolated::Pages;

/// A kernel that runs on past a block's end is stopped before it can reach the next.
constexpr std::size_t kMostOpenedPages = 128;

Use use_of(bool is_write, bool is_copy) { return is_write ? Use::kWrite : is_copy ? Use::kCopy : Use::kRead; }

/// The first "at FILE:LINE" in a device's own report.
std::vector<debug::Frame> first_place_in(const std::string& message) {
  for (const std::string_view line : split(message, '\n')) {
    const std::size_t colon = line.substr(0, line.find(" in ")).rfind(':');
    if (!line.starts_with("at ") || colon == std::string_view::npos) continue;
    return {{.file = std::string(line.substr(3, colon - 3)),
             .line = static_cast<int>(std::strtol(&line[colon + 1], nullptr, 10))}};
  }
  return {};
}

}  // namespace

std::vector<debug::Frame> Checker::kernel_frames(std::span<const std::uintptr_t> stack) const {
  if (isolated_ == nullptr) return host_frames(stack);
  std::vector<debug::Place> places;
  for (const std::uintptr_t address : stack) places.push_back(isolated_->locate(address));
  return debug::own_frames(places);
}

Status Checker::launch(device::Queue queue, const device::Launch& launch) {
  const offload::Activity* const activity = doing().activity;
  std::unique_lock guard(session_.mutex);
  if (is_parents()) return forked_error();
  session_.history.add_launch(activity != nullptr ? activity->kernel : nullptr,
                              current_event(session_, nullptr, session_.settings.launch_traces != 0));
  if (freshness_) freshness_->before_launch();
  launching_.push_back(activity);
  guard.unlock();

  Status status = explain(inner().launch(queue, launch));
  for (Notes::Mirror& mirror : freshness_ ? freshness_->notes().mirrors() : std::span<Notes::Mirror>()) {
    if (mirror.was_written.load() && mirror.was_written.exchange(false)) refresh_mirror(mirror.variable, mirror.size);
  }

  guard.lock();
  launching_.erase(std::ranges::find(launching_, activity));
  for (const offload::MapItem& item : activity != nullptr ? activity->items : std::span<const offload::MapItem>()) {
    if (const Block* block = session_.blocks.find(item)) check_canaries(*block);
  }
  if (launching_.empty()) {
    for (const DeviceAddress page : opened_) heap_->set_stray_page(page, false);
    opened_.clear();
    strayed_.clear();
    has_asked_ = false;
  }
  return status;
}

Status Checker::finish(device::Queue queue) { return explain(inner().finish(queue)); }

/// A device that reports its kernels' faults itself does so in words.
Status Checker::explain(Status status) {
  if (status) return status;
  const std::lock_guard guard(session_.mutex);
  const std::string& message = status.error().message;
  if (!session_.settings.enabled || session_.is_forked) return Error{message + session_.history.describe_launches()};
  const std::string headline = message.substr(0, message.find('\n'));
  // What stands in quotes is the program's own, such as the condition of an assertion.
  const std::string words = headline.substr(0, headline.find(" '"));
  const Kind kind = words.contains(" stack")    ? Kind::kStackOverflow
                    : words.contains("illegal") ? Kind::kInvalidAddress
                                                : Kind::kTrap;
  session_.reporter.report_last(completed(session_, {.kind = kind,
                                                     .summary = headline,
                                                     .stack = first_place_in(message),
                                                     .details = message.substr(headline.size())}));
}

/// For an address that is not in this device's arena.
Finding Checker::judge_foreign(const check::Access& access) {
  for (const Checker* other : session_.checkers) {
    if (!other->owns(access.address)) continue;
    Finding finding = stray_access(access, session_.blocks);
    finding.kind = Kind::kInvalidAddress;
    finding.summary =
        format("%s on device %d, at an address of device %d", access.describe().c_str(), number_, other->number_);
    finding.hint = "each device has memory of its own: check the device clause";
    return finding;
  }
  const std::optional<std::string> place = describe_host_address(access.address);
  if (!place || shares_host_memory_ || heap_ == nullptr) {
    // Outside a check there are no gaps, and only a block that is near can be the one that was meant.
    constexpr std::size_t kNear = std::size_t{1} << 30;
    const Block* const block = heap_ == nullptr ? session_.blocks.nearest(access.address) : nullptr;
    if (block != nullptr && block->distance_to(access.address) < kNear) return stray_access(access, session_.blocks);
    return plain_fault({.kind = Fault::Kind::kBadAddress, .is_write = access.is_write, .address = access.address});
  }
  const offload::Activity* activity = doing().activity;
  if (activity == nullptr && !launching_.empty()) activity = launching_.front();
  const auto bytes_of = [&](const Block& block) {
    return owns(block.begin) ? std::span(arena_->view(DeviceAddress{block.begin}), block.size) : std::span<std::byte>();
  };
  const std::optional<Holder> holder =
      find_holder(access.address, activity != nullptr ? activity->items : std::span<const offload::MapItem>(),
                  session_.blocks, bytes_of);
  return host_pointer_on_device(access, *place, holder, session_.blocks);
}

std::optional<Finding> Checker::judge(const check::Access& access, Use use) {
  const Block* const block = session_.blocks.find(access.address);
  const Notes::Mirror* const mirror = freshness_ ? freshness_->notes().mirror_of(access.address, access.size) : nullptr;
  if (!owns(access.address) && mirror == nullptr) return judge_foreign(access);
  if (block == nullptr || !block->contains(access.address, access.size)) return stray_access(access, session_.blocks);
  if (!freshness_ || use == Use::kWrite) return std::nullopt;

  const std::size_t offset = access.address - block->begin;
  const auto verdict = freshness_->judge_device_read(noted(access), access.size, use);
  if (!verdict) return std::nullopt;
  const std::uintptr_t writer = verdict->writer - 1;
  return wrong_read(access, *block, offset + verdict->offset, verdict->kind,
                    verdict->writer != 0 ? host_frames({&writer, 1}) : std::vector<debug::Frame>(), false);
}

/// Lets a kernel that has strayed within the arena go on: what it touches there is nobody's.
bool Checker::open_for_this_launch(const check::Access& access) {
  if (!owns(access.address)) return false;
  const Pages pages = Pages::around(DeviceAddress{access.address}, std::max<std::size_t>(access.size, 1));
  for (std::size_t offset = 0; offset < pages.size; offset += Pages::size_of_one()) {
    const DeviceAddress page = pages.begin + static_cast<std::ptrdiff_t>(offset);
    if (opened_.size() == kMostOpenedPages) return false;
    if (opened_.insert(page).second) heap_->set_stray_page(page, true);
  }
  return true;
}

std::uintptr_t Checker::noted(const check::Access& access) const {
  const Notes::Mirror* const mirror = freshness_->notes().mirror_of(access.address, access.size);
  return mirror != nullptr ? mirror->block + (access.address - mirror->variable) : access.address;
}

/// For the block that it was in, or else for as far as a kernel may stray.
void Checker::mute(std::uintptr_t instruction, const check::Access& access) {
  const Block* const block = session_.blocks.find(access.address);
  const bool is_inside = block != nullptr && block->contains(access.address, access.size);
  const std::size_t reach = kMostOpenedPages * Pages::size_of_one();
  freshness_->notes().mute(instruction, noted(access) - (is_inside ? access.address - block->begin : reach),
                           is_inside ? block->size : 2 * reach);
}

void Checker::on_kernel_fault(const Fault& fault) {
  const check::Access access{"a kernel", fault.address, fault.size, fault.is_write};
  const bool is_question = fault.kind == Fault::Kind::kSuspectAccess;
  const bool is_access = is_question || fault.kind == Fault::Kind::kBadAddress;
  const bool goes_on = is_question || (is_access && open_for_this_launch(access));
  // An instrumented access has been reported before it faults, unless the states there are another block's. Each
  // instruction is reported once in a launch.
  const auto was_asked = [&] {
    return freshness_ && has_asked_ && (*freshness_->notes().states(fault.address) & kInside) == 0;
  };
  if (goes_on && !is_question && (was_asked() || !strayed_.insert(fault.frames[0]).second)) return;
  if (is_question && freshness_->notes().is_muted(fault.frames[0] + 1, noted(access))) return;

  std::optional<Finding> finding =
      is_access ? judge(access, use_of(fault.is_write, fault.is_copy)) : plain_fault(fault);
  // Another thread has put a block there since.
  if (!finding && goes_on) return;
  if (!finding) finding = plain_fault(fault);
  const bool is_isolated_call = fault.kind == Fault::Kind::kBadCall && isolated_ != nullptr;
  if (const auto place = is_isolated_call ? describe_host_address(fault.address) : std::nullopt) {
    finding->kind = Kind::kHostPointerOnDevice;
    finding->summary = "a kernel called an address that is " + *place;
    finding->hint = "a function pointer, or an object with virtual functions, must be made on the device";
  }
  finding->stack = kernel_frames(fault.stack());
  // The kernel's stack goes on with that of its launch.
  if (isolated_ != nullptr) {
    const std::vector<debug::Frame> launch = current_event(session_, nullptr, true).frames();
    finding->stack.insert(finding->stack.end(), launch.begin(), launch.end());
  }
  if (!goes_on && session_.settings.enabled) session_.reporter.report_last(completed(session_, *finding));
  session_.reporter.report(completed(session_, *finding));
  if (!is_question) return;
  mute(fault.frames[0] + 1, access);
  if (finding->kind == Kind::kOutOfBounds || finding->kind == Kind::kUseAfterFree) has_asked_ = true;
}

void Checker::on_host_fault(const Fault& fault) {
  const check::Access access{doing().is_copying ? "a copy's host end" : "the host", fault.address, 0, fault.is_write};
  const Block* const nearest = session_.blocks.nearest(fault.address);
  Block* const block = session_.blocks.find(fault.address);
  const bool is_for_host = isolated_ == nullptr || nearest == nullptr || nearest->kind != device::MemoryKind::kDevice;
  Finding finding = is_for_host ? stray_access(access, session_.blocks) : device_pointer_on_host(access, *nearest);
  finding.stack = host_frames(fault.stack());
  if (block == nullptr || !arena_->set_open(Pages::around(DeviceAddress{block->begin}, block->size), true))
    session_.reporter.report_last(completed(session_, finding));
  block->is_open_to_host = true;
  session_.reporter.report(completed(session_, finding));
}

bool Checker::allows(const AccessWatcher::Access& access) {
  const Notes& notes = freshness_->notes();
  if (!notes.covers(access.address)) return shares_host_memory_ || access.size == 0;
  // A stray access must be reported each time, which is what opens its page.
  return notes.admit(access.address, access.size, use_of(access.is_write, access.is_copy), access.instruction) &&
         (access.size == 0 ||
          (*notes.states(access.address + access.size - 1) & *notes.states(access.address) & kInside) != 0);
}

void Checker::report(const AccessWatcher::Access& watched, std::string_view problem, const Origin& origin) {
  const std::lock_guard guard(session_.mutex);
  const check::Access access{"a kernel", watched.address, watched.size, watched.is_write};
  const bool is_foreign = problem.empty() && !owns(access.address);
  const Block* const block = session_.blocks.find(access.address);
  const bool is_stray =
      problem.empty() && !is_foreign && (block == nullptr || !block->contains(access.address, access.size));
  const bool goes_on = is_stray ? open_for_this_launch(access) : !is_foreign;
  if (goes_on && freshness_->notes().is_muted(watched.instruction, access.address)) return;

  std::optional<Finding> finding = problem.empty()
                                       ? judge(access, use_of(watched.is_write, watched.is_copy))
                                       : Finding{Kind::kOutOfBounds, access.describe() + " " + std::string(problem)};
  if (!finding) return;
  finding->stack = kernel_frames(origin.stack);
  finding->details = format("%sin team %u, thread %u", kNewLine, origin.team, origin.thread) + finding->details;
  // A write outside the device's own variables could damage the emulator.
  if (!goes_on || (!problem.empty() && access.is_write)) session_.reporter.report_last(completed(session_, *finding));
  session_.reporter.report(completed(session_, *finding));
  mute(watched.instruction, access);
}

}  // namespace heddle::check
