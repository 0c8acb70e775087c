#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"
#include "heddle/subcommand.hpp"
#include "os/report.hpp"

namespace heddle::command {
namespace {

bool takes_value(const Subcommand& subcommand, std::string_view word) {
  return std::ranges::any_of(subcommand.options, [&](const Option& option) {
    return !option.value.empty() && std::ranges::contains(split(option.name, ','), word);
  });
}

/// Moves the operands out of `words`, which starts with the subcommand's name. The parser must not see them, as it
/// gives a meaning to words such as "++" and "[a,b]".
Words take_operands(const Subcommand& subcommand, Words& words) {
  if (subcommand.operands == Operands::kNone) return {};
  Words options = {words.front()};
  Words operands;
  bool options_may_follow = subcommand.operands != Operands::kVerbatim;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (!options_may_follow || !word->starts_with('-')) {
      operands.push_back(*word);
      if (subcommand.operands == Operands::kProgram) options_may_follow = false;
    } else if (*word == "--") {
      options_may_follow = false;
    } else {
      options.push_back(*word);
      if (takes_value(subcommand, *word) && word + 1 != words.end()) options.push_back(*++word);
    }
  }
  words = std::move(options);
  return operands;
}

bool needs_operands(const Subcommand& subcommand) {
  return subcommand.operands == Operands::kProgram || subcommand.operands == Operands::kFiles;
}

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) {}
  std::string make_usage(const CLI::App*, std::string) const override { return "Usage: " + usage_ + "\n"; }

 private:
  std::string usage_;
};

/// For options that the parser never sees.
void describe(CLI::App& parser, const std::vector<Option>& options) {
  std::string text = "Options:";
  for (const Option& option : options)
    text += format("\n  %-28s%s", (option.name + option.value).c_str(), option.help.c_str());
  parser.footer(text + "\n\nAll other arguments go to the compiler, and '-help' lists those.");
  parser.get_help_ptr()->group("");
}

void declare(CLI::App& app, const Subcommand& subcommand, Invocation& invocation) {
  CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
  parser->formatter(std::make_shared<HelpFormatter>(subcommand.usage()));
  if (subcommand.operands == Operands::kVerbatim) return describe(*parser, subcommand.options);
  for (const Option& option : subcommand.options) {
    const auto accept = [&](const std::string& value) {
      invocation.options[option.name] = value;
      if (!option.variable.empty()) setenv(option.variable.c_str(), value.c_str(), 1);
    };
    const std::string help = option.full_help();
    if (option.value.empty()) {
      parser->add_flag_callback(option.name, [accept] { accept("1"); }, help);
      continue;
    }
    CLI::Option* declared = parser->add_option_function<std::string>(option.name, accept, help);
    declared->type_name(option.value)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (!option.choices.empty()) declared->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  }
}

int dispatch(Words words) {
  const std::vector<Subcommand> subcommands = all_subcommands();
  Invocation invocation;
  CLI::App app("Heddle, a drop-in OpenMP runtime", "heddle");
  app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
  app.require_subcommand(1);
  for (const Subcommand& subcommand : subcommands) declare(app, subcommand, invocation);
  app.footer("'heddle help SUBCOMMAND' lists its options, and 'man heddle' lists them all.");
  if (words.empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kBadUsage;
  }

  if (words.front() == "help")
    words = words.size() > 1 && words[1] != "help" ? Words{words[1], "--help"} : Words{"--help"};

  const auto chosen = std::ranges::find(subcommands, words.front(), &Subcommand::name);
  const bool known = chosen != subcommands.end();
  if (!known && !words.front().starts_with('-')) {
    const bool is_path = words.front().contains('/');
    const std::string hint = is_path ? "to run it, put 'heddle run --' before it" : "see 'heddle --help'";
    throw Failure(kBadUsage, "'" + words.front() + "' is not a subcommand\n  hint: " + hint);
  }
  if (known && (words.size() != 2 || words[1] != "--help")) invocation.operands = take_operands(*chosen, words);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Failure(kBadUsage,
                  std::string(error.what()) + "\n  hint: see 'heddle " + (known ? chosen->name + " " : "") + "--help'");
  }
  if (!known) throw Failure(kBadUsage, "the subcommand must come first\n  hint: see 'heddle --help'");
  if (needs_operands(*chosen) && invocation.operands.empty()) {
    const std::string what = chosen->operands == Operands::kFiles ? "file" : "program";
    throw Failure(kBadUsage, "no " + what + " was given\n  usage: " + chosen->usage());
  }
  const int status = chosen->run(invocation);
  if (std::fflush(stdout) != 0) throw Failure(kBadUsage, format("cannot write the output: %m"));
  return status;
}

}  // namespace
}  // namespace heddle::command

int main(int argc, char** argv) {
  try {
    return heddle::command::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    heddle::os::write_to_stderr(heddle::format("heddle: error: %s\n", error.what()));
    const auto* failure = dynamic_cast<const heddle::command::Failure*>(&error);
    return failure != nullptr ? failure->status() : heddle::command::kBadUsage;
  }
}
