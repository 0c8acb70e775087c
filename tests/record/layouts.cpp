// Padding is not compared, so no byte that holds a value may be taken for padding.
// RUN: %in-new-folder
// RUN: %heddle c++ --offload=cpu -g -O1 -std=c++23 %s -o same
// RUN: %heddle c++ --offload=cpu -g -O1 -std=c++23 -DVALUE=4 %s -o other
// RUN: %heddle record -o run.heddle -- ./same
// RUN: %heddle replay run.heddle --verify | grep -c ': verified' | grep -x 11
// RUN: %exits 1 %heddle replay run.heddle --verify --image-from other | FileCheck %s

#include <cstdlib>
#include <new>

#ifndef VALUE
#define VALUE 2
#endif

struct Empty {};
struct Mass {
  double mass;
};

struct WithEmptyBase : Mass, Empty {
  int tag;
};

struct WithEmptyMember {
  char flag;
  [[no_unique_address]] Empty nothing;
  int tag;
};

// The debug information describes it only where its constructor is compiled, and that is nowhere.
struct Elsewhere {
  Elsewhere();
  double mass;
};

struct WithDeclaredMember {
  Elsewhere inner;
  int tag;
};

struct Flexible {
  char tag;
  int count;
  double values[];
};

struct Stretched {
  char tag;
  double values[1];
};

struct Shared : virtual Mass {
  int tag;
};

struct WithDistantBase : Shared {
  int more;
};

struct Padded {
  char flag;
  double value;
};

template <typename Real>
struct Solver {
  void step() {
#pragma omp target map(cells)
    cells[0].value = VALUE;
  }
  void bump() {
#pragma omp target map(cells[0 : 1], last)
    last.value = VALUE;
  }

  double before;
  Padded cells[2];
  Real between;
  Padded last;
};

struct Cells {
  Padded own[1];
};

struct WeighedCells : Mass, Cells {
  void step() {
#pragma omp target map(own)
    own[0].value = VALUE;
  }
};

struct View {
  void step() {
#pragma omp target map(cell, flag)
    flag = VALUE;
  }

  Padded& cell;
  double scale;
  char kind;
  char flag;
};

template <std::size_t kSize>
struct Sized {
  void step() {
#pragma omp target map(values[0 : kSize])
    values[1] = VALUE;
  }
  double values[kSize];
};

template <typename Type>
static Type* make() {
  return static_cast<Type*>(std::calloc(1, 256));
}

int main() {
  // CHECK: launch 1 {{.*}} MISMATCH
  // CHECK: derived[0].mass: 2 recorded, 4 replayed
  auto* derived = make<WithEmptyBase>();
#pragma omp target map(derived[0 : 1])
  derived->mass = VALUE;

  // CHECK: launch 2 {{.*}} MISMATCH
  // CHECK: packed[0].flag: 2 recorded, 4 replayed
  auto* packed = make<WithEmptyMember>();
#pragma omp target map(packed[0 : 1])
  packed->flag = VALUE;

  // CHECK: launch 3 {{.*}} MISMATCH
  auto* outer = make<WithDeclaredMember>();
#pragma omp target map(outer[0 : 1])
  outer->inner.mass = VALUE;

  // Past its end, the structure does not repeat.
  // CHECK: launch 4 {{.*}} MISMATCH
  auto* flexible = make<Flexible>();
#pragma omp target map(flexible->values[0 : 4])
  reinterpret_cast<char*>(flexible->values)[9] = VALUE;

  // CHECK: launch 5 {{.*}} MISMATCH
  auto* stretched = make<Stretched>();
#pragma omp target map(stretched->values[0 : 4])
  *(stretched->values + 1) = VALUE;

  // CHECK: launch 6 {{.*}} MISMATCH
  auto* distant = new (make<WithDistantBase>()) WithDistantBase{};
#pragma omp target map(distant[0 : 1])
  reinterpret_cast<double*>(distant)[2] = VALUE;

  // The base of these is the object, and not the member that names them.
  // CHECK: launch 7 {{.*}} MISMATCH
  // CHECK: (*this).cells[0].value: 2 recorded, 4 replayed
  make<Solver<float>>()->step();
  // CHECK: launch 8 {{.*}} MISMATCH
  // CHECK: last.value: 2 recorded, 4 replayed
  make<Solver<double>>()->bump();
  // CHECK: launch 9 {{.*}} MISMATCH
  make<WeighedCells>()->step();
  // CHECK: launch 10 {{.*}} MISMATCH
  View{*make<Padded>()}.step();
  // CHECK: launch 11 {{.*}} MISMATCH
  // CHECK: values[1]: 2 recorded, 4 replayed
  make<Sized<8>>()->step();
}
