#pragma once

#include <pthread.h>

#include "base/result.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"

/// The life of thread records: who gets one, and what happens to it and its workers when the thread ends.
namespace heddle::core {

/// Starts a thread with the stack that the settings ask for.
Result<pthread_t> start_thread(void* (*function)(void*), void* argument);

/// A record for a worker that is about to start.
Thread& take_vacant_thread();
void return_vacant_thread(Thread& thread);

/// Makes `thread` the calling thread's record.
void occupy(Thread& thread, events::ThreadKind kind);
/// The last thing that a thread does with its record.
void vacate(Thread& thread);

/// Gives a thread that Heddle started for background work its record and an initial task.
Thread& adopt_background_thread();
/// The last thing that such a thread does.
void release_background_thread(Thread& thread);

/// Ends the workers of all the thread's teams that are not in a region.
void dismiss_idle_workers(Thread& thread);
/// Has each of those workers, and each of theirs, call `errand`.
template <Errand kErrand>
void send_errand_to_idle_workers(Thread& thread) {
  for (Team* team = thread.crewed_teams.top(); team != nullptr; team = team->next_idle) {
    team->send_errand([](Thread& worker) {
      send_errand_to_idle_workers<kErrand>(worker);
      kErrand(worker);
    });
  }
}

/// How many threads have a record.
std::uint32_t living_threads();

/// Ends the idle threads that work for no living thread.
void dismiss_unattached_threads();

}  // namespace heddle::core
