// Several devices, the device memory routines, and interop.
// RUN: %offload-cc -O1 -fopenmp-version=52 %s -o %t && env HEDDLE_CPU_DEVICES=3 OMP_DEFAULT_DEVICE=1 %direct %t

#include <omp.h>
#include <string.h>

#include "check.h"

void* llvm_omp_target_alloc_host(size_t size, int device);
void llvm_omp_target_free_host(void* pointer, int device);

enum { kHost = 3 };

int visits;
#pragma omp declare target enter(visits)

static int device_that_runs(void) {
  int device = -1;
#pragma omp target map(from : device)
  device = omp_get_device_num();
  return device;
}

static void numbering(void) {
  EXPECT_EQ(omp_get_num_devices(), 3);
  EXPECT_EQ(omp_get_initial_device(), kHost);
  EXPECT_EQ(omp_get_device_num(), kHost);
  EXPECT_EQ(device_that_runs(), 1);
  omp_set_default_device(kHost);
  EXPECT_EQ(device_that_runs(), kHost);
  omp_set_default_device(0);
  for (int device = 0; device <= kHost; ++device) {
    int seen[2];
#pragma omp target teams distribute parallel for device(device) map(from : seen)
    for (int index = 0; index < 2; ++index) {
      seen[index] = omp_get_device_num();
#pragma omp atomic
      ++visits;
    }
    EXPECT(seen[0] == device && seen[1] == device);
    EXPECT_EQ(omp_get_device_from_uid(omp_get_uid_from_device(device)), device);
  }
  EXPECT_EQ(visits, 2);
  visits = 0;
#pragma omp target update from(visits) device(2)
  EXPECT_EQ(visits, 2);
  EXPECT_EQ(omp_get_device_from_uid("no such device"), omp_invalid_device);
}

static void copies(void) {
  // More than passes between two devices in one piece.
  enum { kSize = 5 << 20 };
  static unsigned char host[kSize];
  void* first = omp_target_alloc(kSize, 0);
  void* second = omp_target_alloc(kSize, 2);
  EXPECT_EQ(omp_target_memset(first, 7, kSize, 0), first);
  EXPECT_EQ(omp_target_memcpy(first, "abc", 2, kSize - 2, 1, 0, kHost), 0);
  EXPECT_EQ(omp_target_memcpy(first, first, 1, 0, kSize - 1, 0, 0), 0);
  EXPECT_EQ(omp_target_memcpy(second, first, kSize, 0, 0, 2, 0), 0);
  EXPECT_EQ(omp_target_memcpy(host, second, kSize, 0, 0, -1, 2), 0);
  EXPECT(host[0] == 'c' && host[kSize - 2] == 'b' && host[kSize - 1] == 'c');
  for (int index = 1; index < kSize - 2; ++index) EXPECT_EQ(host[index], 7);

  EXPECT(omp_target_memcpy(host, second, 1, 0, 0, kHost, 9) != 0);
  EXPECT(omp_target_alloc(8, 9) == NULL && omp_target_alloc(0, 0) == NULL && omp_target_alloc(~0UL, 0) == NULL);
  omp_target_free(first, 0);
  omp_target_free(second, 2);
}

static void boxes(void) {
  int source[3][4][5];
  int back[4][3][5] = {0};
  for (int index = 0; index < 60; ++index) (&source[0][0][0])[index] = index + 1;
  void* on_device = omp_target_alloc(sizeof back, 1);
  const size_t source_extents[] = {3, 4, 5};
  const size_t extents[] = {4, 3, 5};
  const size_t from[] = {1, 2, 0};
  const size_t to[] = {2, 1, 0};
  EXPECT(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 1, kHost) >= 3);
  for (size_t width = 2; width <= 5; width += 3) {
    const size_t lengths[] = {2, 2, width};
    omp_target_memset(on_device, 0, sizeof back, 1);
    EXPECT_EQ(
        omp_target_memcpy_rect(on_device, source, sizeof(int), 3, lengths, to, from, extents, source_extents, 1, kHost),
        0);
    omp_target_memcpy(back, on_device, sizeof back, 0, 0, kHost, 1);
    for (size_t index = 0; index < 60; ++index) {
      const size_t x = index / 15, y = index / 5 % 3, z = index % 5;
      EXPECT_EQ(back[x][y][z], x >= 2 && y >= 1 && z < width ? source[x - 1][y + 1][z] : 0);
    }
  }
  omp_target_free(on_device, 1);
}

static void asynchronous_copies(void) {
  int* on_device = omp_target_alloc(4 * sizeof(int), 0);
  int back[2][2] = {0};
  int last = 0;
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : on_device)
  omp_target_memset_async(on_device, 1, 4 * sizeof(int), 0, 1, &order);
#pragma omp target is_device_ptr(on_device) nowait depend(inout : on_device)
  on_device[3] -= 0x01010100;
  size_t lengths[] = {2, 2};
  const size_t origin[] = {0, 0};
  EXPECT_EQ(omp_target_memcpy_rect_async(back, on_device, sizeof(int), 2, lengths, origin, origin, lengths, lengths,
                                         kHost, 0, 1, &order),
            0);
  lengths[0] = lengths[1] = 0;
  EXPECT_EQ(omp_target_memcpy_async(&last, on_device, sizeof last, 0, 3 * sizeof(int), kHost, 0, 1, &order), 0);
#pragma omp taskwait
  EXPECT(back[0][0] == 0x01010101 && back[1][1] == 1 && last == 1);
  omp_target_free(on_device, 0);
}

static void association(void) {
  int host[4] = {1, 2, 3, 4};
  int* storage = llvm_omp_target_alloc_host(32, 0);
  EXPECT(omp_target_is_accessible(host, 4, 0) && !omp_target_is_accessible(host, 4, 9));
  EXPECT_EQ(omp_target_associate_ptr(host, storage, sizeof host, 16, 0), 0);
  EXPECT_EQ(omp_target_associate_ptr(host, storage, sizeof host, 16, 0), 0);
  EXPECT(omp_target_associate_ptr(host, storage, sizeof host, 0, 0) != 0);
  EXPECT_EQ(omp_get_mapped_ptr(host + 1, 0), storage + 5);
#pragma omp target map(always, to : host)
  host[0] += host[3];
#pragma omp target exit data map(delete : host)
  EXPECT(omp_target_is_present(host, 0) && !omp_target_is_present(host, 1) && storage[4] == 5 && host[0] == 1);
  EXPECT_EQ(omp_target_disassociate_ptr(host, 0), 0);
  EXPECT(!omp_target_is_present(host, 0) && omp_target_disassociate_ptr(&visits, 0) != 0);
  llvm_omp_target_free_host(storage, 0);
}

static void interop(void) {
  omp_interop_t object = omp_interop_none;
  int value = 0;
  int code = 99;
#pragma omp target nowait map(value) depend(out : value)
  value = 1;
#pragma omp interop init(targetsync : object) device(2) depend(in : value)
  EXPECT_EQ(value, 1);
  EXPECT_EQ(omp_get_interop_int(object, omp_ipr_device_num, &code), 2);
  EXPECT_EQ(code, omp_irc_success);
  EXPECT(omp_get_interop_ptr(object, omp_ipr_device_num, &code) == NULL && code == omp_irc_type_int);
  EXPECT(omp_get_interop_ptr(object, omp_ipr_targetsync, &code) == NULL && code == omp_irc_no_value);
  EXPECT(omp_get_interop_int(object, (omp_interop_property_t)-20, &code) == 0 && code == omp_irc_out_of_range);
  EXPECT_EQ(strcmp(omp_get_interop_name(object, omp_ipr_vendor_name), "vendor_name"), 0);
#pragma omp interop use(object)
#pragma omp interop destroy(object)
  EXPECT(object == omp_interop_none);
  EXPECT(omp_get_interop_str(object, omp_ipr_fr_name, &code) == NULL && code == omp_irc_empty);
}

int main(void) {
  numbering();
  copies();
  boxes();
  asynchronous_copies();
  association();
  interop();
}
