// The module that the runtime loads to record: a wrapper round each device.

#include <pthread.h>

#include <set>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "config/settings.hpp"
#include "offload/wrapper.hpp"
#include "os/clock.hpp"
#include "record/device_memory.hpp"
#include "record/elf_file.hpp"
#include "record/inventory.hpp"
#include "record/session.hpp"
#include "record/tracked_memory.hpp"
#include "record/wording.hpp"

namespace heddle::record {
namespace {

using device::DeviceAddress;
using device::MemoryKind;
using device::Program;
using device::Queue;
using offload::MapFlags;
using Turn = Session::Turn;

constinit Session* session = nullptr;
/// The target region that this thread is in.
thread_local const offload::Activity* current_region = nullptr;

std::uint64_t number(DeviceAddress address) { return static_cast<std::uint64_t>(address); }

/// Copies and kernels have happened when their call returns, whatever the queue, so that they stay within their turn.
class Recorder final : public offload::Wrapper {
 public:
  explicit Recorder(const offload::WrapRequest& request)
      : Wrapper(request.device),
        number_(request.number),
        memory_(request.device, request.number, request.settings.record.asks_for_written_pages),
        inventory_(request.number, session->labels()) {}

  Result<Program> load(const device::Image& image, int device_number) override {
    Result<Program> program = inner().load(image, device_number);
    if (!program) return program;
    // A cpu image shows all its variables, even those that the host does not know.
    const ElfFile file(has_host_memory(inner()) ? image.bytes : ByteView());
    const Range extent = file.extent_on(inner(), *program);
    const auto guard = session->lock();
    inventory_.add_image(*program, image, extent);
    if (!extent.empty()) open_images_.insert(*program);
    for (const auto& [name, symbol] : file.symbols()) {
      if (!symbol.is_variable || extent.empty()) continue;
      add_global(*program, name, Range::of(extent.begin + symbol.range.begin, symbol.range.size()));
    }
    return program;
  }

  void unload(Program program) override {
    {
      const auto guard = session->lock();
      for (const Range range : inventory_.remove_image(program)) memory_.stop_watching(range);
      std::erase_if(kernels_, [&](const auto& entry) { return entry.second.program == program; });
      open_images_.erase(program);
      session->labels().forget_addresses();
    }
    inner().unload(program);
  }

  Result<device::Kernel> find_kernel(Program program, const char* name) override {
    Result<device::Kernel> kernel = inner().find_kernel(program, name);
    const auto guard = session->lock();
    if (kernel) kernels_.try_emplace(*kernel, KnownKernel{program, name});
    return kernel;
  }

  Result<device::Global> find_global(Program program, const char* name) override {
    Result<device::Global> global = inner().find_global(program, name);
    if (!global) return global;
    const Range range = Range::of(number(global->address), global->size);
    const auto guard = session->lock();
    if (!open_images_.contains(program)) add_global(program, name, range);
    inventory_.describe(range.begin, range.begin, session->labels().of({name}, {}));
    return global;
  }

  Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) override { return allocate_block(size, 0, kind); }

  /// The usual padding follows the host's address, which changes from run to run.
  std::optional<Result<DeviceAddress>> allocate_exactly(const offload::Mapping& mapping, std::size_t) override {
    const auto from_base = static_cast<std::uint64_t>(mapping.range.begin - mapping.base);
    // A section's base lies outside it. Halfway between the starts of blocks, a replay cannot take it for one of them.
    const std::uint64_t offset = from_base == 0 ? 0 : (from_base + kBlockAlignment / 2) % kBlockAlignment;
    const auto guard = session->lock();
    Result<DeviceAddress> block = allocate_block(mapping.range.size(), offset, MemoryKind::kDevice);
    Label& label = session->labels().of(mapping.name, mapping.site);
    if (block) inventory_.describe(number(*block), number(*block) - from_base, label);
    return block;
  }

  void release(DeviceAddress address, std::size_t size, MemoryKind kind) override {
    const auto guard = session->lock();
    inventory_.remove(number(address));
    memory_.release(number(address), size, kind);
  }

  Status copy_to_device(Queue /*queue*/, DeviceAddress destination, const void* source, std::size_t size) override {
    return run_unrecorded([&](Queue own) { return inner().copy_to_device(own, destination, source, size); });
  }
  Status copy_to_host(Queue /*queue*/, void* destination, DeviceAddress source, std::size_t size) override {
    return run_unrecorded([&](Queue own) { return inner().copy_to_host(own, destination, source, size); });
  }
  Status copy_within(Queue /*queue*/, DeviceAddress destination, DeviceAddress source, std::size_t size) override {
    return run_unrecorded([&](Queue own) { return inner().copy_within(own, destination, source, size); });
  }

  void begin(const offload::Activity& activity) override {
    if (activity.kind == offload::Activity::Kind::kRegion) current_region = &activity;
  }

  Status launch(Queue /*queue*/, const device::Launch& launch) override {
    const offload::Activity& region = *current_region;
    const auto run = [&](Queue own) { return inner().launch(own, launch); };
    if (count_if_unwanted(launch.kernel, region.site)) return run_unrecorded(run);

    const Turn turn(*session, Turn::Kind::kExclusive);
    if (!store_if_selected(launch, region, turn)) return run_now(inner(), run);
    const std::uint64_t start = os::now_ns();
    Status status = run_now(inner(), run);
    const std::uint64_t nanoseconds = os::now_ns() - start;
    session->write([&](Writer& writer) {
      if (!status) return writer.store_failure(nanoseconds, status.error().message);
      writer.store_result(nanoseconds, [&](Mirror& mirror) { memory_.show_output(mirror); });
    });
    return status;
  }

 private:
  struct KnownKernel {
    Program program;
    std::string symbol;
    std::optional<bool> is_selected;
    Id id = 0;
  };

  void add_global(Program program, const std::string& symbol, Range range) {
    inventory_.add_global(program, symbol, range);
    memory_.watch(range);
  }

  /// A forked child's file starts empty.
  void follow_fork() {
    if (std::exchange(generation_, session->generation()) == session->generation()) return;
    memory_.start_afresh();
    inventory_.forget_file();
    for (auto& [handle, kernel] : kernels_) kernel.id = 0;
  }

  Result<DeviceAddress> allocate_block(std::uint64_t size, std::uint64_t offset, MemoryKind kind) {
    const auto guard = session->lock();
    follow_fork();
    const Result<std::uint64_t> address = memory_.allocate(size, offset, kind);
    if (!address) return address.error();
    inventory_.add_block(Range::of(*address, size),
                         memory_.is_steady(kind) ? RegionKind::kBlock : RegionKind::kLooseBlock);
    return DeviceAddress{*address};
  }

  Status run_unrecorded(FunctionRef<Status(Queue)> operation) {
    const Turn turn(*session, Turn::Kind::kShared);
    return run_now(inner(), operation);
  }

  /// So that launches which are left out can still run at the same time. A recorded one is counted in its turn, which
  /// makes the numbers the order in which they ran.
  bool count_if_unwanted(device::Kernel handle, offload::Site site) {
    const auto guard = session->lock();
    KnownKernel& kernel = kernels_.at(handle);
    const Selection& selection = session->selection();
    if (!kernel.is_selected) {
      kernel.is_selected =
          selection.has_kernel({kernel.symbol, describe_kernel(kernel.symbol), session->labels().of({}, site).site});
    }
    if (session->is_recording() && *kernel.is_selected && selection.has_number(session->launch_count() + 1))
      return false;
    session->count_launch();
    return true;
  }

  bool store_if_selected(const device::Launch& launch, const offload::Activity& region, const Turn& turn) {
    const auto guard = session->lock();
    const std::uint64_t launch_number = session->count_launch();
    if (turn.is_nested() || !session->selection().has_number(launch_number)) return false;
    session->write([&](Writer& writer) {
      follow_fork();
      writer.begin_launch(launch_number);
      KnownKernel& kernel = kernels_.at(launch.kernel);
      name_pointed_blocks(region);
      inventory_.store(writer, kernel.symbol);
      if (kernel.id == 0) {
        kernel.id = writer.add_kernel({.image = inventory_.image_id(kernel.program),
                                       .name = kernel.symbol,
                                       .site = session->labels().of({}, region.site).site,
                                       .device_kind = std::string(describe().kind)});
      }
      writer.store_input({.device = static_cast<std::uint64_t>(number_),
                          .kernel = kernel.id,
                          .teams = launch.teams,
                          .threads = launch.thread_limit,
                          .trip_count = launch.trip_count,
                          .shared_bytes = launch.dynamic_shared_bytes},
                         describe_arguments(region, kernel.symbol, writer),
                         [&](Mirror& mirror) { memory_.show_input(mirror); });
    });
    return true;
  }

  /// Memory from omp_target_alloc has no name but that of the pointer which brings it to a kernel.
  void name_pointed_blocks(const offload::Activity& region) {
    for (const offload::MapItem& item : region.items) {
      if (!item.has(MapFlags::kArgument) || item.mapping != nullptr || item.has(MapFlags::kPrivate)) continue;
      const std::uint64_t address = number(item.device_base);
      if (!inventory_.is_nameless(address)) continue;
      inventory_.describe(address, address, session->labels().of_target(item.name, region.site));
    }
  }

  std::vector<Argument> describe_arguments(const offload::Activity& region, const std::string& kernel, Writer& writer) {
    std::vector<Argument> arguments;
    for (const offload::MapItem& item : region.items) {
      if (!item.has(MapFlags::kArgument)) continue;
      Label& label = session->labels().of(item.name, region.site);
      Argument& argument =
          arguments.emplace_back(Argument{.value = number(item.device_base), .name = label.mention.expression});
      argument.region = inventory_.id_at(item.mapping != nullptr ? number(item.mapping->device) : argument.value);
      if (item.has(MapFlags::kByValue)) argument.type = session->labels().typing(label, kernel, writer).type;
    }
    return arguments;
  }

  const int number_;
  // These are under the session's lock.
  std::uint64_t generation_ = session->generation();
  TrackedMemory memory_;
  Inventory inventory_;
  std::map<device::Kernel, KnownKernel> kernels_;
  std::set<Program> open_images_;  ///< Those whose variables were all found when they were loaded.
};

/// This runs after the program's own handlers and destructors, which may still launch kernels.
[[gnu::destructor]] void close_session() {
  if (session != nullptr) session->close();
}

}  // namespace

HEDDLE_EXPORT void heddle_wrap_device(const offload::WrapRequest& request, Result<offload::Wrapper*>* wrapper) {
  if (request.shares_host_memory) {
    *wrapper = Error{
        "cannot record this program: it requires unified_shared_memory, so its kernels may use any of the "
        "host's memory, and a recording holds only the device's"};
    return;
  }
  try {
    if (request.number >= kMostDevices) throw Problem(format("cannot record more than %d devices", kMostDevices));
    if (session == nullptr) {
      session = new Session(request.settings.record);
      pthread_atfork(nullptr, nullptr, [] { session->note_fork(); });
    }
    *wrapper = new Recorder(request);
  } catch (const std::exception& error) {
    *wrapper = Error{error.what()};
  }
}

}  // namespace heddle::record
