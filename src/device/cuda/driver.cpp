#include "device/cuda/driver.hpp"

#include <dlfcn.h>

#include "base/text.hpp"

namespace heddle::device::cuda {

Driver driver;

Status load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Error{format("there is no NVIDIA driver (%s)", dlerror())};
#define HEDDLE_LOAD(name, version, parameters)                                           \
  driver.name = reinterpret_cast<decltype(driver.name)>(dlsym(library, #name #version)); \
  if (driver.name == nullptr) return Error{"the NVIDIA driver is too old: it lacks " #name #version};
  HEDDLE_CUDA_FUNCTIONS(HEDDLE_LOAD)
#undef HEDDLE_LOAD
  return check(driver.cuInit(0), "start the NVIDIA driver");
}

Error driver_error(Code code, const char* action) {
  const char* text = nullptr;
  if (driver.cuGetErrorString(code, &text) != CUDA_SUCCESS) text = "unknown error";
  return Error{format("cannot %s: %s (CUDA error %d)", action, text, code)};
}

}  // namespace heddle::device::cuda
