#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recordings/compare.hpp"

/// What the subcommands have found. text.cpp and json.cpp print it.
namespace heddle::recordings {

struct Overview {
  std::string path;
  std::uint64_t file_bytes;
  HeaderRow header;
  std::vector<Launch> launches;
};

struct LaunchDetails {
  struct ShownArgument {
    std::string name;
    std::string value;
    std::string type;      ///< May be empty.
    std::string variable;  ///< That it points to. May be empty.
  };

  struct ShownVariable {
    Variable variable;
    std::optional<std::uint64_t> changed_bytes;
  };

  Launch launch;
  std::string image;
  std::vector<ShownArgument> arguments;
  std::vector<ShownVariable> variables;
};

/// What a launch did to its variables.
struct Changes {
  Launch launch;
  std::vector<Mismatch> variables;
};

/// Where two runs part.
struct Parting {
  enum class Stage { kLaunches, kKernel, kInput, kOutput };

  Launch launch;
  Stage stage;
  std::string reason;
  std::vector<Mismatch> variables;
};

struct RunComparison {
  std::string left_path;
  std::string right_path;
  std::uint64_t equal_launches = 0;
  std::optional<Parting> parting;
};

/// Runs of one launch at one size.
struct Trial {
  enum class Verdict { kRan, kVerified, kNothingToCompare, kMismatch, kFailed };

  std::uint32_t teams;
  std::uint32_t threads;
  Verdict verdict = Verdict::kRan;
  std::vector<std::uint64_t> nanoseconds;  ///< Ascending.
  std::string failure;
  std::vector<Mismatch> mismatches;
};

struct Replay {
  Launch launch;
  std::string device;
  std::vector<Trial> trials;
};

void print_text(const Overview& overview);
void print_text(const LaunchDetails& details);
void print_text(const Changes& changes);
void print_text(const RunComparison& comparison);
void print_text(const Replay& replay);

void print_json(const Overview& overview);
void print_json(const LaunchDetails& details);
void print_json(const Changes& changes);
void print_json(const RunComparison& comparison);
void print_json(const std::vector<Replay>& replays);

template <typename Report>
void print(const Request& request, const Report& report) {
  request.has("--json") ? print_json(report) : print_text(report);
}

}  // namespace heddle::recordings
