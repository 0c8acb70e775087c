#include <algorithm>
#include <fstream>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "device/emu/faults.hpp"
#include "device/emu/grid.hpp"
#include "device/emu/watched.hpp"
#include "device/gpu/compile.hpp"
#include "device/gpu/gpu_device.hpp"
#include "device/host_memory_device.hpp"
#include "device/image_format.hpp"
#include "os/loaded_code.hpp"

namespace heddle::device::emu {
namespace {

/// The most that any NVIDIA GPU gives a team, in round figures.
constexpr std::size_t kMaxDynamicSharedBytes = std::size_t{256} << 10;

/// Enough teams to even out the load, where each further one costs a reduction.
constexpr std::uint32_t kResidentThreadsForEachProcessor = 512;
constexpr std::uint32_t kNarrowTeamsForEachProcessor = 16;

/// Kernels are compiled for this very processor, and the nodes of a cluster may share one cache.
std::string host_features() {
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  return line;
}

template <typename Record>
const Record* find_named(const Record* records, std::size_t count, std::string_view name) {
  const Record* const found =
      std::find_if(records, records + count, [&](const Record& each) { return each.name == name; });
  return found != records + count ? found : nullptr;
}

struct LoadedProgram {
  struct Kernel {
    const LoadedProgram* program;
    const KernelRecord* record;
  };

  std::string object;  ///< For the lines in reports.
  const ProgramRecord* record;
  std::vector<Kernel> kernels;  ///< In the record's order.
  std::unique_ptr<WatchedProgram> watched;
};

LoadedProgram& loaded(Program program) { return *reinterpret_cast<LoadedProgram*>(program); }

/// Every operation has happened when its call returns.
class EmuDevice final : public HostMemoryDevice<gpu::GpuDevice> {
 public:
  explicit EmuDevice(const config::Settings& host) : HostMemoryDevice(host, 1), host_(host) {}

  Description describe() const override {
    return {.kind = "emu",
            .name = "an NVIDIA GPU, emulated on the host's processors",
            .memory_bytes = physical_memory_bytes(),
            .processors = host_.usable_processors,
            .reaches_host_memory = true};
  }

  Status accepts(const Image& image) const override {
    if (format_of(image.bytes) == ImageFormat::kBitcode &&
        (image.triple.empty() || image.triple.starts_with("nvptx64"))) {
      return {};
    }
    return Error{"it runs only NVPTX bitcode, which --offload=gpu builds"};
  }

  Result<Global> find_global(Program program, const char* name) override {
    const ProgramRecord& record = *loaded(program).record;
    const GlobalRecord* const global = find_named(record.globals, record.global_count, name);
    if (global == nullptr) return Error{format("the image has no variable '%s'", name)};
    return Global{address_of(global->address), global->size};
  }

  void watch(AccessWatcher& watcher) override { watcher_ = &watcher; }

  Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) override {
    Result<DeviceAddress> block = HostMemoryDevice::allocate(size, kind);
    if (block && watcher_ != nullptr) own_blocks_.add(pointer_to(*block), size);
    return block;
  }

  void release(DeviceAddress address, std::size_t size, MemoryKind kind) override {
    if (watcher_ != nullptr) own_blocks_.remove(pointer_to(address));
    HostMemoryDevice::release(address, size, kind);
  }

 private:
  Result<Program> load_code(const Image& image) override {
    catch_kernel_faults();
    const std::array<std::string, 2> arguments{watcher_ != nullptr ? kWatchArgument : "run", host_features()};
    Result<std::string> object = gpu::compile(kCompiler, arguments, image, settings());
    if (!object) return object.error();
    const Result<os::MemoryObject> library = os::MemoryObject::load(std::as_bytes(std::span(*object)));
    if (!library) return library.error();
    const auto symbol = library->find(kProgramSymbol);
    if (!symbol) return Error{"the compiled kernels have no table"};

    auto* const program = new LoadedProgram{std::move(*object), reinterpret_cast<const ProgramRecord*>(symbol->data())};
    for (const emu::KernelRecord& kernel : std::span(program->record->kernels, program->record->kernel_count)) {
      program->kernels.push_back({program, &kernel});
    }
    if (watcher_ != nullptr)
      program->watched = std::make_unique<WatchedProgram>(*watcher_, own_blocks_, *program->record);
    return Program{reinterpret_cast<std::uintptr_t>(program)};
  }

  /// The code stays: when the process exits, other threads may still be running it.
  void unload_code(Program /*program*/) override {}

  Result<Function> find_function(Program program, const char* name) override {
    const ProgramRecord& record = *loaded(program).record;
    const emu::KernelRecord* const kernel = find_named(record.kernels, record.kernel_count, name);
    if (kernel == nullptr) return Error{format("the image has no kernel '%s'", name)};
    return Function{.handle = &loaded(program).kernels[kernel - record.kernels],
                    .limits = {.resident_threads = host_.usable_processors * kResidentThreadsForEachProcessor}};
  }

  Status start(Stream& /*stream*/, void* function, const gpu::Shape& shape, std::span<void* const> arguments) override {
    const auto [program, kernel] = *static_cast<const LoadedProgram::Kernel*>(function);
    if (arguments.size() < kernel->parameters) {
      return Error{format("the kernel takes %ju arguments, and was given %zu", std::uintmax_t{kernel->parameters},
                          arguments.size())};
    }
    if (shape.dynamic_shared_bytes > kMaxDynamicSharedBytes) {
      return Error{format("a team asks for %s bytes of dynamic shared memory, and can have %s",
                          with_commas(shape.dynamic_shared_bytes).c_str(),
                          with_commas(kMaxDynamicSharedBytes).c_str())};
    }
    const bool is_narrow = kernel->narrowing != Narrowing::kNone;
    const std::uint32_t most_teams =
        kernel->narrowing == Narrowing::kFewTeams ? host_.usable_processors * kNarrowTeamsForEachProcessor : UINT32_MAX;
    std::optional<Failure> failure = run_grid({.kernel = kernel,
                                               .arguments = arguments.data(),
                                               .number = grids_.fetch_add(1, std::memory_order_relaxed),
                                               .teams = std::min(shape.teams, most_teams),
                                               .threads = is_narrow ? 1 : shape.threads,
                                               .static_shared_bytes = program->record->static_shared_bytes,
                                               .dynamic_shared_bytes = shape.dynamic_shared_bytes,
                                               .watched = program->watched.get()},
                                              host_);
    if (!failure) return {};
    if (is_narrow) failure->team = std::nullopt;
    return Error{emu::describe(*failure, program->object, os::extent_of_object_at(program->record))};
  }

  Status wait(Stream& /*stream*/) override { return {}; }

  const config::Settings& host_;
  AccessWatcher* watcher_ = nullptr;
  OwnBlocks own_blocks_;
  std::atomic<std::uint32_t> grids_ = 0;
};

}  // namespace

HEDDLE_EXPORT void heddle_open_devices(const config::Settings& settings, Result<std::span<Device* const>>* devices) {
  static Device* const device = new EmuDevice(settings);
  *devices = std::span(&device, 1);
}

}  // namespace heddle::device::emu
