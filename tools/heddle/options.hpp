#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "heddle/subcommand.hpp"

/// The options that several subcommands have.
namespace heddle::command {

inline constexpr const char* kOutput = "-o,--output";

/// The value of -o. Throws a `Failure` if there is none.
inline std::string required_output(const Invocation& invocation, std::string_view subcommand) {
  if (std::string path = invocation.value_of(kOutput); !path.empty()) return path;
  throw Failure(kBadUsage, fmt::format("{} needs a name for its file\n  hint: give it with -o FILE", subcommand));
}

inline Option force_option() { return {.name = "--force", .help = "Replace the output file if it exists"}; }

inline Option device_option(Words choices = {"cpu", "emu", "cuda"}) {
  return {.name = "--device",
          .value = "DEVICE",
          .help = "Where target regions run",
          .variable = "HEDDLE_DEVICE",
          .choices = std::move(choices)};
}

}  // namespace heddle::command
