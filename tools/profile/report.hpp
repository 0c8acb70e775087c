#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "profile/options.hpp"
#include "profile/thread_log.hpp"

namespace heddle::profile {

/// The tallies of all threads at one source line, for one size of team.
struct Row {
  Kind kind;
  std::string place;
  std::uint32_t team_size = 0;
  std::uint64_t count = 0;
  Nanoseconds time = 0;
  Nanoseconds longest = 0;
  std::uint64_t bytes = 0;
  std::uint64_t redundant_bytes = 0;
  std::vector<Nanoseconds> work_of_seats;
};

/// The tables that the user reads.
class Report {
 public:
  void add(const Tally& tally);
  /// That after the last construct.
  void add_final_serial_time(Nanoseconds time);

  bool empty() const { return rows_.empty(); }
  std::string text(const std::string& process, Nanoseconds elapsed, const Options& options) const;

 private:
  std::map<const Site*, std::string> places_;
  std::map<std::tuple<Kind, std::string, std::uint32_t>, Row> rows_;
};

}  // namespace heddle::profile
