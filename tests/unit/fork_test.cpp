#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/fork_safety.hpp"

namespace heddle::core {
namespace {

// A child repeats the call if it was forked just before the end of the `Once` round the first.
TEST(Fork, HoldsAMutexOnceHoweverOftenItIsAskedTo) {
  static constinit sync::Mutex mutex;
  static constinit int calls_in_child = 0;
  for (int call = 0; call < 2; ++call) hold_across_fork(mutex, [] { ++calls_in_child; });
  const pid_t child = fork();
  if (child == 0) _exit(mutex.try_lock() ? calls_in_child : 0);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 1);
  EXPECT_TRUE(mutex.try_lock());
  mutex.unlock();
}

}  // namespace
}  // namespace heddle::core
