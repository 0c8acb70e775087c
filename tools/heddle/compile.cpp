// heddle cc, c++ and fc: the stock compilers, with the flags that link Heddle and build for its devices.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/flang_jobs.hpp"
#include "heddle/gpu_flags.hpp"
#include "heddle/installation.hpp"
#include "heddle/program.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

#if defined(__x86_64__)
constexpr std::string_view kHostTriple = "x86_64-pc-linux-gnu";
#else
constexpr std::string_view kHostTriple = "aarch64-unknown-linux-gnu";
#endif

std::string find_compiler(const char* variable, const std::string& name) {
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen != '\0') return find_program(chosen);
  for (const std::string& candidate : {name + "-22", name}) {
    try {
      return find_program(candidate);
    } catch (const Failure& failure) {
      if (failure.status() != kNotFound) throw;
    }
  }
  const char* packages = name == "flang" ? "flang-22" : "clang-22 libomp-22-dev";
  throw Failure(kNotFound,
                fmt::format("neither {0}-22 nor {0} is on PATH\n  hint: install LLVM 22's (on Debian: {1} "
                            "clang-tools-22 llvm-22), or name it in {2}; GCC's programs need only 'heddle run'",
                            name, packages, variable));
}

std::string instrumenting_flags() {
  require_installed("instrument.so");
  return in_lib_directory("heddle/check.cfg");
}

/// The words after the subcommand.
class Request {
 public:
  explicit Request(const Invocation& given) {
    constexpr std::string_view kOffload = "--offload=";
    for (const std::string& word : given.operands) {
      if (word.starts_with(kOffload)) {
        device_ = word.substr(kOffload.size());
      } else if (word == "--offload") {
        throw Failure(kBadUsage, "--offload needs its target after '=', as in --offload=cpu");
      } else if (word == "--check") {
        passed_on_.insert(passed_on_.begin(), "--config=" + instrumenting_flags());
      } else {
        passed_on_.push_back(word);
      }
    }
  }

  /// Empty unless it asks for GPU code.
  std::optional<std::string> gpu() const { return device_ != "cpu" ? device_ : std::nullopt; }

  Words command(const std::string& compiler, const Words& gpu_flags) const {
    Words words{compiler, "--config=" + in_lib_directory("heddle/compiler.cfg")};
    if (device_ == "cpu") words.push_back(fmt::format("-fopenmp-targets={}", kHostTriple));
    words.append_range(gpu_flags);
    words.append_range(passed_on_);
    return words;
  }

 private:
  std::optional<std::string> device_;
  Words passed_on_;
};

int run_clang(const std::string& compiler, const Request& request) {
  const std::optional<std::string> gpu = request.gpu();
  execute(compiler, request.command(compiler, gpu ? clang_gpu_flags(*gpu) : Words()));
}

int run_flang(const std::string& compiler, const Request& request) {
  const std::optional<std::string> gpu = request.gpu();
  if (!gpu) execute(compiler, request.command(compiler, {}));
  // Flang's driver knows few of Clang's flags, so what they would tell the device's linker is said directly.
  Words flags{"-nogpulib"};
  std::ranges::copy_if(clang_gpu_flags(*gpu), std::back_inserter(flags),
                       [](const std::string& flag) { return flag.starts_with("--offload-arch="); });
  Words link_options{"--device-compiler=-flto=full"};
  if (gpu == "gpu") {
    link_options.insert(link_options.end(), {"--embed-bitcode", "--device-compiler=--cuda-feature=+ptx70"});
  } else {
    link_options.push_back("--device-linker=" + require_installed("nvptx/libompdevice.a"));
    link_options.emplace_back("--device-linker=-mllvm=-openmp-opt-disable-internalization");
  }
  return run_flang_keeping_bitcode(request.command(compiler, flags), link_options);
}

Subcommand compiler_subcommand(const std::string& name, std::string_view compiler, int (*run)(const Invocation&)) {
  return {
      .name = name,
      .summary = fmt::format("Run {}, with the flags to link Heddle and to offload", compiler),
      .options = {{.name = "--offload=",
                   .value = "TARGET",
                   .help = "Build target regions for cpu, for any gpu and the emulator, or for one GPU such as sm_90"},
                  {.name = "--check", .help = "Let 'heddle check' see each access, and so find missing transfers"}},
      .operands = Operands::kVerbatim,
      .run = run};
}

}  // namespace

Subcommand cc_subcommand() {
  return compiler_subcommand("cc", "Clang", [](const Invocation& given) {
    return run_clang(find_compiler("HEDDLE_CC", "clang"), Request(given));
  });
}

Subcommand cxx_subcommand() {
  return compiler_subcommand("c++", "Clang++", [](const Invocation& given) {
    return run_clang(find_compiler("HEDDLE_CXX", "clang++"), Request(given));
  });
}

Subcommand fc_subcommand() {
  return compiler_subcommand("fc", "Flang", [](const Invocation& given) {
    return run_flang(find_compiler("HEDDLE_FC", "flang"), Request(given));
  });
}

}  // namespace heddle::command
