#include "core/team/crew.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "core/team/implicit_task.hpp"
#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "core/thread.hpp"
#include "core/thread_pool.hpp"
#include "os/report.hpp"
#include "os/thread.hpp"

namespace heddle::core {
namespace {

constinit std::atomic<bool> warned_of_shortage{false};

// glibc returns the top of its heap to the system once 128 KiB are free there, and with several threads each return
// interrupts their processors. A program that frees its temporary arrays in every step then spends a fifth of its time
// on that. Freeing one large block raises glibc's threshold to twice its size, unless the user has set one.
void keep_heap_from_shrinking_often() {
  constexpr std::size_t kSize = 1 << 20;
  static constinit std::atomic<bool> is_done{false};
  if (is_done.exchange(true, std::memory_order_relaxed)) return;
  void* volatile block = std::malloc(kSize);
  std::free(block);
}

// Until the next job comes, the worker helps with the tasks of the region that it has just left.
HEDDLE_INLINE void await_job(Thread& thread, Member& member) {
  const std::atomic<std::uint32_t>& generation = member.team->generation;
  const auto has_job = [&] { return member.mailbox.is_full(); };
  // A tool has heard this worker's implicit task end, and no other may follow that.
  if (!member.seats.empty() && !events::attached()) [[likely]] {
    idle_until(thread, [&] { return has_job() || generation.load(std::memory_order_relaxed) != member.generation; });
  }
  thread.waiter.wait(has_job);
}

void* work(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  Member& member = *thread.member;
  Team& team = *member.team;
  occupy(thread, events::ThreadKind::kWorker);
  events::emit(&events::Listener::thread, events::Edge::kBegin, thread.kind);
  while (true) {
    await_job(thread, member);
    const Job& job = member.mailbox.job();
    if (job.invoke == nullptr) [[unlikely]] {
      if (job.function == nullptr) break;
      reinterpret_cast<Errand>(job.function)(thread);
      member.mailbox.finish();
      continue;
    }
    take_seat(member);
    post_to_children(member, job);
    if (os::FloatingPointMode::current() != team.floating_point_mode) [[unlikely]]
      team.floating_point_mode.install();
    begin_implicit_task(thread, member, nullptr);
    job.invoke(job, thread);
    end_implicit_task(thread, member);
    // This thread forked the process in the region. The rest of the program was the primary's, and is not here.
    if (team.needs(Team::kAbandoned)) [[unlikely]]
      break;
    member.mailbox.finish();
    member.seats[sync::tree::parent(member.index)].waiter->wake();
  }
  member.seats = {};
  member.mailbox.finish();
  dismiss_idle_workers(thread);
  vacate(thread);
  return nullptr;
}

}  // namespace

std::span<const Seat> Crew::hire(Team& team, std::uint32_t size) {
  if (size > seats_.capacity()) {
    std::vector<Seat> roomier;
    roomier.reserve(std::max<std::size_t>(size, 2 * seats_.capacity()));
    roomier.assign(seats_.begin(), seats_.end());
    outgrown_seats_.push_back(std::exchange(seats_, std::move(roomier)));
  }
  while (seats_.size() < size && hire_one(team)) {
  }
  return std::span(seats_).first(std::min<std::size_t>(size, seats_.size()));
}

bool Crew::hire_one(Team& team) {
  const auto index = static_cast<std::uint32_t>(seats_.size());
  if (index == 1) keep_heap_from_shrinking_often();
  if (members_.size() < index) members_.push_back(std::make_unique<Member>(team, index));
  Member& member = *members_[index - 1];
  Thread& thread = take_vacant_thread();
  thread.member = &member;
  thread.task = &member.implicit_task;
  thread.bound_place = Thread::current().bound_place;
  member.scope.waiter = &thread.waiter;

  const Result<pthread_t> started = start_thread(work, &thread);
  if (!started) {
    return_vacant_thread(thread);
    if (!warned_of_shortage.exchange(true, std::memory_order_relaxed)) {
      os::warn(
          "cannot start another thread with a stack of %s bytes (%s), so a team runs with %u\n"
          "  hint: lower OMP_NUM_THREADS or OMP_STACKSIZE, or raise the limits on processes and memory",
          with_commas(config::settings().stack_size).c_str(), started.error().message.c_str(), index);
    }
    return false;
  }
  threads_.push_back(*started);
  os::move_away(*started, index);
  seats_.push_back({&member, &thread.waiter});
  return true;
}

void Crew::post_to_all(const Job& job) {
  for (const Seat& seat : std::span(seats_).subspan(1)) {
    seat.member->mailbox.post(job);
    sync::full_fence();  // Pairs with the fence of a worker that goes to sleep.
    seat.waiter->wake();
  }
}

// Errands are rare and short, so polling does.
void Crew::send_errand(Errand errand) {
  post_to_all({.function = reinterpret_cast<os::AnyFunction>(errand)});
  for (const Seat& seat : std::span(seats_).subspan(1)) {
    while (seat.member->mailbox.is_full()) sync::yield_processor();
  }
}

void Crew::dismiss() {
  post_to_all({});
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  threads_.clear();
  seats_.resize(1);
}

}  // namespace heddle::core
