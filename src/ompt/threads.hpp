#pragma once

#include "core/thread.hpp"
#include "events/events.hpp"
#include "ompt/records.hpp"

/// The threads that the tool knows.
namespace heddle::ompt {

/// Before any other function here.
void open_thread_list();

void begin_thread(core::Thread& thread, events::ThreadKind kind);
void end_thread(core::Thread& thread);

/// Ends the worksharing construct that the task is in, if any.
void end_work(TaskRecord& task, const void* code);
/// Tells the tool only. The record stays.
void end_implicit_task(TaskRecord& task);

/// For finalisation: tells of the end of every thread that is idle or in its initial task, the caller last. Workers
/// tell of their own end where they can be reached. All go on living.
void end_all_threads();

/// Returns once no other thread is in a callback.
void await_callbacks();

}  // namespace heddle::ompt
