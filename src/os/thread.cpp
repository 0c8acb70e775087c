#include "os/thread.hpp"

#include <link.h>
#include <sched.h>

#include <cstring>
#include <span>

#include "os/module.hpp"

namespace heddle::os {

std::size_t thread_local_bytes() {
  std::size_t total = 0;
  const auto add_object = [](dl_phdr_info* object, std::size_t /*size*/, void* sum) {
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) *static_cast<std::size_t*>(sum) += segment.p_memsz + segment.p_align;
    }
    return 0;
  };
  between_forks([&] { dl_iterate_phdr(add_object, &total); });
  return total;
}

Result<pthread_t> start_thread(void* (*function)(void*), void* argument, std::size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread;

  int error = pthread_attr_setstacksize(&attributes, stack_size);
  if (error == 0) error = pthread_create(&thread, &attributes, function, argument);
  pthread_attr_destroy(&attributes);
  if (error != 0) return Error{std::strerror(error)};
  return thread;
}

void move_away(pthread_t thread, unsigned distance) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  int processor = sched_getcpu();
  for (distance %= CPU_COUNT(&allowed); distance > 0;) {
    processor = (processor + 1) % CPU_SETSIZE;
    if (CPU_ISSET(processor, &allowed)) --distance;
  }
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  CPU_SET(processor, &chosen);
  pthread_setaffinity_np(thread, sizeof chosen, &chosen);
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

}  // namespace heddle::os
