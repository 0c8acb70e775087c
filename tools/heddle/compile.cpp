// heddle cc, c++ and fc: the stock compilers, with the flags that link Heddle and build for its devices.

#include <fmt/format.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/gpu_flags.hpp"
#include "heddle/installation.hpp"
#include "heddle/program.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

using Words = std::vector<std::string>;

#if defined(__x86_64__)
constexpr std::string_view kHostTriple = "x86_64-pc-linux-gnu";
#else
constexpr std::string_view kHostTriple = "aarch64-unknown-linux-gnu";
#endif

std::string find_compiler(const char* variable, const std::string& name) {
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen != '\0') return find_program(chosen);
  try {
    return find_program(name + "-22");
  } catch (const Failure&) {
    return find_program(name);
  }
}

Words clang_flags_for(const std::string& device) {
  if (device.empty()) return {};
  if (device == "cpu") return {fmt::format("-fopenmp-targets={}", kHostTriple)};
  if (const auto flags = clang_gpu_flags(device)) return *flags;
  throw Failure(kBadUsage, fmt::format("--offload takes cpu, gpu or an architecture such as sm_90, not '{}'", device));
}

int compile(const char* variable, const std::string& name, const Words& words) {
  constexpr std::string_view kOffload = "--offload=";
  std::string device;
  Words passed_on;
  for (const std::string& word : words) {
    if (word.starts_with(kOffload)) {
      device = word.substr(kOffload.size());
    } else {
      passed_on.push_back(word);
    }
  }
  const std::string compiler = find_compiler(variable, name);
  Words command = clang_flags_for(device);
  command.insert(command.begin(), {compiler, "--config=" + in_lib_directory("heddle/compiler.cfg")});
  command.insert(command.end(), passed_on.begin(), passed_on.end());
  execute(compiler, command);
}

Subcommand compiler_subcommand(const std::string& name, std::string_view compiler, int (*run)(const Invocation&)) {
  return {
      .name = name,
      .summary = fmt::format("{} with OpenMP on Heddle: heddle {} [--offload=cpu|gpu|sm_NN] ARGUMENTS", compiler, name),
      .operands = Operands::kVerbatim,
      .run = run};
}

}  // namespace

Subcommand cc_subcommand() {
  return compiler_subcommand("cc", "Clang",
                             [](const Invocation& given) { return compile("HEDDLE_CC", "clang", given.operands); });
}

Subcommand cxx_subcommand() {
  return compiler_subcommand("c++", "Clang++",
                             [](const Invocation& given) { return compile("HEDDLE_CXX", "clang++", given.operands); });
}

Subcommand fc_subcommand() {
  return compiler_subcommand("fc", "Flang",
                             [](const Invocation& given) { return compile("HEDDLE_FC", "flang", given.operands); });
}

}  // namespace heddle::command
