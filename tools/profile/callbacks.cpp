// Turns OMPT's events into spans. A region's data is its site, or a `League`; a task's is its site's number, above its
// number among the tasks with dependences; a target construct's is its address in the program.

#include "profile/callbacks.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "os/clock.hpp"

namespace heddle::profile {
namespace {

constinit Profile* profile = nullptr;
using DurationQuery = Nanoseconds (*)();
constinit DurationQuery device_duration = nullptr;
constinit thread_local ThreadLog* own_log = nullptr;

ThreadLog& this_log() {
  if (own_log == nullptr) [[unlikely]]
    own_log = &profile->take_log();
  return *own_log;
}

/// A forked child sees ends whose beginnings were its parent's.
bool is_in(ThreadLog& log, const void* subject) { return subject != nullptr && log.innermost().subject == subject; }

void on_thread_begin(ompt_thread_t, ompt_data_t*) { this_log(); }

void on_thread_end(ompt_data_t*) {
  if (own_log != nullptr) profile->give_back(*std::exchange(own_log, nullptr));
}

const Site& begin_construct(Kind kind, const ompt_data_t* subject, const void* address) {
  ThreadLog& log = this_log();
  const Nanoseconds now = os::now_ns();
  if (log.construct_depth++ == 0) {
    if (const Nanoseconds serial = profile->enter_construct(now); serial != 0)
      log.tally(Kind::kSerial, address).add_occurrence(serial);
  }
  Tally& tally = log.tally(kind, address);
  // The first look at a site opens its file, which is nobody's time.
  log.begin(tally, subject, log.has_found_site() ? os::now_ns() : now);
  return tally.site;
}

void end_construct(const ompt_data_t* subject) {
  ThreadLog& log = this_log();
  if (!is_in(log, subject)) return;
  const Nanoseconds now = os::now_ns();
  log.end(now);
  if (--log.construct_depth == 0) profile->leave_construct(now);
}

/// A league may have millions of teams, and another number each time. What counts is how its threads share them.
struct League {
  static inline constinit std::atomic<std::uint64_t> count{0};

  const Site& site;
  const std::uint64_t number = count.fetch_add(1, std::memory_order_relaxed) + 1;
  std::atomic<std::uint32_t> threads{0};
};

void on_parallel_begin(ompt_data_t*, const ompt_frame_t*, ompt_data_t* region, unsigned, int flags,
                       const void* address) {
  if ((flags & ompt_parallel_league) != 0) {
    region->ptr = new League{begin_construct(Kind::kTeams, region, address)};
  } else {
    region->ptr = const_cast<Site*>(&begin_construct(Kind::kParallel, region, address));
  }
}

void on_parallel_end(ompt_data_t* region, ompt_data_t*, int flags, const void*) {
  // The region's data may have moved since its beginning.
  const Span& span = this_log().innermost();
  if (span.tally != nullptr && is_region(span.tally->site.kind))
    end_construct(static_cast<const ompt_data_t*>(span.subject));
  if ((flags & ompt_parallel_league) != 0) delete static_cast<League*>(region->ptr);
}

Seat seat_in(League& league, ThreadLog& log) {
  if (std::exchange(log.league, league.number) != league.number)
    log.league_seat = league.threads.fetch_add(1, std::memory_order_relaxed);
  return {0, log.league_seat};
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* task, unsigned team_size,
                      unsigned index, int flags) {
  ThreadLog& log = this_log();
  if (endpoint == ompt_scope_end) {
    const Nanoseconds left_at = std::exchange(log.left_region_at, 0);
    if (!is_in(log, task)) return;
    log.end(left_at != 0 ? left_at : os::now_ns());
    --log.construct_depth;
    return;
  }
  // First, as the region's data has yet to arrive from the primary's cache.
  const Nanoseconds now = os::now_ns();
  // A thread's own initial task is in no region that began.
  if (region == nullptr || region->ptr == nullptr) return;
  League* const league = (flags & ompt_task_initial) != 0 ? static_cast<League*>(region->ptr) : nullptr;
  const Site& site = league != nullptr ? league->site : *static_cast<const Site*>(region->ptr);
  const Seat seat = league != nullptr ? seat_in(*league, log) : Seat{team_size, index};
  Span& outer = log.innermost();
  const bool forked_it =
      outer.tally != nullptr && &outer.tally->site == &site && outer.tally->seat.index == Seat::kWholeTeam;
  // Only now is the team's size known.
  if (forked_it) outer.tally = &log.tally(site.number, {seat.team_size, Seat::kWholeTeam});
  Tally& tally = log.tally(site.number, seat);
  log.begin(tally, task, now).is_drawn = !forked_it;
  ++log.construct_depth;
}

Kind kind_of(ompt_sync_region_t wait) {
  switch (wait) {
    case ompt_sync_region_taskwait: return Kind::kTaskwait;
    case ompt_sync_region_taskgroup: return Kind::kTaskgroup;
    case ompt_sync_region_reduction: return Kind::kReduction;
    default: return Kind::kBarrier;
  }
}

void on_wait(ompt_sync_region_t wait, ompt_scope_endpoint_t endpoint, ompt_data_t*, ompt_data_t*, const void* address) {
  ThreadLog& log = this_log();
  const Tally* outer = log.innermost().tally;
  if (endpoint == ompt_scope_end) {
    if (outer == nullptr || !is_wait(outer->site.kind)) return;
    const Nanoseconds now = os::now_ns();
    log.end(now);
    if (wait == ompt_sync_region_barrier_implicit_parallel) log.left_region_at = now;
    return;
  }
  // A worker's last barrier was not called from the program.
  if (address == nullptr && outer != nullptr) address = outer->site.address;
  Tally& tally = log.tally(kind_of(wait), address);
  log.begin(tally, nullptr, os::now_ns());
}

std::optional<Kind> kind_of(ompt_mutex_t mutex) {
  switch (mutex) {
    case ompt_mutex_lock:
    case ompt_mutex_nest_lock: return Kind::kLock;
    case ompt_mutex_critical: return Kind::kCritical;
    case ompt_mutex_atomic: return Kind::kAtomic;
    case ompt_mutex_ordered: return Kind::kOrdered;
    default: return std::nullopt;
  }
}

// No span begins here: a failed test, or a nest lock that the task already owns, is never "acquired".
void on_mutex_acquire(ompt_mutex_t, unsigned, unsigned, ompt_wait_id_t, const void*) {
  this_log().lock_requested_at = os::now_ns();
}

void on_mutex_acquired(ompt_mutex_t mutex, ompt_wait_id_t, const void* address) {
  const std::optional<Kind> kind = kind_of(mutex);
  if (!kind) return;
  const Nanoseconds now = os::now_ns();
  ThreadLog& log = this_log();
  log.begin(log.tally(*kind, address), nullptr, log.lock_requested_at);
  log.end(now);
}

std::uint32_t site_number_of(const ompt_data_t* task) { return task->value >> Dependences::kTaskBits; }
std::uint64_t id_of(const ompt_data_t* task) { return task->value % (std::uint64_t{1} << Dependences::kTaskBits); }

void on_task_create(ompt_data_t*, const ompt_frame_t*, ompt_data_t* task, int flags, int has_dependences,
                    const void* address) {
  ThreadLog& log = this_log();
  // This is how a wait for dependences begins.
  if ((flags & ompt_task_taskwait) != 0) {
    Tally& tally = log.tally(Kind::kTaskwait, address);
    log.begin(tally, task, os::now_ns());
    return;
  }
  Tally& tally = log.tally(Kind::kTask, address);
  tally.count.add(1);
  task->value = std::uint64_t{tally.site.number} << Dependences::kTaskBits;
  if (has_dependences != 0 && profile->dependences() != nullptr) task->value |= profile->dependences()->add_task();
}

void on_task_dependence(ompt_data_t* source, ompt_data_t* sink) {
  profile->dependences()->add_edge(id_of(source), id_of(sink));
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill) return;
  ThreadLog& log = this_log();
  const Nanoseconds now = os::now_ns();
  const bool switches = status == ompt_task_switch || status == ompt_task_yield;
  // An untied task switches back to the one that it interrupted.
  if (is_in(log, prior) && (!switches || log.innermost().resumes == next)) {
    if (id_of(prior) != 0) profile->dependences()->task_ended(id_of(prior), log.lane(), now);
    log.end(now);
  } else if (switches && next != nullptr && site_number_of(next) != 0) {
    log.begin(log.tally(site_number_of(next)), next, now).resumes = prior;
    if (id_of(next) != 0) profile->dependences()->task_started(id_of(next), log, now);
  }
}

void on_device_initialize(int device, const char* type, ompt_device_t*, ompt_function_lookup_t, const char*) {
  profile->name_device(device, type != nullptr ? type : "unknown");
}

Kind kind_of(ompt_target_t construct) {
  switch (construct) {
    case ompt_target_enter_data:
    case ompt_target_enter_data_nowait: return Kind::kEnterData;
    case ompt_target_exit_data:
    case ompt_target_exit_data_nowait: return Kind::kExitData;
    case ompt_target_update:
    case ompt_target_update_nowait: return Kind::kUpdate;
    default: return Kind::kTarget;
  }
}

void on_target(ompt_target_t construct, ompt_scope_endpoint_t endpoint, int device, ompt_data_t*, ompt_data_t*,
               ompt_data_t* target, const void* address) {
  if (endpoint == ompt_scope_end) return end_construct(target);
  target->ptr = const_cast<void*>(address);
  this_log().target_device = device;
  begin_construct(kind_of(construct), target, address);
}

const Lane* lane_for(ThreadLog& log, int device) {
  return log.device_lane(device, [&] { return profile->device_name(device); });
}

/// Gives the time at which the innermost span, a launch or a transfer, ends: Heddle reports that when the device has
/// finished. If the device timed it, the span shrinks to that length.
Nanoseconds settle_operation(ThreadLog& log) {
  const Nanoseconds now = os::now_ns();
  Span& span = log.innermost();
  if (const Nanoseconds duration = device_duration != nullptr ? device_duration() : 0; duration != 0)
    span.begin = now - std::min(duration, now - span.begin);
  return now;
}

void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t* target, ompt_id_t* operation, unsigned) {
  ThreadLog& log = this_log();
  if (endpoint == ompt_scope_begin) {
    Tally& tally = log.tally(Kind::kKernel, target->ptr);
    log.begin(tally, operation, os::now_ns());
    *operation = log.target_device;
  } else if (is_in(log, operation)) {
    log.end(settle_operation(log), lane_for(log, static_cast<int>(*operation)));
  }
}

bool is_transfer(ompt_target_data_op_t type) {
  return type == ompt_target_data_transfer_to_device || type == ompt_target_data_transfer_to_device_async ||
         type == ompt_target_data_transfer_from_device || type == ompt_target_data_transfer_from_device_async;
}

void on_data_operation(ompt_scope_endpoint_t endpoint, ompt_data_t*, ompt_data_t*, ompt_id_t* operation,
                       ompt_target_data_op_t type, void* source, int source_device, void* destination,
                       int destination_device, std::size_t size, const void* address) {
  if (!is_transfer(type)) return;
  ThreadLog& log = this_log();
  const Kind kind = type == ompt_target_data_transfer_to_device || type == ompt_target_data_transfer_to_device_async
                        ? Kind::kToDevice
                    : profile->is_device(destination_device) ? Kind::kBetweenDevices
                                                             : Kind::kFromDevice;
  Tally& tally = log.tally(kind, address);
  if (endpoint == ompt_scope_begin) {
    log.begin(tally, operation, os::now_ns());
    return;
  }
  if (!is_in(log, operation)) return;
  const Nanoseconds now = settle_operation(log);
  const int device = kind == Kind::kFromDevice ? source_device : destination_device;
  const bool is_redundant = kind != Kind::kBetweenDevices && profile->options().compares_transfers &&
                            profile->transfers().repeats(device, kind == Kind::kToDevice ? source : destination, size);
  tally.bytes.add(size);
  if (is_redundant) tally.redundant_bytes.add(size);
  const Lane* lane = lane_for(log, device);
  log.end(
      now, lane,
      lane != nullptr ? format(R"(,"args":{"bytes":%zu%s})", size, is_redundant ? R"(,"redundant":true)" : "") : "");
}

}  // namespace

void direct_callbacks_to(Profile& fresh) {
  profile = &fresh;
  own_log = nullptr;
}

Profile& current_profile() { return *profile; }

void register_callbacks(ompt_function_lookup_t lookup) {
  const auto set_callback = reinterpret_cast<ompt_set_callback_t>(lookup("ompt_set_callback"));
  device_duration = reinterpret_cast<decltype(device_duration)>(lookup("heddle_get_device_duration"));
  // Naming the callback's type has the compiler check the function against it.
  const auto set = [&](ompt_callbacks_t event, auto callback) {
    set_callback(event, reinterpret_cast<ompt_callback_t>(callback));
  };
  set(ompt_callback_thread_begin, ompt_callback_thread_begin_t{on_thread_begin});
  set(ompt_callback_thread_end, ompt_callback_thread_end_t{on_thread_end});
  set(ompt_callback_parallel_begin, ompt_callback_parallel_begin_t{on_parallel_begin});
  set(ompt_callback_parallel_end, ompt_callback_parallel_end_t{on_parallel_end});
  set(ompt_callback_implicit_task, ompt_callback_implicit_task_t{on_implicit_task});
  set(ompt_callback_sync_region_wait, ompt_callback_sync_region_t{on_wait});
  set(ompt_callback_mutex_acquire, ompt_callback_mutex_acquire_t{on_mutex_acquire});
  set(ompt_callback_mutex_acquired, ompt_callback_mutex_t{on_mutex_acquired});
  set(ompt_callback_task_create, ompt_callback_task_create_t{on_task_create});
  set(ompt_callback_task_schedule, ompt_callback_task_schedule_t{on_task_schedule});
  if (profile->dependences() != nullptr)
    set(ompt_callback_task_dependence, ompt_callback_task_dependence_t{on_task_dependence});
  set(ompt_callback_device_initialize, ompt_callback_device_initialize_t{on_device_initialize});
  set(ompt_callback_target_emi, ompt_callback_target_emi_t{on_target});
  set(ompt_callback_target_submit_emi, ompt_callback_target_submit_emi_t{on_submit});
  set(ompt_callback_target_data_op_emi, ompt_callback_target_data_op_emi_t{on_data_operation});
}

}  // namespace heddle::profile
