#include "os/thread.hpp"

#include <cstring>

namespace heddle::os {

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

}  // namespace heddle::os
