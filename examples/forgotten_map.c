// A porting mistake: the structure is mapped, but not the cells that it points to. On the host's processors the program
// still gives the right answer, and on a GPU it crashes. `heddle check` names the line and the member.
//
//   heddle cc --offload=cpu -O2 -g forgotten_map.c -o grid
//   heddle check -- ./grid || echo "status $?"
#include <stdio.h>
#include <stdlib.h>

struct Grid {
  int count;
  double* cells;
};

int main(void) {
  struct Grid grid = {1000, calloc(1000, sizeof(double))};
#pragma omp target teams distribute parallel for map(grid)
  for (int index = 0; index < grid.count; ++index) grid.cells[index] += 0.5 * index;
  printf("the last cell holds %g\n", grid.cells[grid.count - 1]);
  free(grid.cells);
  return 0;
}
