#include <algorithm>
#include <utility>

#include "model.hpp"

namespace validator {
namespace {

using State = Task::State;

std::uint64_t name(ompt_data_t* data, Where where = __builtin_FUNCTION()) {
  require(data != nullptr && data->value == 0, "a new thread, region or task has empty data", where);
  return data->value = ++model->last_id;
}

Task& add_task(ompt_data_t* data, int flags, Where where = __builtin_FUNCTION()) {
  const std::uint64_t id = name(data, where);
  return model->tasks[id] = {.id = id, .flags = flags};
}

Task& open_task(const ompt_data_t* data, Where where = __builtin_FUNCTION()) {
  const auto found = data != nullptr ? model->tasks.find(data->value) : model->tasks.end();
  require(found != model->tasks.end(), "it names a task that was created and has not completed", where);
  return found->second;
}

/// The event and the inquiry functions must agree on where the thread is.
Task& bound_task(const ompt_data_t* region, const ompt_data_t* data, Where where = __builtin_FUNCTION()) {
  Task& task = current_task(data, where);
  ompt_data_t* found = nullptr;
  int flags = 0;
  require(model->inquiry.task_info(0, &flags, &found, nullptr, nullptr, nullptr) == 2 && found->value == task.id,
          "ompt_get_task_info gives the current task", where);
  constexpr int kKinds = ompt_task_initial | ompt_task_implicit | ompt_task_explicit | ompt_task_target;
  require((flags & kKinds) == (task.flags & kKinds), "ompt_get_task_info gives the task's kind", where);
  if (region == nullptr || task.region->id == 0) return task;
  require(region->value == task.region->id, "it names the task's region", where);
  int size = 0;
  require(model->inquiry.parallel_info(0, &found, &size) == 2 && found->value == region->value &&
              size == static_cast<int>(task.region->has_begun.size()),
          "ompt_get_parallel_info gives the current region", where);
  return task;
}

void on_thread_begin(ompt_thread_t type, ompt_data_t* data) {
  name(data);
  require(model->inquiry.thread_data() == data, "ompt_get_thread_data gives the thread's data");
  thread = &(model->threads[data->value] = {type});
  if (type == ompt_thread_worker) ++model->open_workers;
}

void on_thread_end(ompt_data_t* data) {
  const auto found = model->threads.find(data->value);
  require(found != model->threads.end() && !found->second.has_ended, "a thread ends once, with its own data");
  Thread& ended = found->second;
  require(ended.task == nullptr, "a thread's tasks end before it does");
  ended.has_ended = true;
  if (&ended != thread) thread->speaks_for_others = true;
  if (ended.type == ompt_thread_worker) --model->open_workers;
}

void on_parallel_begin(ompt_data_t* task, const ompt_frame_t* frame, ompt_data_t* data, unsigned requested, int flags,
                       const void* address) {
  bound_task(nullptr, task);
  require(frame != nullptr, "the encountering task has a frame");
  require(((flags & ompt_parallel_team) != 0) != ((flags & ompt_parallel_league) != 0), "it is a team or a league");
  check_address(address, Address::kRequired);
  const std::uint64_t id = name(data);
  model->regions[id] = std::make_shared<Region>(Region{.id = id, .requested = requested, .flags = flags});
  pair(ompt_scope_begin, {ompt_callback_parallel_begin, flags, id});
}

void on_parallel_end(ompt_data_t* data, ompt_data_t* task, int flags, const void* address) {
  bound_task(nullptr, task);
  check_address(address, Address::kRequired);
  pair(ompt_scope_end, {ompt_callback_parallel_begin, flags, data->value});
  const Region& region = *model->regions.at(data->value);
  require(!region.has_begun.empty() && std::ranges::count(region.has_begun, false) == 0,
          "all of a region's implicit tasks begin before it ends");
  require(region.open_tasks.empty(), "a region's tasks complete before it ends");
  model->regions.erase(data->value);
}

void begin_implicit_task(const ompt_data_t* region_data, ompt_data_t* data, unsigned size, unsigned index, int flags) {
  const bool is_initial = (flags & ompt_task_initial) != 0;
  require(is_initial != ((flags & ompt_task_implicit) != 0), "it is an initial or an implicit task");
  require(region_data != nullptr, "it has a region");
  Task& task = add_task(data, flags);
  if (is_initial) task.region = std::make_shared<Region>(Region{.has_begun = {true}});
  if (!is_initial || region_data->value != 0) {
    const auto found = model->regions.find(region_data->value);
    require(found != model->regions.end(), "an implicit task begins while its region is open");
    Region& region = *found->second;
    require(is_initial == ((region.flags & ompt_parallel_league) != 0), "a league, and no team, has initial tasks");
    if (region.has_begun.empty()) region.has_begun.resize(size);
    require(size == region.has_begun.size() && index < size && !region.has_begun[index],
            "a region's tasks agree on their number, and each has an index of its own");
    require(size <= region.requested, "a region is no larger than was requested");
    region.has_begun[index] = true;
    if (!is_initial) task.region = found->second;
  } else {
    require(size == 1 && index == 1, "an initial task outside a league has a size and an index of 1");
  }
  task.state = State::kRunning;
  thread->below_implicit.push_back(std::exchange(thread->task, &task));
  bound_task(region_data, data);
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* data, unsigned size,
                      unsigned index, int flags) {
  if (endpoint == ompt_scope_begin) return begin_implicit_task(region, data, size, index, flags);
  Thread* owner = thread;
  if (open_task(data).flags == ompt_task_initial && thread->task != &open_task(data)) {
    for (auto& [id, other] : model->threads) owner = other.task == &open_task(data) ? &other : owner;
    thread->speaks_for_others = true;
  }
  const Task& task = open_task(data);
  require(owner->task == &task, "it names the task that the thread is running");
  require(flags == task.flags && task.scopes.empty(), "an end matches the innermost begin");
  require(task.met_last_barrier || (flags & ompt_task_initial) != 0, "a team of any size has a closing barrier");
  owner->task = owner->below_implicit.back();
  owner->below_implicit.pop_back();
  model->tasks.erase(data->value);
}

void on_task_create(ompt_data_t* parent_data, const ompt_frame_t*, ompt_data_t* data, int flags, int has_dependences,
                    const void* address) {
  Task& parent = bound_task(nullptr, parent_data);
  require((flags & (ompt_task_explicit | ompt_task_target | ompt_task_taskwait)) != 0, "it is not an implicit task");
  check_address(address, Address::kRequired);
  Task& task = add_task(data, flags);
  task.region = parent.region;
  task.parent = parent.id;
  task.barriers = parent.barriers;
  task.has_dependences = has_dependences != 0;
  ++parent.open_children;
  ++task.region->open_tasks[task.barriers];
}

void on_dependences(ompt_data_t* data, const ompt_dependence_t* dependences, int count) {
  const Task& task = open_task(data);
  require(count > 0, "it lists something");
  const ompt_dependence_type_t type = dependences[0].dependence_type;
  if (type == ompt_dependence_type_source || type == ompt_dependence_type_sink) {
    current_task(data);
  } else {
    require(task.has_dependences && task.state == State::kCreated, "dependences come between creation and start");
  }
}

void on_task_dependence(ompt_data_t* source, ompt_data_t* sink) {
  Task& task = open_task(sink);
  require(task.state == State::kCreated, "a dependence is reported before its sink starts");
  require(source->value != 0 && source->value < task.id, "a dependence's source was created before its sink");
  task.predecessors.push_back(source->value);
}

void check_predecessors(const Task& task) {
  for (const std::uint64_t id : task.predecessors)
    require(!model->tasks.contains(id), "a task starts after its predecessors have completed");
}

void complete(Task& task) {
  if (const auto parent = model->tasks.find(task.parent); parent != model->tasks.end()) --parent->second.open_children;
  if (--task.region->open_tasks[task.barriers] == 0) task.region->open_tasks.erase(task.barriers);
  model->tasks.erase(std::uint64_t{task.id});
}

void on_task_schedule(ompt_data_t* prior_data, ompt_task_status_t status, ompt_data_t* next_data) {
  Task& prior = open_task(prior_data);
  if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill) {
    require((prior.state == State::kDetached) == (status == ompt_task_late_fulfill),
            "an event is late exactly if its task has detached");
    if (status == ompt_task_late_fulfill) complete(prior);
    return;
  }
  if (status == ompt_taskwait_complete) {
    require((prior.flags & ompt_task_taskwait) != 0, "only a taskwait completes as one");
    check_predecessors(prior);
    return complete(prior);
  }
  // A discarded task need never have run.
  if (status == ompt_task_cancel && prior.state == State::kCreated) return complete(prior);

  current_task(prior_data);
  Task& next = open_task(next_data);
  require(next.state == State::kCreated || next.state == State::kSuspended, "a task runs on one thread at a time");
  if (next.state == State::kCreated) check_predecessors(next);
  next.state = State::kRunning;
  thread->task = &next;
  if (status == ompt_task_switch || status == ompt_task_yield) {
    prior.state = State::kSuspended;
    return;
  }
  require((prior.flags & (ompt_task_initial | ompt_task_implicit)) == 0, "only a created task completes");
  require(prior.scopes.empty(), "all that began in a task ends before it does");
  prior.state = State::kDetached;
  if (status != ompt_task_detach) complete(prior);
}

bool is_barrier(ompt_sync_region_t kind) {
  return kind == ompt_sync_region_barrier_explicit || kind == ompt_sync_region_barrier_implementation ||
         kind == ompt_sync_region_barrier_implicit_workshare || kind == ompt_sync_region_barrier_implicit_parallel;
}

void leave_barrier(Task& task) {
  Region& region = *task.region;
  const std::uint64_t number = task.barriers++;
  // Threads leave a cancelled region's barriers in any order, and skip some.
  if (region.is_cancelled) return;
  const int size = static_cast<int>(region.has_begun.size());
  require(region.arrivals[number] == size, "all threads arrive at a barrier before any leaves");
  require(!region.open_tasks.contains(number), "the tasks from before a barrier complete before any thread leaves");
  if (++region.departures[number] < size) return;
  region.arrivals.erase(number);
  region.departures.erase(number);
}

void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* data,
                    const void* address) {
  const bool ends_region = kind == ompt_sync_region_barrier_implicit_parallel || kind == ompt_sync_region_barrier_teams;
  const bool is_too_late = ends_region && endpoint == ompt_scope_end;
  require((region == nullptr) == is_too_late, "only the end of a region's last barrier has no region");
  Task& task = is_too_late ? current_task(data) : bound_task(region, data);
  check_address(address, ends_region ? Address::kOptional : Address::kRequired);
  pair(endpoint, {ompt_callback_sync_region, kind});
  if (endpoint == ompt_scope_end && kind == ompt_sync_region_taskwait)
    require(task.open_children == 0, "a task's children complete before its taskwait ends");
  if (!is_barrier(kind)) return;
  require(!task.met_last_barrier, "no barrier follows a region's last");
  if (endpoint == ompt_scope_begin) {
    ++task.region->arrivals[task.barriers];
  } else {
    leave_barrier(task);
    task.met_last_barrier = ends_region;
  }
}

void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t*, ompt_data_t* data,
                         const void* address) {
  const std::vector<Scope>& scopes = current_task(data).scopes;
  check_address(address, Address::kOptional);
  require(endpoint == ompt_scope_end || (!scopes.empty() && scopes.back() == Scope{ompt_callback_sync_region, kind}),
          "a wait lies directly in a synchronization region of its kind");
  pair(endpoint, {ompt_callback_sync_region_wait, kind});
}

void on_reduction(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* data,
                  const void* address) {
  bound_task(region, data);
  check_address(address, Address::kOptional);
  pair(endpoint, {ompt_callback_reduction, kind});
}

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* data, std::uint64_t,
             const void* address) {
  bound_task(region, data);
  check_address(address, endpoint == ompt_scope_begin ? Address::kRequired : Address::kOptional);
  pair(endpoint, {ompt_callback_work, kind});
}

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t* region, ompt_data_t* data, const void* address) {
  bound_task(region, data);
  check_address(address, Address::kRequired);
  pair(endpoint, {ompt_callback_masked});
}

void on_dispatch(ompt_data_t* region, ompt_data_t* data, ompt_dispatch_t kind, ompt_data_t) {
  const Task& task = bound_task(region, data);
  require(kind == ompt_dispatch_taskloop_chunk ||
              std::ranges::count(task.scopes, ompt_callback_work, &Scope::callback) != 0,
          "work is dispatched inside a worksharing region");
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned, unsigned, ompt_wait_id_t id, const void* address) {
  check_address(address, Address::kRequired);
  thread->requested_mutex = Scope{ompt_callback_mutex_acquire, kind, id};
}

bool is_structured(ompt_mutex_t kind) { return kind >= ompt_mutex_critical; }

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void* address) {
  const Scope scope{ompt_callback_mutex_acquire, kind, id};
  check_address(address, Address::kRequired);
  require(std::exchange(thread->requested_mutex, std::nullopt) == scope,
          "a mutex is acquired right after it was asked for");
  ++model->held_mutexes[id];
  if (is_structured(kind)) pair(ompt_scope_begin, scope);
}

void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t id, const void* address) {
  check_address(address, Address::kRequired);
  // The next owner may report before this one does, so the count can pass 1.
  require(model->held_mutexes[id]-- > 0, "only an acquired mutex is released");
  if (is_structured(kind)) pair(ompt_scope_end, {ompt_callback_mutex_acquire, kind, id});
}

void on_nest_lock(ompt_scope_endpoint_t, ompt_wait_id_t id, const void* address) {
  check_address(address, Address::kRequired);
  require(model->held_mutexes[id] > 0, "only an acquired lock nests");
}

void on_lock_init(ompt_mutex_t, unsigned, unsigned, ompt_wait_id_t, const void* address) {
  check_address(address, Address::kRequired);
}

void on_lock_destroy(ompt_mutex_t, ompt_wait_id_t, const void* address) { check_address(address, Address::kRequired); }

void on_flush(ompt_data_t* data, const void* address) {
  require(model->inquiry.thread_data() == data, "it names the thread");
  check_address(address, Address::kRequired);
}

void on_cancel(ompt_data_t* data, int flags, const void* address) {
  const Task& task = open_task(data);
  check_address(address, Address::kOptional);
  if ((flags & ompt_cancel_parallel) != 0) task.region->is_cancelled = true;
}

}  // namespace

void subscribe_to_host_events() {
  subscribe<on_thread_begin>(ompt_callback_thread_begin);
  subscribe<on_thread_end>(ompt_callback_thread_end);
  subscribe<on_parallel_begin>(ompt_callback_parallel_begin);
  subscribe<on_parallel_end>(ompt_callback_parallel_end);
  subscribe<on_implicit_task>(ompt_callback_implicit_task);
  subscribe<on_task_create>(ompt_callback_task_create);
  subscribe<on_dependences>(ompt_callback_dependences);
  subscribe<on_task_dependence>(ompt_callback_task_dependence);
  subscribe<on_task_schedule>(ompt_callback_task_schedule);
  subscribe<on_sync_region>(ompt_callback_sync_region);
  subscribe<on_sync_region_wait>(ompt_callback_sync_region_wait);
  subscribe<on_reduction>(ompt_callback_reduction);
  subscribe<on_work>(ompt_callback_work);
  subscribe<on_masked>(ompt_callback_masked);
  subscribe<on_dispatch>(ompt_callback_dispatch);
  subscribe<on_mutex_acquire>(ompt_callback_mutex_acquire);
  subscribe<on_mutex_acquired>(ompt_callback_mutex_acquired);
  subscribe<on_mutex_released>(ompt_callback_mutex_released);
  subscribe<on_nest_lock>(ompt_callback_nest_lock);
  subscribe<on_lock_init>(ompt_callback_lock_init);
  subscribe<on_lock_destroy>(ompt_callback_lock_destroy);
  subscribe<on_flush>(ompt_callback_flush);
  subscribe<on_cancel>(ompt_callback_cancel);
}

void check_host_at_end() {
  for (const auto& [id, each] : model->threads)
    require(!each.speaks_for_others || &each == thread, "only the thread that finalizes ends others");
  // A program that exits inside a region leaves its threads where they are.
  if (!model->regions.empty()) return;
  require(thread == nullptr || thread->has_ended, "the thread that finalizes has ended");
  require(model->open_workers == 0, "all workers end before the finalizer");
}

}  // namespace validator
