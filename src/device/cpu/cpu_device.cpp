#include "device/cpu/cpu_device.hpp"

#include <atomic>
#include <cstdlib>

#include "base/function_ref.hpp"
#include "base/small_vector.hpp"
#include "base/text.hpp"
#include "config/settings.hpp"
#include "core/fork_safety.hpp"
#include "core/team/initial.hpp"
#include "core/team/league.hpp"
#include "device/host_memory_device.hpp"
#include "device/image_format.hpp"
#include "events/events.hpp"
#include "os/loaded_code.hpp"
#include "sync/once.hpp"

namespace heddle::device {
namespace {

/// Once set, other threads may still be inside a kernel, and `exit` itself runs the images' destructors.
constinit std::atomic<bool> process_is_exiting{false};

os::MemoryObject* object_of(Program program) { return reinterpret_cast<os::MemoryObject*>(program); }

/// Set in the handle of a kernel that, like a GPU's, is what each team runs. Flang makes these; Clang's start their
/// teams themselves. No address in a process has this bit.
constexpr std::uintptr_t kIsCodeOfTeam = std::uintptr_t{1} << 63;

void call_in_each_team(os::AnyFunction function, std::span<void* const> arguments, const Launch& launch) {
  const auto invoke = [](const core::Job& job, core::Thread&) {
    events::call_program_with(job.function, *static_cast<std::span<void* const>*>(job.arguments[0]));
  };
  core::run_league(core::Thread::current(), {launch.teams, launch.teams, launch.thread_limit},
                   {invoke, function, {&arguments}}, {});
}

/// Inside the kernel's initial task: as many as its `teams` construct will start.
std::uint32_t teams_granted(const Launch& launch) {
  if (launch.teams != 0) return launch.teams;
  return core::default_team_count() != 0 ? core::default_team_count() : core::Thread::current().controls().num_threads;
}

/// Every operation has happened when its call returns, so queues are nothing.
class CpuDevice final : public HostMemoryDevice<> {
 public:
  CpuDevice() { core::hold_across_fork(heap().mutex()); }

  Description describe() const override {
    return {.kind = "cpu",
            .name = "the host's processors",
            .memory_bytes = physical_memory_bytes(),
            .processors = config::settings().usable_processors,
            .reaches_host_memory = true};
  }

  Status accepts(const Image& image) const override {
    if (format_of(image.bytes) == ImageFormat::kHostElf) return {};
    return Error{"it runs only code for the host's architecture"};
  }

  Result<Program> load(const Image& image, int device_number) override {
    numbered_.call([&] {
      number_ = device_number;
      controls_ = config::settings_for_device(device_number).initial_controls;
    });
    Result<os::MemoryObject> object = Error();
    run_on_device({}, [&] { object = os::MemoryObject::load(image.bytes); });
    if (!object) return object.error();
    // Handlers run in reverse order, so this one comes before the one that unregisters the image.
    std::atexit([] { process_is_exiting.store(true, std::memory_order_relaxed); });
    return Program{reinterpret_cast<std::uintptr_t>(new os::MemoryObject(*object))};
  }

  void unload(Program program) override {
    if (!process_is_exiting.load(std::memory_order_relaxed)) run_on_device({}, [&] { object_of(program)->unload(); });
    delete object_of(program);
  }

  Result<Kernel> find_kernel(Program program, const char* name) override {
    const Result<Global> symbol = find_global(program, name);
    if (!symbol) return symbol.error();
    const bool is_code_of_team = object_of(program)->find(format("%s_kernel_environment", name).c_str()).has_value();
    return Kernel{static_cast<std::uintptr_t>(symbol->address) | (is_code_of_team ? kIsCodeOfTeam : 0)};
  }

  Result<Global> find_global(Program program, const char* name) override {
    const auto symbol = object_of(program)->find(name);
    if (!symbol) return Error{format("the image has no symbol '%s'", name)};
    return Global{address_of(symbol->data()), symbol->size()};
  }

  Result<Queue> open_queue() override { return Queue{}; }
  Status finish(Queue /*queue*/) override { return {}; }

  Status launch(Queue /*queue*/, const Launch& launch) override {
    SmallVector<void*, 64> arguments;
    arguments.push_back(nullptr);  // The launch environment, which only GPU code reads.
    for (void* argument : launch.arguments) arguments.push_back(argument);
    const auto handle = static_cast<std::uintptr_t>(launch.kernel);
    const auto function = reinterpret_cast<os::AnyFunction>(handle & ~kIsCodeOfTeam);
    run_on_device(launch, [&] {
      if (launch.granted_teams != nullptr) *launch.granted_teams = teams_granted(launch);
      if ((handle & kIsCodeOfTeam) != 0 && launch.teams != 1) return call_in_each_team(function, arguments, launch);
      events::call_program_with(function, arguments);
    });
    return {};
  }

 private:
  void run_on_device(const Launch& sizes, FunctionRef<void()> code) const {
    core::run_as_initial_task({number_, sizes.teams, sizes.thread_limit, &controls_}, code);
  }

  sync::Once numbered_;
  int number_ = 0;
  config::TaskControls controls_;
};

}  // namespace

std::span<Device* const> open_cpu_devices(std::size_t count) {
  const std::span devices(new Device*[count], count);
  for (Device*& device : devices) device = new CpuDevice;
  return devices;
}

}  // namespace heddle::device
