// The same work in CUDA C++. Each function returns once its result is ready, as a target region does.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void cuda_triad(double* a, const double* b, const double* c, int length, int threads);
double cub_sum_doubles(const double* values, int length);
float cub_sum_floats(const float* values, int length);
void cuda_stencil(double* a, const double* b, int rows, int columns);
void cub_sum_rows(double* sums, const double* values, int rows, int columns);
/// Copies `values` to `scratch` on the GPU, adds 1 to each, and copies them back.
void cuda_copy_and_increment(double* values, double* scratch, int length);
/// One call of cuLaunchKernel, and one of cuStreamSynchronize.
void driver_increment(int* counter);
const char* cuda_device_name(void);

#ifdef __cplusplus
}
#endif
