// Trace records and the profile take their times from CUDA events, which cost nothing without a tool.
// RUN: %gpu-cc --offload=gpu %s -o %t
// RUN: unset DOUBLE_PTXAS
// RUN: %run %t 2>&1 | FileCheck %s --check-prefix=PLAIN --implicit-check-not=event
// RUN: env TRACE=1 %run %t 2>/dev/null | FileCheck %s
// RUN: %heddle profile -o %t.json -- %t 2>%t.report
// RUN: grep -cE '"dur":500(\.0*)?[,}]' %t.json | grep -x 2
// RUN: grep -cE '"dur":125(\.0*)?[,}]' %t.json | grep -x 4

#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>

static ompt_get_record_ompt_t get_record;
static ompt_advance_buffer_cursor_t advance;

static void lend(int device, ompt_buffer_t** buffer, size_t* bytes) { *buffer = malloc(*bytes = 1 << 16); }

static void print(int device, ompt_buffer_t* buffer, size_t bytes, ompt_buffer_cursor_t cursor, int owned) {
  for (int more = bytes != 0; more; more = advance(NULL, buffer, bytes, cursor, &cursor)) {
    const ompt_record_ompt_t* each = get_record(buffer, cursor);
    const ompt_record_target_data_op_t* data = &each->record.target_data_op;
    if (each->type == ompt_callback_target_submit) {
      printf("kernel: %lu ns\n", each->record.target_kernel.end_time - each->time);
    } else if (data->optype != ompt_target_data_alloc && data->optype != ompt_target_data_delete) {
      printf("%zu bytes: %lu ns\n", data->bytes, data->end_time - each->time);
    }
  }
  if (owned) free(buffer);
}

static void on_device(int number, const char* type, ompt_device_t* device, ompt_function_lookup_t lookup,
                      const char* documentation) {
  get_record = (ompt_get_record_ompt_t)lookup("ompt_get_record_ompt");
  advance = (ompt_advance_buffer_cursor_t)lookup("ompt_advance_buffer_cursor");
  ((ompt_set_trace_ompt_t)lookup("ompt_set_trace_ompt"))(device, 1, ompt_callback_target_submit);
  ((ompt_set_trace_ompt_t)lookup("ompt_set_trace_ompt"))(device, 1, ompt_callback_target_data_op);
  ((ompt_start_trace_t)lookup("ompt_start_trace"))(device, lend, print);
}

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t* data) {
  ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_device_initialize, (ompt_callback_t)on_device);
  return 1;
}

static void finalize(ompt_data_t* data) {}

ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return getenv("TRACE") != NULL ? &tool : NULL;
}

int main(void) {
  static char large[1 << 20];
  int sum = 0;
  // The first reduction also uploads its launch's environment, which is not the kernel's time.
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 1000; ++i) sum += i;
#pragma omp target map(large)
  ++large[0];
}

// PLAIN: launch

// CHECK: 4 bytes: 125000 ns
// CHECK-NEXT: kernel: 500000 ns
// CHECK-NEXT: 4 bytes: 125000 ns
// CHECK-NEXT: 1048576 bytes: 125000 ns
// CHECK-NEXT: kernel: 500000 ns
// CHECK-NEXT: 1048576 bytes: 125000 ns
