#include <cuda.h>

#include <cub/device/device_reduce.cuh>

#include "../../tests/support/check.h"
#include "peers.h"

namespace {

__global__ void triad(double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c, int length) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length) a[i] = b[i] + 3 * c[i];
}

__global__ void increment(int* counter) { ++*counter; }

/// Made once, so that no row pays for an allocation.
struct Resources {
  cudaStream_t stream;
  size_t scratch_bytes = 1 << 20;
  void* scratch;
  void* result;  ///< Pinned, so that CUB writes the sum straight to the host.
  cudaFunction_t increment_function;

  Resources() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    EXPECT_EQ(cudaMalloc(&scratch, scratch_bytes), cudaSuccess);
    EXPECT_EQ(cudaMallocHost(&result, sizeof(double)), cudaSuccess);
    EXPECT_EQ(cudaGetFuncBySymbol(&increment_function, reinterpret_cast<const void*>(increment)), cudaSuccess);
  }
};

Resources& resources() {
  static Resources made;
  return made;
}

template <typename T>
T sum(const T* values, int length) {
  Resources& own = resources();
  T* result = static_cast<T*>(own.result);
  EXPECT_EQ(cub::DeviceReduce::Sum(own.scratch, own.scratch_bytes, values, result, length, own.stream), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(own.stream), cudaSuccess);
  return *result;
}

}  // namespace

void cuda_triad(double* a, const double* b, const double* c, int length, int threads) {
  triad<<<(length + threads - 1) / threads, threads, 0, resources().stream>>>(a, b, c, length);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(resources().stream), cudaSuccess);
}

double cub_sum_doubles(const double* values, int length) { return sum(values, length); }
float cub_sum_floats(const float* values, int length) { return sum(values, length); }

void driver_increment(int* counter) {
  const Resources& own = resources();
  void* arguments[] = {&counter};
  EXPECT_EQ(cuLaunchKernel(own.increment_function, 1, 1, 1, 1, 1, 1, 0, own.stream, arguments, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(own.stream), CUDA_SUCCESS);
}

const char* cuda_device_name(void) {
  static cudaDeviceProp properties;
  EXPECT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  return properties.name;
}
