#include "heddle/gpu_flags.hpp"

#include <fmt/format.h>

#include <charconv>

#include "heddle/installation.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {

Words clang_gpu_flags(const std::string& device) {
  constexpr int kOldestArchitecture = 70;
  Words flags{"--start-no-unused-arguments"};
  if (device == "gpu") {
    // The real architecture is chosen, and the runtime linked, when the program runs. Naming a version of PTX spares
    // Clang from asking a toolkit for one.
    flags.insert(flags.end(),
                 {"--offload-arch=sm_70", "--cuda-feature=+ptx70", "-Xlinker",
                  "--device-compiler=--cuda-feature=+ptx70", "-nogpulib", "-nogpuinc", "-fopenmp-target-jit"});
  } else if (int number = 0; device.starts_with("sm_")) {
    std::from_chars(device.data() + 3, device.data() + device.size(), number);
    if (number < kOldestArchitecture) {
      throw Failure(kBadUsage, fmt::format("--offload needs sm_{} or later, not '{}'", kOldestArchitecture, device));
    }
    flags.insert(flags.end(), {"--offload-arch=" + device, "-foffload-lto", "-Wno-unknown-cuda-version",
                               "-Xoffload-linker", "-L" + require_installed("nvptx")});
    // See __kmpc_parallel_60 in gpu/kernel.cpp.
    flags.insert(flags.end(), {"-Xoffload-linker", "-mllvm=-openmp-opt-disable-internalization"});
  } else {
    throw Failure(kBadUsage, fmt::format("--offload takes cpu, gpu or an architecture such as sm_90, not '{}'\n"
                                         "  hint: code for 'gpu' runs on the cuda device and on the emulator",
                                         device));
  }
  // Folding turns the default chunk of `distribute` into a number, which gpu/static_loops.cpp would have to respect.
  const std::string no_folding = "-mllvm=-openmp-opt-disable-folding";
  flags.insert(flags.end(), {"-Xarch_device", no_folding, "-Xoffload-linker", no_folding, "--end-no-unused-arguments"});
  return flags;
}

}  // namespace heddle::command
