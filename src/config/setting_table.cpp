// Every environment variable that Heddle reads. docs/settings.md describes them, and a test checks that it does.

#include "config/setting_table.hpp"

#include "config/gpu_syntax.hpp"
#include "config/rank_syntax.hpp"
#include "config/setting_kinds.hpp"
#include "config/syntax.hpp"

namespace heddle::config {
namespace {

constexpr Word<WaitPolicy> kWaitPolicies[] = {
    {"ACTIVE", WaitPolicy::kActive}, {"PASSIVE", WaitPolicy::kPassive}, {"DEFAULT", WaitPolicy::kDefault}};

constexpr Word<TargetOffload> kTargetOffloads[] = {{"DEFAULT", TargetOffload::kDefault},
                                                   {"MANDATORY", TargetOffload::kMandatory},
                                                   {"DISABLED", TargetOffload::kDisabled}};

constexpr Word<DeviceKind> kDeviceKinds[] = {
    {"auto", DeviceKind::kAny}, {"cpu", DeviceKind::kCpu}, {"emu", DeviceKind::kEmu}, {"cuda", DeviceKind::kCuda}};

/// True means `kWhenTrue`.
template <DisplayEnvironment kWhenTrue>
struct Display {
  static std::optional<DisplayEnvironment> read(Scanner& scanner) {
    if (scanner.accept("verbose")) return DisplayEnvironment::kVerbose;
    return scanner.truth().transform([](bool wanted) { return wanted ? kWhenTrue : DisplayEnvironment::kNo; });
  }
  static std::string show(DisplayEnvironment value) {
    return value > kWhenTrue ? "VERBOSE" : Flag::show(value == kWhenTrue);
  }
  static std::string expected() { return "true, false or verbose"; }
};

struct DeviceNumber : Number<-1> {
  static std::optional<std::int64_t> read(Scanner& scanner) {
    return scanner.accept("initial") ? -1 : Number::read(scanner);
  }
};

using StackSize = Size<1024, 16 << 10, std::uint64_t{1} << 40>;
using DeviceHeapSize = Size<1, 1 << 20, std::uint64_t{1} << 40>;
using DeviceStackSize = Size<1, 0, 512 << 10>;

constexpr Setting kTable[] = {
    // Teams.
    row<Flag>("OMP_DYNAMIC", HEDDLE_FIELD(initial_controls.dynamic)),
    row<syntax::NumThreads>("OMP_NUM_THREADS"),
    row<Number<1>>("KMP_ALL_THREADS", HEDDLE_FIELD(initial_controls.thread_limit)),
    row<Number<1>>("KMP_DEVICE_THREAD_LIMIT", HEDDLE_FIELD(initial_controls.thread_limit)),
    row<Number<1>>("OMP_THREAD_LIMIT", HEDDLE_FIELD(initial_controls.thread_limit)),
    row<Number<1>>("OMP_NUM_TEAMS", HEDDLE_FIELD(num_teams)),
    row<Number<1>>("OMP_TEAMS_THREAD_LIMIT", HEDDLE_FIELD(teams_thread_limit)),

    // Places.
    row<syntax::CpuAffinity>("GOMP_CPU_AFFINITY"),
    row<syntax::Places>("OMP_PLACES"),
    row<syntax::ProcBindList>("OMP_PROC_BIND"),
    row<syntax::KmpAffinity>("KMP_AFFINITY"),
    row<syntax::HardwareSubset>("KMP_HW_SUBSET"),
    row<Flag>("OMP_DISPLAY_AFFINITY", HEDDLE_FIELD(display_affinity)),
    text_row("OMP_AFFINITY_FORMAT", HEDDLE_FIELD(affinity_format)),

    // Nesting. These override what the lists above imply.
    row<syntax::Nested>("OMP_NESTED"),
    row<syntax::MaxActiveLevels>("OMP_MAX_ACTIVE_LEVELS"),

    // Workers.
    row<StackSize>("OMP_STACKSIZE", HEDDLE_FIELD(stack_size)),
    row<StackSize>("GOMP_STACKSIZE", HEDDLE_FIELD(stack_size)),
    row<StackSize>("KMP_STACKSIZE", HEDDLE_FIELD(stack_size)),
    row<Choice<kWaitPolicies>>("OMP_WAIT_POLICY", HEDDLE_FIELD(wait_policy)),
    row<syntax::Library>("KMP_LIBRARY"),
    row<syntax::SpinCount>("GOMP_SPINCOUNT"),
    row<syntax::BlockTime>("KMP_BLOCKTIME"),

    // Loops, tasks and memory.
    row<syntax::Schedule>("OMP_SCHEDULE"),
    row<Flag>("OMP_CANCELLATION", HEDDLE_FIELD(cancellation)),
    row<Number<0>>("OMP_MAX_TASK_PRIORITY", HEDDLE_FIELD(max_task_priority)),
    row<syntax::Allocator>("OMP_ALLOCATOR"),

    // Tools.
    row<Flag>("OMP_TOOL", HEDDLE_FIELD(tools_enabled)),
    text_row("OMP_TOOL_LIBRARIES", HEDDLE_FIELD(tool_libraries)),
    text_row("OMP_TOOL_VERBOSE_INIT", HEDDLE_FIELD(tool_log)),

    // Messages.
    row<Display<DisplayEnvironment::kVerbose>>("KMP_SETTINGS", HEDDLE_FIELD(display_environment)),
    row<Display<DisplayEnvironment::kStandard>>("OMP_DISPLAY_ENV", HEDDLE_FIELD(display_environment)),
    row<Flag>("KMP_WARNINGS", HEDDLE_FIELD(warnings)),

    // Devices.
    row<DeviceNumber>("OMP_DEFAULT_DEVICE", HEDDLE_FIELD(initial_controls.default_device)),
    row<Choice<kTargetOffloads>>("OMP_TARGET_OFFLOAD", HEDDLE_FIELD(target_offload)),
    row<Choice<kDeviceKinds>>("HEDDLE_DEVICE", HEDDLE_FIELD(device_kind)),
    row<Number<1, 64>>("HEDDLE_CPU_DEVICES", HEDDLE_FIELD(cpu_devices)),
    row<Number<-1, UINT32_MAX>>("LIBOMPTARGET_INFO", HEDDLE_FIELD(offload_info)),

    // Checking.
    row<Flag>("HEDDLE_CHECK", HEDDLE_FIELD(check.enabled)),
    text_row("HEDDLE_CHECK_SUPPRESSIONS", HEDDLE_FIELD(check.suppressions)),
    text_row("HEDDLE_CHECK_LOG", HEDDLE_FIELD(check.log)),
    row<Flag>("OFFLOAD_TRACK_ALLOCATION_TRACES", HEDDLE_FIELD(check.allocation_traces)),
    row<Number<0, 1024>>("OFFLOAD_TRACK_NUM_KERNEL_LAUNCH_TRACES", HEDDLE_FIELD(check.launch_traces)),

    // Recording.
    row<Flag>("LIBOMPTARGET_RECORD", HEDDLE_FIELD(record.to_default_file)),
    text_row("HEDDLE_RECORD", HEDDLE_FIELD(record.file)),
    text_row("HEDDLE_RECORD_KERNEL", HEDDLE_FIELD(record.kernels)),
    text_row("HEDDLE_RECORD_LAUNCH", HEDDLE_FIELD(record.launches)),
    row<Flag>("HEDDLE_RECORD_DIRTY_PAGES", HEDDLE_FIELD(record.asks_for_written_pages)),

    // GPU code.
    row<syntax::DeviceDebugBits>("LIBOMPTARGET_DEVICE_RTL_DEBUG"),
    row<Flag>("HEDDLE_DEVICE_ASSERTS", HEDDLE_FIELD(gpu.asserts)),
    row<syntax::TraceCategories>("HEDDLE_DEVICE_TRACE", HEDDLE_FIELD(gpu.trace_categories)),
    text_row("HEDDLE_DEVICE_TRACE_KERNEL", HEDDLE_FIELD(gpu.trace_kernel)),
    row<syntax::TraceFilter>("HEDDLE_DEVICE_TRACE_TEAM", HEDDLE_FIELD(gpu.trace_team)),
    row<syntax::TraceFilter>("HEDDLE_DEVICE_TRACE_THREAD", HEDDLE_FIELD(gpu.trace_thread)),
    row<Number<1, 10'000'000>>("HEDDLE_DEVICE_TRACE_LINES", HEDDLE_FIELD(gpu.trace_lines)),
    row<DeviceHeapSize>("LIBOMPTARGET_HEAP_SIZE", HEDDLE_FIELD(gpu.heap_bytes)),
    row<DeviceHeapSize>("HEDDLE_DEVICE_HEAP", HEDDLE_FIELD(gpu.heap_bytes)),
    row<DeviceStackSize>("LIBOMPTARGET_STACK_SIZE", HEDDLE_FIELD(gpu.stack_bytes)),
    row<DeviceStackSize>("HEDDLE_DEVICE_STACK", HEDDLE_FIELD(gpu.stack_bytes)),
    text_row("HEDDLE_CACHE_DIR", HEDDLE_FIELD(gpu.cache_directory)),
    row<Size<1, 0, std::uint64_t{1} << 40>>("HEDDLE_CACHE_SIZE", HEDDLE_FIELD(gpu.cache_bytes)),

    // Clusters. These override the rows of checking, recording and tracing.
    rank_row(),
    ranks_row(),
};

}  // namespace

std::span<const Setting> setting_table() { return kTable; }

}  // namespace heddle::config
