#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::command {

using Words = std::vector<std::string>;

inline constexpr int kBadUsage = 2;
inline constexpr int kCannotRun = 126;
inline constexpr int kNotFound = 127;

/// Ends the command with "heddle: error: MESSAGE" and this exit status.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

struct Option {
  std::string name;   ///< With its dashes: "--device", "-o,--output" for two names, "--offload=" for a joined value.
  std::string value;  ///< What the help calls its value. Empty for a flag, whose value is "1" when given.
  std::string help;
  std::string variable;              ///< If not empty, the option sets this environment variable.
  std::vector<std::string> choices;  ///< If not empty, the values that it accepts, in lower case.

  /// With the variable that it sets.
  std::string full_help() const { return variable.empty() ? help : help + " (sets " + variable + ")"; }
};

/// What follows a subcommand's options.
enum class Operands {
  kNone,
  kProgram,   ///< A program and its arguments, after "--" or from the first word that is not an option.
  kFiles,     ///< One or more, with options before or after them.
  kVerbatim,  ///< Every word after the subcommand's name but a lone "--help", unparsed. Options are only described.
};

struct Invocation {
  std::map<std::string, std::string> options;  ///< Those given, by name.
  Words operands;

  /// Empty if the option was not given.
  std::string value_of(const std::string& option) const { return options.contains(option) ? options.at(option) : ""; }
};

/// A subcommand as plain data, so that main.cpp alone pays for compiling the command-line library.
struct Subcommand {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  Operands operands = Operands::kNone;
  int (*run)(const Invocation&) = nullptr;  ///< Gives the exit status, or throws a `Failure`.

  /// Such as "heddle diff [OPTIONS] FILE...".
  std::string usage() const;
};

/// In the order of the help text.
std::vector<Subcommand> all_subcommands();

}  // namespace heddle::command
