// The instructions that NVIDIA's math library is made of, and the math functions themselves.
// RUN: %emu-cc -O2 %s -o %t -lm && %run %t
#include <fenv.h>
#include <math.h>

#include "Inputs/bare.h"

#ifdef __NVPTX__
#pragma omp begin declare target

float add_down(float left, float right) NVVM("add.rm.f");
float add_up(float left, float right) NVVM("add.rp.f");
double divide_toward_zero(double left, double right) NVVM("div.rz.d");
float multiply_flushing(float left, float right) NVVM("mul.rn.ftz.f");
double fused(double a, double b, double c) NVVM("fma.rn.d");
float saturate(float value) NVVM("saturate.f");
float narrow_up(double value) NVVM("d2f.rp");
float from_unsigned_down(uint64_t value) NVVM("ull2f.rm");
int32_t to_nearest(double value) NVVM("d2i.rn");
uint32_t to_unsigned_up(float value) NVVM("f2ui.rp");
int32_t high_half(double value) NVVM("d2i.hi");
double from_halves(uint32_t low, uint32_t high) NVVM("lohi.i2d");
int64_t high_product(int64_t left, int64_t right) NVVM("mulhi.ll");
uint32_t unsigned_high_product(uint32_t left, uint32_t right) NVVM("mulhi.ui");
uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) NVVM("prmt");

static bool rounding_goes_the_way_asked(void) {
  const float one = OPAQUE(1.0F);
  return add_up(one, 0x1p-30F) == 0x1.000002p0F && add_down(one, -0x1p-30F) == 0x1.fffffep-1F &&
         OPAQUE(one) + 0x1p-30F == 1 && divide_toward_zero(one, 10) == 0x1.9999999999999p-4 &&
         narrow_up(one + 0x1p-40) == 0x1.000002p0F && from_unsigned_down(OPAQUE(~0ULL)) == 0x1.fffffep63F;
}

static bool floating_point_edges(void) {
  const double near_one = OPAQUE(1 + 0x1p-30);
  return multiply_flushing(OPAQUE(0x1p-100F), 0x1p-30F) == 0 && multiply_flushing(OPAQUE(0x1p-130F), 0x1p30F) == 0 &&
         fused(near_one, near_one, -1) == 0x1p-29 + 0x1p-60 && saturate(OPAQUE(NAN)) == 0 &&
         saturate(OPAQUE(7.0F)) == 1;
}

static bool conversions_saturate(void) {
  return to_nearest(OPAQUE(2.5)) == 2 && to_nearest(OPAQUE(1e30)) == INT32_MAX && to_unsigned_up(OPAQUE(2.1F)) == 3 &&
         to_unsigned_up(OPAQUE(-5.0F)) == 0 && high_half(OPAQUE(1.0)) == 0x3ff00000 &&
         from_halves(1, OPAQUE(0x3ff00000)) == 1 + 0x1p-52;
}

static bool integer_instructions(void) {
  return high_product(OPAQUE(INT64_MIN), 6) == -3 && unsigned_high_product(OPAQUE(~0U), 16) == 15 &&
         permute(OPAQUE(0x33229100U), 0x77665544, 0x9172) == 0xff917722;
}

static bool simple_inline_ptx(void) {
  uint32_t own_lane;
  float quarter;
  __asm__("mov.u32 %0, %%laneid;" : "=r"(own_lane));
  __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(quarter) : "f"(OPAQUE(4.0F)));
  __asm__ volatile("nanosleep.u32 64;" ::: "memory");
  return own_lane == thread() % 32 && quarter == 0.25F;
}

static bool near(double actual, double expected) { return fabs(actual - expected) <= 1e-6 * fabs(expected); }

static bool math_functions(void) {
  const double half = OPAQUE(0.5);
  return near(sin(half), 0.479425538604203) && near(erf(half), 0.520499877813047) &&
         near(powf((float)half, 1.5F), 0.353553390593274) && near(atan2(half, -1), 2.677945044588987) &&
         near(tgamma(half), 1.772453850905516) && fmod(7.25, half) == 0.25 && ldexp(half, OPAQUE(4)) == 8;
}

static bool rounds_to_nearest(void) { return OPAQUE(1.0F) + OPAQUE(0x1p-30F) == 1; }

#pragma omp end declare target
#endif

int main(void) {
  EXPECT_ON_GPU(rounding_goes_the_way_asked, 1, 1);
  EXPECT_ON_GPU(floating_point_edges, 1, 1);
  EXPECT_ON_GPU(conversions_saturate, 1, 1);
  EXPECT_ON_GPU(integer_instructions, 1, 1);
  EXPECT_ON_GPU(simple_inline_ptx, 1, 40);
  EXPECT_ON_GPU(math_functions, 1, 1);

  // The host's mode does not reach the device, nor the device's the host.
  fesetround(FE_UPWARD);
  EXPECT_ON_GPU(rounds_to_nearest, 8, 1);
  EXPECT_EQ(fegetround(), FE_UPWARD);
}
