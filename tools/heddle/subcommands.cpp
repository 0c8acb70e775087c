#include "heddle/subcommand.hpp"

namespace heddle::command {

// Each is defined in the file of its name.
Subcommand check_subcommand();
Subcommand completion_subcommand();
Subcommand env_subcommand();
Subcommand info_subcommand();
Subcommand manual_subcommand();
Subcommand merge_subcommand();
Subcommand profile_subcommand();
Subcommand record_subcommand();
Subcommand run_subcommand();
// These are in recordings.cpp.
Subcommand inspect_subcommand();
Subcommand replay_subcommand();
Subcommand diff_subcommand();
Subcommand extract_subcommand();
// These are in compile.cpp.
Subcommand cc_subcommand();
Subcommand cxx_subcommand();
Subcommand fc_subcommand();

std::string Subcommand::usage() const {
  std::string start = "heddle " + name + (options.empty() ? "" : " [OPTIONS]");
  switch (operands) {
    case Operands::kProgram: return start + " -- PROGRAM [ARGUMENTS...]";
    case Operands::kFiles: return start + " FILE...";
    case Operands::kVerbatim: return start + " COMPILER-ARGUMENTS...";
    case Operands::kNone: break;
  }
  return start;
}

std::vector<Subcommand> all_subcommands() {
  return {
      run_subcommand(),   cc_subcommand(),      cxx_subcommand(),     fc_subcommand(),
      check_subcommand(), record_subcommand(),  inspect_subcommand(), replay_subcommand(),
      diff_subcommand(),  extract_subcommand(), profile_subcommand(), merge_subcommand(),
      info_subcommand(),  env_subcommand(),     manual_subcommand(),  completion_subcommand(),
  };
}

}  // namespace heddle::command
