#include "tool.h"

static int control(uint64_t command, uint64_t modifier, void* argument, const void* code) {
  EXPECT(argument == NULL && code != NULL);
  return (int)(command * 10 + modifier);
}

static void register_callbacks(void) {
  if (getenv("TOOL_IS_DEAF") == NULL) LISTEN(control_tool, control);
}
