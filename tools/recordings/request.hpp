#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/file/recording.hpp"

/// The program behind `heddle inspect`, `replay`, `diff` and `extract`. It is apart from the command so that
/// `heddle run` need not load its libraries.
namespace heddle::recordings {

using namespace record;

inline constexpr int kFoundDifference = 1;

/// What the user asked for. The command has already checked the options' names. A bad value throws a `Problem`.
class Request {
 public:
  /// Takes "SUBCOMMAND --NAME=VALUE... -- FILE...".
  explicit Request(std::vector<std::string> words);

  const std::vector<std::string>& words() const { return words_; }
  const std::vector<std::string>& files(std::size_t most) const;

  bool has(const std::string& option) const { return options_.contains(option); }
  /// Empty if it was not given.
  std::string text(const std::string& option) const { return has(option) ? options_.at(option) : ""; }
  /// A list between commas, of numbers from 1 up.
  std::vector<std::uint32_t> counts(const std::string& option) const;
  /// Finite, and zero or more. Zero if it was not given.
  double amount(const std::string& option) const;

  /// Those that --launch selects, or all. It must select some.
  std::vector<Launch> launches(Recording& recording) const;
  /// The same, where it must be just one.
  Launch launch(Recording& recording) const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::string> options_;
  std::vector<std::string> files_;
};

// Each gives the exit status.
int inspect(const Request& request);
int replay(const Request& request);
int diff(const Request& request);
int extract(const Request& request);
/// After `heddle record`: says what the file holds, if the program could not.
int conclude(const Request& request);

/// Also warns if the recording was cut off.
Recording open_recording(const std::string& path);

}  // namespace heddle::recordings
