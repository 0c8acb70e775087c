#include <fmt/core.h>

#include <filesystem>

#include "device/image_format.hpp"
#include "record/progress.hpp"
#include "recordings/reports.hpp"
#include "recordings/stored_memory.hpp"

namespace heddle::recordings {
namespace {

Overview survey(Recording& recording) {
  const std::uint64_t size = std::filesystem::file_size(recording.path());
  Progress progress("verifying checksums", size);
  recording.verify_checksums([&](std::uint64_t bytes) { progress.reach(bytes); });
  return {recording.path(), size, recording.header(), recording.launches()};
}

LaunchDetails examine(Recording& recording, const Launch& launch, const TypeChoices& choices) {
  choices.require_names_in(recording, {&launch, 1});
  LaunchDetails details{launch, device::describe(recording.code(recording.image_of(launch).code).image())};
  const std::vector<Variable> variables = variables_of(recording, launch, choices);
  for (const Argument& argument : recording.arguments_of(launch)) {
    const std::optional<Value> value = value_of(recording, argument);
    const Type* const type = recording.type(argument.type);
    const auto target =
        std::ranges::find(variables, argument.region, [](const Variable& variable) { return variable.region->id; });
    details.arguments.push_back({argument.name, value ? value->text() : fmt::format("{:#x}", argument.value),
                                 type != nullptr ? type->name : "", target != variables.end() ? target->name : ""});
  }

  const MemoryPair memory = launch.has_output() ? memory_around(recording, launch) : MemoryPair{};
  Comparer comparer;
  for (const Variable& variable : variables) {
    details.variables.push_back({variable});
    if (launch.has_output()) details.variables.back().changed_bytes = comparer.count_bytes(variable, memory);
  }
  return details;
}

}  // namespace

int inspect(const Request& request) {
  Recording recording = open_recording(request.files(1).front());
  if (request.has("--launch")) {
    print(request, examine(recording, request.launch(recording), TypeChoices(request)));
  } else {
    print(request, survey(recording));
  }
  return 0;
}

}  // namespace heddle::recordings
