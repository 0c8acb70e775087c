#include <cuda.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>

#include "../../tests/support/check.h"
#include "peers.h"

namespace {

__global__ void triad(double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c, int length) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length) a[i] = b[i] + 3 * c[i];
}

__global__ void stencil(double* __restrict__ a, const double* __restrict__ b, int columns) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = (blockIdx.y + 1) * columns + x;
  if (x > 0 && x < columns - 1) a[i] = b[i - columns] + b[i - 1] + b[i + 1] + b[i + columns];
}

constexpr int kThreads = 256;

__global__ void sum_rows(double* __restrict__ sums, const double* __restrict__ values, int columns) {
  double total = 0;
  for (int x = threadIdx.x; x < columns; x += kThreads) total += values[blockIdx.x * columns + x];
  total = cub::BlockReduce<double, kThreads>().Sum(total);
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

__global__ void increment_each(double* values, int length) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length) ++values[i];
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

int blocks_for(int length, int threads = kThreads) { return (length + threads - 1) / threads; }

void finish() {
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(resources().stream), cudaSuccess);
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
  triad<<<blocks_for(length, threads), threads, 0, resources().stream>>>(a, b, c, length);
  finish();
}

void cuda_stencil(double* a, const double* b, int rows, int columns) {
  stencil<<<dim3(blocks_for(columns), rows - 2), kThreads, 0, resources().stream>>>(a, b, columns);
  finish();
}

void cub_sum_rows(double* sums, const double* values, int rows, int columns) {
  sum_rows<<<rows, kThreads, 0, resources().stream>>>(sums, values, columns);
  finish();
}

void cuda_copy_and_increment(double* values, double* scratch, int length) {
  const cudaStream_t stream = resources().stream;
  const size_t bytes = length * sizeof *values;
  EXPECT_EQ(cudaMemcpyAsync(scratch, values, bytes, cudaMemcpyHostToDevice, stream), cudaSuccess);
  increment_each<<<blocks_for(length), kThreads, 0, stream>>>(scratch, length);
  EXPECT_EQ(cudaMemcpyAsync(values, scratch, bytes, cudaMemcpyDeviceToHost, stream), cudaSuccess);
  finish();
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
