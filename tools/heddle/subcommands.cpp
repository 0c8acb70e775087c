#include "heddle/subcommand.hpp"

namespace heddle::command {

// Each is defined in the file of its name.
Subcommand check_subcommand();
Subcommand info_subcommand();
Subcommand profile_subcommand();
Subcommand run_subcommand();
// These are in record.cpp.
Subcommand record_subcommand();
Subcommand inspect_subcommand();
Subcommand replay_subcommand();
Subcommand diff_subcommand();
Subcommand extract_subcommand();
// These are in compile.cpp.
Subcommand cc_subcommand();
Subcommand cxx_subcommand();
Subcommand fc_subcommand();

std::vector<Subcommand> all_subcommands() {
  return {
      run_subcommand(),   cc_subcommand(),      cxx_subcommand(),     fc_subcommand(),
      check_subcommand(), record_subcommand(),  inspect_subcommand(), replay_subcommand(),
      diff_subcommand(),  extract_subcommand(), profile_subcommand(), info_subcommand(),
  };
}

}  // namespace heddle::command
