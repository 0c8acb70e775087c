#pragma once

#include "core/thread.hpp"
#include "events/events.hpp"

/// The life of thread records: who gets one, and what happens to it and its workers when the thread ends.
namespace heddle::core {

/// A record for a worker that is about to start.
Thread& take_vacant_thread();
void return_vacant_thread(Thread& thread);

/// Makes `thread` the calling thread's record.
void occupy(Thread& thread, events::ThreadKind kind);
/// The last thing that a thread does with its record.
void vacate(Thread& thread);

/// Gives a thread that Heddle started for background work its record and an initial task.
Thread& adopt_background_thread();

/// Ends the workers of all the thread's teams that are not in a region.
void dismiss_idle_workers(Thread& thread);

}  // namespace heddle::core
