#include <sys/wait.h>
#include <unistd.h>

#include "tool.h"

// The child goes on to run the program too. The alarm ends a fork that waits for the load that it is part of.
__attribute__((constructor)) static void start(void) {
  if (getenv("TOOL_FORKS") == NULL) return;
  alarm(3);
  const pid_t child = fork();
  alarm(0);
  if (child != 0) waitpid(child, NULL, 0);
}

static int control(uint64_t command, uint64_t modifier, void* argument, const void* code) {
  EXPECT(argument == NULL && code != NULL);
  return (int)(command * 10 + modifier);
}

static void register_callbacks(void) {
  if (getenv("TOOL_IS_DEAF") == NULL) LISTEN(control_tool, control);
}
