#pragma once

#include <string>

namespace heddle::command {

/// A name under which to write a file until it is whole. Whatever has that name is gone once this object is, also if a
/// signal ends the process. There is one at a time.
class Draft {
 public:
  /// The writer may keep a second file, whose name has `companion_suffix` added.
  explicit Draft(std::string destination, const std::string& companion_suffix = "");
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::string& path() const { return path_; }
  /// Replaces the destination, or throws.
  void publish() const;

 private:
  static void on_signal(int number);
  void remove() const;

  const std::string destination_;
  const std::string path_;
  const std::string companion_;
};

}  // namespace heddle::command
