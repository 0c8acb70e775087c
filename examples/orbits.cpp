// Bodies that attract each other, with two kernels for each step in time. A recording shows what any one launch
// changed, and runs it again without the program.
//
//   heddle c++ --offload=cpu -O2 -g orbits.cpp -o orbits
//   heddle record --force -o orbits.heddle -- ./orbits
//   heddle inspect orbits.heddle
//   heddle diff orbits.heddle --launch 3 || echo "status $?, as the launch changed something"
//   heddle replay orbits.heddle --launch 3 --verify --teams 1,8
#include <cstdio>

constexpr int kCount = 64;
constexpr double kStep = 0.01;

struct Body {
  double x, y, speed_x, speed_y;
};

static void accelerate(Body* bodies) {
#pragma omp target teams distribute parallel for
  for (int self = 0; self < kCount; ++self) {
    for (int other = 0; other < kCount; ++other) {
      const double dx = bodies[other].x - bodies[self].x;
      const double dy = bodies[other].y - bodies[self].y;
      const double pull = kStep / (dx * dx + dy * dy + 0.1);
      bodies[self].speed_x += pull * dx;
      bodies[self].speed_y += pull * dy;
    }
  }
}

static void move(Body* bodies) {
#pragma omp target teams distribute parallel for
  for (int self = 0; self < kCount; ++self) {
    bodies[self].x += kStep * bodies[self].speed_x;
    bodies[self].y += kStep * bodies[self].speed_y;
  }
}

int main() {
  Body bodies[kCount];
  for (int index = 0; index < kCount; ++index) bodies[index] = {index % 8 * 1.0, index * 0.125, 0, 0};
#pragma omp target data map(bodies)
  for (int step = 0; step < 3; ++step) {
    accelerate(bodies);
    move(bodies);
  }
  std::printf("the first body is at %.4f, %.4f\n", bodies[0].x, bodies[0].y);
}
