// Heat spreads along a rod, of which each MPI rank keeps a piece on its device.
//
//   heddle cc --offload=cpu -g -O2 halo.c -o halo $(mpicc --showme:compile) $(mpicc --showme:link)
//   mpirun -n 2 heddle profile -o trace.json -- ./halo
//   heddle merge -o trace.json trace.rank*.json
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

enum { kCells = 10000, kSteps = 20 };

// The first and the last cell are copies of the neighbours'.
static double rod[kCells + 2];
static double next[kCells + 2];

static void exchange(int left, int right) {
#pragma omp target update from(rod[1])
#pragma omp target update from(rod[kCells])
  // The ends of the whole rod are insulated.
  rod[0] = rod[1];
  rod[kCells + 1] = rod[kCells];
  MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[kCells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&rod[kCells], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
#pragma omp target update to(rod[0])
#pragma omp target update to(rod[kCells + 1])
}

static void spread(void) {
#pragma omp target teams distribute parallel for
  for (int cell = 1; cell <= kCells; ++cell) next[cell] = (rod[cell - 1] + 2 * rod[cell] + rod[cell + 1]) / 4;
#pragma omp target teams distribute parallel for
  for (int cell = 1; cell <= kCells; ++cell) rod[cell] = next[cell];
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) rod[kCells] = 1000;

#pragma omp target data map(tofrom : rod) map(alloc : next)
  for (int step = 0; step < kSteps; ++step) {
    exchange(rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
    spread();
  }

  double heat = 0;
  for (int cell = 1; cell <= kCells; ++cell) heat += rod[cell];
  printf("rank %d of %d holds %.1f of the heat, with %d thread(s)\n", rank, ranks, heat, omp_get_max_threads());
  MPI_Finalize();
}
