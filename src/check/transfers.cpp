// The checker's copies.

#include "base/text.hpp"
#include "check/checker.hpp"
#include "check/host_accesses.hpp"

namespace heddle::check {
namespace {

std::uintptr_t as_number(DeviceAddress address) { return static_cast<std::uintptr_t>(address); }
std::uintptr_t as_number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

/// A copy that is reported is cut to what lies within both ends, so that the program can go on.
Checker::Transfer Checker::check_transfer(DeviceAddress address, std::size_t size, bool is_write) {
  if (heap_ == nullptr || size == 0) return {nullptr, size};
  const std::lock_guard guard(session_.mutex);
  const check::Access access{"a copy", as_number(address), size, is_write};
  const Block* const block = session_.blocks.find(access.address);
  if (block != nullptr && block->contains(access.address, size) && block->device == number_) {
    const std::uintptr_t end = block->begin + block->host_size;
    if (doing().activity != nullptr && block->host != 0) size = std::min(size, end - std::min(end, access.address));
    if (freshness_) freshness_->before_copy(*block, is_write && size == block->size);
    return {block, size};
  }
  // The rest of a device's memory is what kernels allocate, and the image's.
  const bool is_owned =
      std::ranges::any_of(session_.checkers, [&](Checker* each) { return each->owns(access.address); });
  if (!is_owned && (block == nullptr || block->device != number_)) return {nullptr, size};

  Finding finding = stray_access(access, session_.blocks);
  if (finding.kind != Kind::kUseAfterFree) finding.kind = Kind::kBadTransfer;
  const bool is_here = block != nullptr && block->device == number_;
  if (block != nullptr && !is_here) {
    finding.summary =
        format("a copy names device %d, but %s is on device %d", number_, block->label().c_str(), block->device);
    finding.hint = "pass the number of the device that it was allocated on";
  } else if (is_here) {
    finding.summary =
        "a copy of " + offload::describe_size(size) + " ends " + block->describe_miss(access.address + size);
    finding.hint = "check the copy's length and offsets, which are in bytes";
  }
  session_.reporter.report(completed(session_, finding));
  return {is_here ? block : nullptr, is_here ? block->end() - access.address : 0};
}

Status Checker::copy(const Transfer& transfer, FunctionRef<Status()> perform) {
  if (transfer.size == 0) return {};
  if (is_parents()) return forked_error();
  Doing& now = doing();
  now.copied = transfer.block;
  now.is_copying = true;
  Status status = perform();
  now.is_copying = false;
  if (status || !session_.settings.enabled) return explain(std::move(status));
  const std::lock_guard guard(session_.mutex);
  session_.reporter.report_last(
      completed(session_, {.kind = Kind::kBadTransfer,
                           .summary = "a copy failed: " + status.error().message,
                           .hint = "check which end is on the device, and the devices' numbers"}));
}

void Checker::blame_transfer(Session& session, const device::Fault& fault) {
  if (!doing().is_copying) return;
  const Block* const block = doing().copied;
  session.reporter.report_last(completed(
      session,
      {.kind = Kind::kBadTransfer,
       .summary =
           format("a copy%s %s", block != nullptr ? (" of " + block->label()).c_str() : "", fault.describe().c_str()),
       .variable = block != nullptr ? block->variable() : "",
       .details = block != nullptr ? block->describe_life() : "",
       .hint = fault.is_write
                   ? "the host's object is shorter than the section, or freed, or constant"
                   : "the host's object is shorter than the section, or freed, or its pointer was never set"}));
}

void Checker::note_copy_to_device(const Transfer& transfer, DeviceAddress destination, std::uintptr_t host) {
  if (!freshness_ || transfer.block == nullptr || transfer.size == 0) return;
  refresh_mirror(as_number(destination), transfer.size);
  const std::lock_guard guard(session_.mutex);
  freshness_->copied_to_device(*transfer.block, as_number(destination), transfer.size, host);
}

Status Checker::copy_to_device(device::Queue queue, DeviceAddress destination, const void* source, std::size_t size) {
  const Transfer transfer = check_transfer(destination, size, true);
  Status status = copy(transfer, [&] { return inner().copy_to_device(queue, destination, source, transfer.size); });
  if (status) note_copy_to_device(transfer, destination, doing().activity != nullptr ? 0 : as_number(source));
  return status;
}

Status Checker::copy_to_host(device::Queue queue, void* destination, DeviceAddress source, std::size_t size) {
  const Transfer transfer = check_transfer(source, size, false);
  Status status = copy(transfer, [&] { return inner().copy_to_host(queue, destination, source, transfer.size); });
  if (!status || !freshness_ || transfer.size == 0) return status;
  refresh_mirror(as_number(source), transfer.size);
  const std::lock_guard guard(session_.mutex);
  const Block* const block = transfer.block;
  const bool is_home = block != nullptr && as_number(destination) - block->host == as_number(source) - block->begin;
  note_delivery(as_number(destination), transfer.size, is_home ? this : nullptr);
  if (block != nullptr)
    freshness_->copied_to_host(*block, as_number(source), transfer.size,
                               doing().activity != nullptr ? 0 : as_number(destination));
  return status;
}

Status Checker::copy_within(device::Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) {
  const Transfer transfer = check_transfer(destination, check_transfer(source, size, false).size, true);
  Status status = copy(transfer, [&] { return inner().copy_within(queue, destination, source, transfer.size); });
  if (status) note_copy_to_device(transfer, destination, as_number(source));
  return status;
}

}  // namespace heddle::check
