#include "heddle/subcommand.hpp"

namespace heddle::command {

// Each is defined in the file of its name.
Subcommand run_subcommand();

std::vector<Subcommand> all_subcommands() {
  return {
      run_subcommand(),
  };
}

}  // namespace heddle::command
