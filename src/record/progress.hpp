#pragma once

#include <cstdint>
#include <string>

namespace heddle::record {

/// One line on standard error, if that is a terminal and the work lasts. It is wiped at the end.
class Progress {
 public:
  Progress(std::string activity, std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void reach(std::uint64_t done);
  void advance(std::uint64_t amount) { reach(done_ + amount); }

 private:
  std::string activity_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::uint64_t next_ns_;
  bool is_shown_ = false;
};

}  // namespace heddle::record
