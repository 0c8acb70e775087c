// The rules of the data environment, as a C program sees them.
// RUN: %offload-cc -O2 -fopenmp-version=60 %s -o %t && %direct %t
// RUN: %clang -O0 -fopenmp-version=60 -fopenmp-targets=%host-triple %s -o %t.stock && %run %t.stock

#include <omp.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

static int is_mapped(const void* pointer) { return omp_target_is_present(pointer, 0); }

static void reference_counts(void) {
  int value = 1;
#pragma omp target enter data map(to : value)
  value = 2;
#pragma omp target enter data map(to : value)
#pragma omp target map(value)
  value += 10;
  EXPECT_EQ(value, 2);
#pragma omp target exit data map(from : value)
  EXPECT_EQ(value, 2);
#pragma omp target exit data map(from : value)
  EXPECT_EQ(value, 11);
  EXPECT(!is_mapped(&value));

#pragma omp target enter data map(alloc : value)
#pragma omp target enter data map(alloc : value)
#pragma omp target map(always, present, tofrom : value)
  value += 100;
  EXPECT_EQ(value, 111);
#pragma omp target exit data map(delete : value)
  EXPECT(!is_mapped(&value));

#pragma omp target data map(ompx_hold, tofrom : value)
  {
#pragma omp target exit data map(delete : value)
#pragma omp target map(present, alloc : value)
    value = 5;
  }
  EXPECT_EQ(value, 5);
}

static void sections_and_pointers(void) {
  int array[16] = {0};
  int* base = array;
  int* inside = array + 6;
  int unmapped = 0;
  int* carried = &unmapped;
  uintptr_t seen = 0;
#pragma omp target data map(base[4 : 8])
#pragma omp target map(from : seen)
  {
    base[4] = 1;
    inside[1] = 2;
    array[11] = 3;
    seen = (uintptr_t)carried;
  }
  EXPECT_EQ(array[4] * 100 + array[7] * 10 + array[11], 123);
  EXPECT_EQ(seen, &unmapped);

  // Items of one construct may overlap, in any order.
#pragma omp target map(inside[0 : 4]) map(base[0 : 8])
  inside[3] = ++base[6] + inside[0] * 0 + 6;
  EXPECT_EQ(array[6] * 10 + array[9], 17);

#pragma omp target enter data map(to : base[0 : 16])
#pragma omp target exit data map(release : base[ : 0])
  EXPECT(!is_mapped(array));
}

struct Grid {
  char tag;
  int count;
  double* cells;
  long unmapped[4];
};

static void members_and_attachment(void) {
  double cells[4] = {1, 2, 3, 4};
  struct Grid grid = {.count = 4, .cells = cells};
#pragma omp target map(grid.count, grid.cells, grid.cells[1 : 2])
  {
    grid.cells[2] += grid.cells[1];
    grid.count = (uintptr_t)&grid.cells % _Alignof(double*) == 0 ? 7 : -1;
  }
  EXPECT_EQ(cells[2], 5);
  EXPECT_EQ(grid.count, 7);
  EXPECT_EQ(grid.cells, cells);

#pragma omp target enter data map(to : grid)
#pragma omp target enter data map(to : grid.cells[0 : 4])
  grid.count = 3;
#pragma omp target update to(grid)
#pragma omp target
  grid.cells[grid.count++] = 40;
  EXPECT_EQ(cells[3], 4);
#pragma omp target update from(grid)
  EXPECT_EQ(grid.count, 4);
  EXPECT_EQ(grid.cells, cells);
#pragma omp target exit data map(from : grid.cells[0 : 4]) map(release : grid)
  EXPECT_EQ(cells[3], 40);
  EXPECT(!is_mapped(&grid) && !is_mapped(cells));
}

static void device_addresses(void) {
  int array[4] = {1, 2, 3, 4};
  int* pointer = array;
#pragma omp target data map(array)
  {
    const void* copy = omp_get_mapped_ptr(array, 0);
    EXPECT(copy != NULL && copy != (void*)array);
#pragma omp target data use_device_ptr(pointer)
    {
      EXPECT_EQ(pointer, copy);
#pragma omp target is_device_ptr(pointer)
      pointer[0] = 10;
    }
#pragma omp target data use_device_addr(array)
    {
      EXPECT_EQ(&array[0], copy);
#pragma omp target has_device_addr(array)
      array[1] = 20;
    }
  }
  EXPECT_EQ(array[0] + array[1], 30);
}

static void private_copies(void) {
  char odd[3] = {1, 2, 3};
  struct {
    _Alignas(256) int value;
  } aligned = {5}, mapped = {6};
  int large[5000];
  for (int index = 0; index < 5000; ++index) large[index] = index;
  volatile uintptr_t addresses[2];
  int sum = 0;
#pragma omp target firstprivate(odd, aligned, large) map(mapped, addresses, sum)
  {
    sum = odd[2] + aligned.value + large[4999] + mapped.value;
    odd[2] = 0, aligned.value = large[4999] = 0;
    addresses[0] = (uintptr_t)&aligned;
    addresses[1] = (uintptr_t)&mapped;
  }
  EXPECT_EQ(sum, 3 + 5 + 4999 + 6);
  EXPECT_EQ(odd[2] + aligned.value + large[4999], 3 + 5 + 4999);
  EXPECT_EQ((addresses[0] | addresses[1]) % 256, 0);
}

static void strided_updates(void) {
  static int box[6][5][200];
  int line[20] = {0};
#pragma omp target data map(to : box, line)
  {
#pragma omp target
    {
      memset(box, 1, sizeof box);
      for (int index = 0; index < 20; ++index) line[index] = 1;
    }
#pragma omp target update from(box[0 : 3 : 2][1 : 2][3 : 60 : 3], line[1 : 4 : 5])
  }
  for (int x = 0; x < 6; ++x) {
    for (int y = 0; y < 5; ++y) {
      for (int z = 0; z < 200; ++z)
        EXPECT_EQ(box[x][y][z] != 0, x % 2 == 0 && y >= 1 && y <= 2 && z % 3 == 0 && z >= 3 && z <= 180);
    }
  }
  for (int index = 0; index < 20; ++index) EXPECT_EQ(line[index], index % 5 == 1);
}

// Clang describes these in other ways.
static void awkward_strided_updates(int count) {
  struct {
    long before;
    int member[8];
  } holder = {0};
  int plane[4][8] = {0};
#pragma omp target data map(to : holder, plane)
  {
#pragma omp target
    {
      memset(&holder, 1, sizeof holder);
      memset(plane, 1, sizeof plane);
    }
#pragma omp target update from(holder.member[1 : 3 : 2], plane[2 : 1][1 : count : 2])
  }
  EXPECT_EQ(holder.before, 0);
  for (int index = 0; index < 8; ++index) {
    const int is_in_section = index % 2 == 1 && index < 2 * count;
    EXPECT(!!holder.member[index] == is_in_section && !!plane[2][index] == is_in_section);
    EXPECT_EQ(plane[1][index] | plane[3][index], 0);
  }
}

int resident = 7;
int linked[3] = {1, 2, 3};
#pragma omp declare target enter(resident) link(linked)

int read_resident(void) { return resident; }
#pragma omp declare target enter(read_resident) indirect

static void globals(void) {
  // Nothing has run yet, so this is what loads the image.
  EXPECT(is_mapped(&resident) && !is_mapped(linked));
  resident = 8;
  int (*function)(void) = read_resident;
  int seen = 0;
#pragma omp target map(seen, linked)
  seen = linked[0] = function() + linked[2];
  EXPECT_EQ(seen, 10);
  EXPECT_EQ(linked[0], 10);
#pragma omp target exit data map(delete : resident)
#pragma omp target update from(resident)
  EXPECT_EQ(resident, 7);
}

int main(void) {
  EXPECT_EQ(omp_get_num_devices(), 1);
  globals();
  reference_counts();
  sections_and_pointers();
  members_and_attachment();
  device_addresses();
  private_copies();
  strided_updates();
  awkward_strided_updates(3);
}
