// Giving up resources between regions.

#include "base/compiler.hpp"
#include "core/thread.hpp"
#include "core/thread_pool.hpp"
#include "events/events.hpp"
#include "offload/registry.hpp"

using namespace heddle;
using core::Thread;

namespace {

/// `omp_pause_resource_t`.
enum PauseKind : int { kResume = 0, kSoft = 1, kHard = 2, kStopTool = 3 };
constexpr int kFailed = -1;

void fall_asleep(Thread& worker) { worker.waiter.history().is_drowsy = true; }

}  // namespace

HEDDLE_EXPORT int omp_pause_resource_all(int kind) {
  Thread& thread = Thread::current();
  if (thread.region().level > 0 || !thread.task->traits.implicit) return kFailed;
  switch (kind) {
    case kResume: return 0;  // The next region does that.
    case kSoft:
      // Threadprivate variables must last, and so must the threads that hold them.
      core::send_errand_to_idle_workers<fall_asleep>(thread);
      return 0;
    case kStopTool: events::stop_tool(); [[fallthrough]];
    case kHard:
      core::dismiss_idle_workers(thread);
      core::dismiss_unattached_threads();
      return 0;
    default: return kFailed;
  }
}

// Devices have no threads of their own to give up, and keep the program's data.
HEDDLE_EXPORT int omp_pause_resource(int kind, int device) {
  device = offload::resolve_device(device);
  // A tool is not one device's to stop.
  if (kind == kStopTool) return kFailed;
  if (device == offload::kHostDevice || device == offload::device_count()) return omp_pause_resource_all(kind);
  return device >= 0 && device < offload::device_count() && (kind == kSoft || kind == kHard) ? 0 : kFailed;
}
