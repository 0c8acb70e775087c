#include <atomic>
#include <cstdio>

int main() {
  std::atomic<int> threads{0};
#pragma omp parallel num_threads(3)
  ++threads;
  std::printf("%d threads\n", threads.load());
}
