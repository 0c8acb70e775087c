// Mappers, lambdas, and objects with constructors.
// RUN: %offload-cxx -O1 -fopenmp-version=52 -Wno-openmp-mapping %s -o %t && %direct %t | FileCheck %s

#include <omp.h>

#include "check.h"

struct Series {
  int length;
  int* values;
};
#pragma omp declare mapper(Series series) map(series, series.values[0 : series.length])
#pragma omp declare mapper(values_only : Series series) map(to : series.length) map(series.values[0 : series.length])

struct Table {
  int rows;
  Series* series;
};
#pragma omp declare mapper(Table table) map(table, table.series[0 : table.rows])

// So many that the compiler's 16-bit index of an item's structure wraps round.
static void nested_mappers() {
  constexpr int kRows = 40000;
  static int values[kRows][2];
  static Series series[kRows];
  for (int row = 0; row < kRows; ++row) series[row] = {2, values[row]};
  Table table{kRows, series};
#pragma omp target map(table)
  for (int row = 0; row < table.rows; ++row) table.series[row].values[1] = row + table.series[row].length++;
  EXPECT_EQ(table.series, series);
  for (int row = 0; row < kRows; ++row) {
    EXPECT(series[row].values == values[row] && series[row].length == 3 && values[row][1] == row + 2);
    EXPECT(!omp_target_is_present(values[row], 0));
  }
}

static void modifiers_reach_through_mappers() {
  int values[2] = {1, 2};
  Series series{2, values};
#pragma omp target enter data map(to : series)
#pragma omp target enter data map(to : series)
  values[0] = 10;
#pragma omp target map(always, tofrom : series)
  series.values[1] += series.values[0];
  EXPECT_EQ(values[1], 12);
  values[1] = 0;
#pragma omp target update from(series)
  EXPECT_EQ(values[1], 12);
#pragma omp target exit data map(delete : series)
  EXPECT(!omp_target_is_present(&series, 0) && !omp_target_is_present(values, 0));

#pragma omp target map(mapper(values_only), tofrom : series)
  series.values[--series.length] = 5;
  EXPECT_EQ(series.length * 10 + values[1], 25);
}

static void lambdas() {
  int counter = 1;
  int array[2] = {5, 6};
  int* pointer = array;
  const auto by_reference = [&counter] { counter *= 3; };
  const auto by_both = [&counter, pointer] { counter += pointer[1]++; };
#pragma omp target data map(counter, array)
  {
#pragma omp target
    by_both();
#pragma omp target map(tofrom : by_reference)
    by_reference();
    EXPECT_EQ(counter * 10 + array[1], 16);
  }
  EXPECT_EQ(counter * 10 + array[1], 217);
  by_reference();
  EXPECT_EQ(counter, 63);
}

#pragma omp begin declare target
struct Announcer {
  Announcer() noexcept : device(omp_get_device_num()) { printf("constructed on %d\n", device); }
  virtual ~Announcer() { printf("destroyed on %d\n", device); }
  int device;
};
Announcer announcer;
#pragma omp end declare target

// CHECK: constructed on 1
// CHECK-NEXT: constructed on 0
// CHECK-NEXT: done
// CHECK-DAG: destroyed on 0
// CHECK-DAG: destroyed on 1
int main() {
  int device = -1;
#pragma omp target map(from : device)
  device = announcer.device;
  EXPECT_EQ(device, 0);
  nested_mappers();
  modifiers_reach_through_mappers();
  lambdas();
  puts("done");
}
