// heddle completion: scripts for bash and zsh, made from the subcommands' declarations.

#include <fmt/format.h>

#include "base/text.hpp"
#include "heddle/quoting.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

// Where this offers nothing, bash offers file names. Bash makes three words of "--device=cpu".
constexpr std::string_view kBashBeginning = R"(_heddle() {
  local word=${COMP_WORDS[COMP_CWORD]#=} index option='' offer='' names='' runs_program=''
  local -A values=()
  case ${COMP_WORDS[1]} in
)";

constexpr std::string_view kBashEnd = R"sh(
  for ((index = 2; index < COMP_CWORD; index++)); do
    local earlier=${COMP_WORDS[index]}
    if [[ -n $option ]]; then
      [[ $earlier == = ]] || option=''
    elif [[ -n $earlier && -n ${values[$earlier]+known} ]]; then
      option=$earlier
    elif [[ $earlier == -- ]]; then
      names=''
    elif [[ -n $runs_program && ($earlier != -* || -z $names) ]]; then
      break
    fi
  done
  if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
    offer=$subcommands
  elif [[ -n $option ]]; then
    offer=${values[$option]}
  elif ((index == COMP_CWORD)) && [[ $word == -* ]]; then
    offer=$names
  elif [[ -n $runs_program ]] && declare -F _command_offset >/dev/null; then
    _command_offset "$index"
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _heddle heddle
)sh";

void print_for_bash(const std::vector<Subcommand>& subcommands) {
  std::string all = "help";
  fmt::print("{}", kBashBeginning);
  for (const Subcommand& subcommand : subcommands) {
    all += " " + subcommand.name;
    std::string names = "--help";
    std::string values;
    for (const Option& option : subcommand.options) {
      for (const std::string_view name : split(option.name, ',')) {
        names += fmt::format(" {}", name);
        if (option.value.empty()) continue;
        values += fmt::format(" [{}]={}", name.substr(0, name.find('=')),
                              shell_word(fmt::format("{}", fmt::join(option.choices, " "))));
      }
    }
    fmt::print("    {}) names={} values=({} ) runs_program={} ;;\n", shell_word(subcommand.name), shell_word(names),
               values, subcommand.operands == Operands::kProgram ? "yes" : "''");
  }
  fmt::print("  esac\n  local subcommands={}\n{}", shell_word(all), kBashEnd);
}

/// As _arguments takes it: see zshcompsys(1).
std::string zsh_specification(std::string_view name, const Option& option) {
  const std::string help = with_backslashes(option.help, "\\[]:");
  if (option.value.empty()) return fmt::format("{}[{}]", name, help);
  const std::string_view joining = name.ends_with('=') ? "-" : name.starts_with("--") ? "=" : "+";
  const std::string action = !option.choices.empty() ? fmt::format("({})", fmt::join(option.choices, " "))
                             : option.value == "FILE" || option.value == "PROGRAM" ? "_files"
                                                                                   : " ";
  return fmt::format("{}{}[{}]:{}:{}", name, joining, help, option.value, action);
}

void print_for_zsh(const std::vector<Subcommand>& subcommands) {
  fmt::print("#compdef heddle\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n  local -a subcommands=(\n");
  for (const Subcommand& subcommand : subcommands)
    fmt::print("    {}\n", shell_word(subcommand.name + ":" + subcommand.summary));
  fmt::print("  )\n  _describe subcommand subcommands\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const Subcommand& subcommand : subcommands) {
    const bool runs_program = subcommand.operands == Operands::kProgram;
    fmt::print("  {}) _arguments -S {}: --help", shell_word(subcommand.name), runs_program ? "-A '-*' " : "");
    for (const Option& option : subcommand.options) {
      for (const std::string_view name : split(option.name, ','))
        fmt::print(" \\\n    {}", shell_word(zsh_specification(name, option)));
    }
    if (runs_program) {
      fmt::print(" '(-)1:program:_command_names -e' '*::argument:_normal'");
    } else if (subcommand.operands != Operands::kNone) {
      fmt::print(" '*:file:_files'");
    }
    fmt::print(" ;;\n");
  }
  fmt::print("esac\n");
}

int print_completion(const Invocation& invocation) {
  (invocation.value_of("--shell") == "zsh" ? print_for_zsh : print_for_bash)(all_subcommands());
  return 0;
}

}  // namespace

Subcommand completion_subcommand() {
  return {.name = "completion",
          .summary = "Print the script that completes this command in a shell",
          .options = {{.name = "--shell", .value = "SHELL", .help = "bash by default", .choices = {"bash", "zsh"}}},
          .run = print_completion};
}

}  // namespace heddle::command
