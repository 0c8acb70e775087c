// Makes the program that includes it a tool. It must define `register_callbacks`.
#pragma once

#include <omp-tools.h>
#include <omp.h>

#include "check.h"

static ompt_function_lookup_t lookup;
static int finalizations;

#define ENTRY_POINT(name) ((name##_t)lookup(#name))
#define LISTEN(event, function) \
  EXPECT(ENTRY_POINT(ompt_set_callback)(ompt_callback_##event, (ompt_callback_t)(function)) > ompt_set_impossible)

static void register_callbacks(void);

static int initialize(ompt_function_lookup_t its_lookup, int initial_device, ompt_data_t* data) {
  (void)initial_device;
  data->value = 42;
  lookup = its_lookup;
  register_callbacks();
  return 1;
}

static void finalize(ompt_data_t* data) {
  EXPECT_EQ(data->value, 42);
  EXPECT_EQ(++finalizations, 1);
  puts("finalized");
}

// NOLINTNEXTLINE(misc-definitions-in-headers): one file of each program includes this.
ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  printf("offered %u by %s\n", version, runtime);
  return getenv("TOOL_DECLINES") == NULL ? &tool : NULL;
}
