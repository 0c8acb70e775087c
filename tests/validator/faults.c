// The validator must be able to fail. This program plays a runtime that tells a right story, or one with a fault.
// RUN: %clang %s -o %t -ldl
// DEFINE: %{play} = timeout 60 %t %build-dir/tests/validator/validator.so
// RUN: %{play} none
// RUN: not %{play} unborn 2>&1 | grep "between its begin and end"
// RUN: not %{play} mismatch 2>&1 | grep "matches the innermost begin"
// RUN: not %{play} address 2>&1 | grep "codeptr_ra points into the program"
// RUN: not %{play} unfinished 2>&1 | grep "children complete before"
// RUN: not %{play} twice 2>&1 | grep "has not completed"
// RUN: not %{play} endless 2>&1 | grep "thread that finalizes has ended"
// RUN: not %{play} late 2>&1 | grep "after its finalizer"
// RUN: rm -f %t.log && not env VALIDATOR_LOG=%t.log %{play} abandoned && grep "finalized at exit" %t.log
#include <dlfcn.h>
#include <omp-tools.h>
#include <string.h>

#include "check.h"

static ompt_callback_t callbacks[ompt_callback_error + 1];
static ompt_data_t thread, region, initial, child;

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback) {
  callbacks[event] = callback;
  return ompt_set_always;
}
static ompt_data_t* get_thread_data(void) { return &thread; }
static int get_state(void) { return ompt_state_work_serial; }
static int get_task_info(int level, int* flags, ompt_data_t** task) {
  *flags = ompt_task_initial;
  *task = &initial;
  return level == 0 ? 2 : 0;
}

static ompt_interface_fn_t lookup(const char* name) {
  if (strcmp(name, "ompt_set_callback") == 0) return (ompt_interface_fn_t)set_callback;
  if (strcmp(name, "ompt_get_thread_data") == 0) return (ompt_interface_fn_t)get_thread_data;
  if (strcmp(name, "ompt_get_task_info") == 0) return (ompt_interface_fn_t)get_task_info;
  return (ompt_interface_fn_t)get_state;
}

#define TELL(event, ...) ((ompt_callback_##event##_t)callbacks[ompt_callback_##event])(__VA_ARGS__)
#define FAULT(name) (strcmp(argv[2], name) == 0)

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 3);
  void* library = dlopen(argv[1], RTLD_NOW);
  EXPECT(library != NULL);
  ompt_start_tool_result_t* (*start)(unsigned, const char*) = dlsym(library, "ompt_start_tool");
  ompt_start_tool_result_t* tool = start(202111, "a play");
  tool->initialize(lookup, 0, &tool->tool_data);
  // The C library stands for the user's code, as this program is the runtime.
  const void* code = FAULT("address") ? (void*)lookup : dlsym(library, "puts");

  if (!FAULT("unborn")) TELL(thread_begin, ompt_thread_initial, &thread);
  TELL(implicit_task, ompt_scope_begin, &region, &initial, 1, 1, ompt_task_initial);
  TELL(task_create, &initial, NULL, &child, ompt_task_explicit, 0, code);
  TELL(sync_region, ompt_sync_region_taskwait, ompt_scope_begin, &region, &initial, code);
  for (int run = FAULT("unfinished") ? 0 : FAULT("twice") ? 2 : 1; run > 0; --run) {
    TELL(task_schedule, &initial, ompt_task_switch, &child);
    TELL(task_schedule, &child, ompt_task_complete, &initial);
  }
  TELL(sync_region, FAULT("mismatch") ? ompt_sync_region_taskgroup : ompt_sync_region_taskwait, ompt_scope_end, &region,
       &initial, code);
  TELL(implicit_task, ompt_scope_end, NULL, &initial, 0, 1, ompt_task_initial);
  if (!FAULT("endless")) TELL(thread_end, &thread);
  if (!FAULT("abandoned")) tool->finalize(&tool->tool_data);
  if (FAULT("late")) TELL(flush, &thread, code);
}
