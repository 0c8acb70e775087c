// heddle env: the settings of `heddle run`, and the search paths, for a job script or a module file. What it prints
// does not depend on the present environment, so it can be kept in a file.

#include <fmt/core.h>

#include <filesystem>

#include "heddle/installation.hpp"
#include "heddle/launch.hpp"
#include "heddle/quoting.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

std::vector<ListEntry> search_paths() {
  const std::filesystem::path root = prefix();
  if (root.string().find_first_of(":\n") != std::string::npos) {
    throw Failure(kBadUsage,
                  fmt::format("a search path cannot hold '{}'\n  hint: move Heddle so that this path has no ':' "
                              "and no line break",
                              root.string()));
  }
  // man finds the page from PATH.
  std::vector<ListEntry> entries{{"PATH", "", root / "bin"}};
  if (std::filesystem::exists(in_lib_directory("pkgconfig/heddle.pc"))) {  // A build folder has no packages.
    entries.push_back({"CMAKE_PREFIX_PATH", "", root});
    entries.push_back({"PKG_CONFIG_PATH", "", in_lib_directory("pkgconfig")});
  }
  return entries;
}

/// Running the line twice adds the entry once.
void print_for_shell(const ListEntry& entry) {
  const std::string present = entry.key.empty() ? ":" + entry.value + ":" : entry.key;
  fmt::print("case \":${{{0}-}}:\" in *{1}*) ;; *) export {0}={2}\"${{{0}:+:${0}}}\" ;; esac\n", entry.variable,
             shell_word(present), shell_word(entry.key + entry.value));
}

// In these two, a user's own value for a key comes later in the list, and so wins.
void print_for_tcl(const ListEntry& entry) {
  fmt::print("prepend-path {} \"{}\"\n", entry.variable, with_backslashes(entry.key + entry.value, "\\\"$[]{}"));
}

void print_for_lua(const ListEntry& entry) {
  fmt::print("prepend_path(\"{}\", \"{}\")\n", entry.variable, with_backslashes(entry.key + entry.value, "\\\""));
}

int print_environment(const Invocation& invocation) {
  std::vector<ListEntry> entries = search_paths();
  if (!invocation.options.contains("--paths-only")) entries.append_range(loader_entries());
  const std::string format = invocation.value_of("--format");
  if (format == "tcl") fmt::print("#%Module1.0\n");
  const auto print = format == "tcl" ? print_for_tcl : format == "lua" ? print_for_lua : print_for_shell;
  for (const ListEntry& entry : entries) print(entry);
  return 0;
}

}  // namespace

Subcommand env_subcommand() {
  return {.name = "env",
          .summary = "Print the settings of 'run' and the search paths, for a job script or a module file",
          .options = {{.name = "--format",
                       .value = "FORMAT",
                       .help = "For a shell (the default), Environment Modules or Lmod",
                       .choices = {"sh", "tcl", "lua"}},
                      {.name = "--paths-only", .help = "Only make Heddle easy to find, and replace no runtime"}},
          .run = print_environment};
}

}  // namespace heddle::command
