#pragma once

#include <string>

namespace heddle::config {

struct RecordSettings {
  bool is_enabled() const { return !file.empty() || to_default_file; }

  std::string file;
  bool to_default_file = false;
  std::string kernels;   ///< A regular expression. Empty for all.
  std::string launches;  ///< Ranges of numbers. Empty for all.
  bool asks_for_written_pages = true;
};

}  // namespace heddle::config
