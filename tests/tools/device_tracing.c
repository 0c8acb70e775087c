// The plain target callbacks, the device entry points, and finalisation, on each device that is built.
// RUN: %heddle cc --offload=cpu -O1 -I%S/../support %s -o %t.cpu
// RUN: %run %t.cpu
// RUN: test ! -e %build-dir/lib/heddle/emu.so || { %heddle cc --offload=gpu -O1 -I%S/../support %s -o %t.gpu && \
// RUN:   env HEDDLE_DEVICE=emu HEDDLE_CACHE_SIZE=0 %run %t.gpu; }
#include <omp-tools.h>
#include <omp.h>
#include <string.h>

#include "check.h"

#define DEVICE_ENTRY_POINTS(each)                                                                                     \
  each(advance_buffer_cursor) each(flush_trace) each(get_device_num_procs) each(get_device_time)                      \
      each(get_record_abstract) each(get_record_native) each(get_record_ompt) each(get_record_type) each(pause_trace) \
          each(set_trace_native) each(set_trace_ompt) each(start_trace) each(stop_trace) each(translate_time)
#define DECLARE(name) static ompt_##name##_t name;
#define LOOK_UP(name) EXPECT(((name) = (ompt_##name##_t)lookup("ompt_" #name)) != NULL);
DEVICE_ENTRY_POINTS(DECLARE)
DECLARE(set_callback)
DECLARE(finalize_tool)
DECLARE(get_num_devices)
DECLARE(get_target_info)
DECLARE(get_state)

static ompt_device_t* device;
/// A letter for each callback.
static char story[256];
static size_t buffer_size = 4096;
static int lent, requests, record_count, mapped_items;
static ompt_record_ompt_t records[64];
static ompt_id_t latest_target;
static void* latest_block;
static int data[100], other[3];

static void note(int letter) {
  EXPECT(strlen(story) + 1 < sizeof story);
  story[strlen(story)] = (char)letter;
}

static void expect_story(const char* expected) {
  if (strcmp(story, expected) != 0) fprintf(stderr, "the story is %s, not %s\n", story, expected);
  EXPECT_EQ(strcmp(story, expected), 0);
  memset(story, 0, sizeof story);
}

static void on_request(int number, ompt_buffer_t** buffer, size_t* size) {
  EXPECT_EQ(number, 0);
  ++requests;
  *size = buffer_size;
  *buffer = buffer_size != 0 ? malloc(buffer_size) : NULL;
  lent += buffer_size != 0;
}

static void on_complete(int number, ompt_buffer_t* buffer, size_t size, ompt_buffer_cursor_t cursor, int is_owned) {
  EXPECT(number == 0 && is_owned && size <= buffer_size);
  for (int more = size != 0; more; more = advance_buffer_cursor(device, buffer, size, cursor, &cursor)) {
    EXPECT_EQ(get_record_type(buffer, cursor), ompt_record_ompt);
    const ompt_record_ompt_t* record = get_record_ompt(buffer, cursor);
    records[record_count++ % 64] = *record;
    if (record->type != ompt_callback_target_map) continue;
    const ompt_record_target_map_t* map = &record->record.target_map;
    for (unsigned item = 0; item < map->nitems; ++item, ++mapped_items)
      EXPECT_EQ(map->bytes[item], map->host_addr[item] == data ? sizeof data : sizeof other);
  }
  EXPECT_EQ(flush_trace(device), 1);  // Must not wait for itself.
  free(buffer);
  --lent;
}

static void on_initialize(int number, const char* type, ompt_device_t* handle, ompt_function_lookup_t lookup,
                          const char* documentation) {
  (void)documentation;
  note('I');
  EXPECT(number == 0 && (strncmp(type, "cpu", 3) == 0 || strncmp(type, "emu", 3) == 0));
  device = handle;
  DEVICE_ENTRY_POINTS(LOOK_UP)
  EXPECT(lookup("ompt_set_callback") == NULL);
}

static void on_finalize(int number) { note(number == 0 && lent == 0 ? 'F' : '?'); }
static void on_load(void) { note('L'); }
static void on_unload(void) { note('U'); }

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int number, ompt_data_t* task, ompt_id_t id) {
  EXPECT(number == 0 && task != NULL && (id == latest_target) == (endpoint == ompt_scope_end));
  latest_target = id;
  note(endpoint == ompt_scope_end ? ')' : kind == ompt_target_nowait ? '[' : '(');
}

static void on_data(ompt_id_t target, ompt_id_t id, ompt_target_data_op_t type, void* source, int source_number,
                    void* destination, int destination_number) {
  EXPECT(target == latest_target && id != 0);
  const int plain = (int)type % 16;
  note((char)((type == (ompt_target_data_op_t)plain ? "?atfd" : "?ATFD")[plain]));
  if (plain == ompt_target_data_alloc && source == data) latest_block = destination;
  if (plain == ompt_target_data_transfer_to_device && source == data)
    EXPECT(destination == latest_block && source_number == 1 && destination_number == 0);
}

static void on_map(ompt_id_t target, unsigned count, void** hosts, void** devices, size_t* sizes, unsigned* flags) {
  note('m');
  EXPECT_EQ(target, latest_target);
  if (count != 1) return;
  EXPECT(hosts[0] == data && devices[0] == latest_block && sizes[0] == sizeof data);
  EXPECT_EQ(flags[0], ompt_target_map_flag_to | ompt_target_map_flag_from);
}

static void on_submit(ompt_id_t target, ompt_id_t id, unsigned teams) {
  note((char)('0' + teams));
  uint64_t number = 9;
  ompt_id_t current_target, current_id;
  EXPECT_EQ(get_target_info(&number, &current_target, &current_id), 1);
  EXPECT(number == 0 && current_target == target && current_id == id);
  EXPECT_EQ(get_state(NULL), ompt_state_wait_target);
}

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t* tool) {
  (void)tool;
  LOOK_UP(set_callback);
  LOOK_UP(finalize_tool);
  LOOK_UP(get_num_devices);
  LOOK_UP(get_target_info);
  LOOK_UP(get_state);
  // Before any construct, the devices are counted, and the host has the number that data operations give it.
  EXPECT(get_num_devices() == 1 && host == 1);
#define SET(event, function) \
  EXPECT_EQ(set_callback(ompt_callback_##event, (ompt_callback_t)(function)), ompt_set_always)
  SET(device_initialize, on_initialize);
  SET(device_finalize, on_finalize);
  SET(device_load, on_load);
  SET(device_unload, on_unload);
  SET(target, on_target);
  SET(target_data_op, on_data);
  SET(target_map, on_map);
  SET(target_submit, on_submit);
  return 1;
}

static void finalize(ompt_data_t* tool) { note(tool != NULL ? '.' : '?'); }

ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  (void)version, (void)runtime;
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  return &tool;
}

/// Runs one region, and gives the number of records that a flush then has delivered.
static int traced_region(void) {
  memset(story, 0, sizeof story);
  record_count = 0;
#pragma omp target teams distribute num_teams(3) map(tofrom : data)
  for (int index = 0; index < 100; ++index) ++data[index];
  if (device != NULL) EXPECT_EQ(flush_trace(device), 1);
  EXPECT_EQ(lent, 0);
  return record_count;
}

static void check_records(void) {
  const double before = omp_get_wtime();
  EXPECT_EQ(traced_region(), 8);
  const ompt_callbacks_t operation = ompt_callback_target_data_op;
  const ompt_callbacks_t types[] = {ompt_callback_target,        operation, operation, ompt_callback_target_map,
                                    ompt_callback_target_submit, operation, operation, ompt_callback_target};
  for (int index = 0; index < 8; ++index) {
    EXPECT(records[index].type == types[index] && records[index].target_id == latest_target);
    EXPECT(index == 0 || records[index - 1].time <= records[index].time);
  }
  const ompt_record_target_kernel_t* kernel = &records[4].record.target_kernel;
  EXPECT(kernel->requested_num_teams == 3 && kernel->granted_num_teams == 3);
  EXPECT(records[4].time < kernel->end_time && kernel->end_time <= records[5].time);
  EXPECT(before <= translate_time(device, records[0].time) && records[7].time <= get_device_time(device));
  EXPECT(translate_time(device, records[7].time) <= omp_get_wtime());
}

static void check_buffers(void) {
  buffer_size = 0;
  requests = 0;
  EXPECT(traced_region() == 0 && requests > 0);
  buffer_size = 8;
  EXPECT_EQ(traced_region(), 0);
  // One record at a time, and maps split into single items.
  buffer_size = sizeof(ompt_record_ompt_t) + 32;
  mapped_items = 0;
#pragma omp target data map(to : data, other)
  EXPECT_EQ(flush_trace(device), 1);
  EXPECT(flush_trace(device) == 1 && mapped_items == 4);
  buffer_size = 4096;
}

int main(void) {
  EXPECT_EQ(traced_region(), 0);
  expect_story("IL(atm3fd)");
  EXPECT(get_num_devices() == omp_get_num_devices() && get_device_num_procs(device) > 0);
  EXPECT_EQ(get_target_info(NULL, NULL, NULL), 0);
#pragma omp target map(tofrom : data) nowait
  ++data[0];
#pragma omp taskwait
  expect_story("[ATm1FD)");

  EXPECT_EQ(set_trace_native(device, 1, ompt_native_kernel_execution), ompt_set_never);
  EXPECT_EQ(set_trace_ompt(device, 1, ompt_callback_work), ompt_set_never);
  EXPECT_EQ(start_trace(device, on_request, on_complete), 1);
  EXPECT(traced_region() == 0 && requests == 0);
  EXPECT_EQ(set_trace_ompt(device, 1, ompt_callback_target_submit_emi), ompt_set_always);
  EXPECT(traced_region() == 1 && records[0].type == ompt_callback_target_submit_emi);
  EXPECT(set_trace_ompt(device, 1, 0) >= ompt_set_sometimes);
  check_records();
  check_buffers();
  EXPECT(pause_trace(device, 1) == 1 && traced_region() == 0);
  EXPECT(pause_trace(device, 0) == 1 && traced_region() == 8);
  EXPECT(stop_trace(device) == 1 && traced_region() == 0);

  EXPECT_EQ(start_trace(device, on_request, on_complete), 1);
#pragma omp target update to(data)
  expect_story("(atm3fd)()");
  finalize_tool();
  EXPECT_EQ(record_count, 2);
  expect_story("UF.");
  const int earlier = data[1];
  EXPECT(traced_region() == 0 && data[1] == earlier + 1);
  expect_story("");
}
