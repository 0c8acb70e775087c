#include "os/spawn.hpp"

#include <spawn.h>

#include <cstring>

#include "os/c_strings.hpp"

namespace heddle::os {

Result<pid_t> spawn(std::span<const std::string> words, char* const* environment,
                    std::initializer_list<Handover> handovers, std::optional<int> first_closed) {
  const std::vector<char*> arguments = as_c_strings(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (const auto& [descriptor, number] : handovers) {
    if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, descriptor, number);
  }
  if (error == 0 && first_closed) error = posix_spawn_file_actions_addclosefrom_np(&actions, *first_closed);
  pid_t child = 0;
  if (error == 0) error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return Error{std::strerror(error)};
  return child;
}

}  // namespace heddle::os
