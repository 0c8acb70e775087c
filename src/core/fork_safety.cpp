#include "core/fork_safety.hpp"

#include <pthread.h>

#include <mutex>

#include "sync/once.hpp"

namespace heddle::core {
namespace {

struct Guarded {
  sync::Mutex* mutex;
  void (*in_child)();
  Guarded* next;
};

constinit sync::Once handlers_once;
/// A fork can come between a step of setting up and the end of its `Once`, and the child then repeats the step.
constinit bool has_inherited_handlers = false;
constinit sync::Mutex list_mutex;
constinit Guarded* list = nullptr;

void unlock_until(const Guarded* end) {
  for (const Guarded* entry = list; entry != end; entry = entry->next) entry->mutex->unlock();
  list_mutex.unlock();
}

// It waits only while it holds nothing, so it need not know the order in which other threads take the mutexes.
void lock_all() {
  while (true) {
    list_mutex.lock();
    const Guarded* entry = list;
    while (entry != nullptr && entry->mutex->try_lock()) entry = entry->next;
    if (entry == nullptr) return;
    unlock_until(entry);
    const std::lock_guard wait_until_free(*entry->mutex);
  }
}

void resume_parent() { unlock_until(nullptr); }

void resume_child() {
  has_inherited_handlers = true;
  for (const Guarded* entry = list; entry != nullptr; entry = entry->next) {
    if (entry->in_child != nullptr) entry->in_child();
  }
  unlock_until(nullptr);
}

}  // namespace

void hold_across_fork(sync::Mutex& mutex, void (*in_child)()) {
  handlers_once.call([] {
    if (!has_inherited_handlers) pthread_atfork(lock_all, resume_parent, resume_child);
  });
  const std::lock_guard lock(list_mutex);
  for (const Guarded* entry = list; entry != nullptr; entry = entry->next) {
    if (entry->mutex == &mutex) return;
  }
  list = new Guarded{&mutex, in_child, list};
}

}  // namespace heddle::core
