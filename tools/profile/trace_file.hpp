#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "os/file.hpp"

namespace heddle::profile {

/// Every later event starts a line, after a comma.
inline constexpr std::string_view kOpening = R"([{"name":"heddle profile","ph":"M","pid":0,"args":{}})";
inline constexpr std::string_view kClosing = "\n]\n";

/// Starts the first event of each process, which relates the times of the others to the wall clock.
inline constexpr std::string_view kClockEvent = R"("name":"heddle clock","ph":"M")";

/// All processes in a file share the arrows' names, and a viewer keeps 53 bits of a number.
constexpr std::uint64_t arrow_name(std::uint64_t process, std::uint64_t arrow) {
  return process << 31 | arrow % (1U << 31);
}

/// A timeline on disk, in the JSON array form of the Trace Event Format. While this object lives, its thread is the
/// only one of any process that writes there, and takes no signals. It is safe in a signal handler.
///
/// Invariant: the file is whole pages of whole events, then the closing bracket. The kernel cuts a killed process's
/// write short only between pages, so at worst the bracket is missing, which the format allows.
class TraceFile {
 public:
  static constexpr std::size_t kPageSize = 4096;

  enum class Existing : std::uint8_t { kReplace, kContinue };

  /// Leaves a valid trace at `path`.
  static Status prepare(const std::string& path, Existing existing);

  /// Opens the file anew each time, because the program may close any descriptor and use its number again.
  explicit TraceFile(const char* path, int extra_flags = 0);
  ~TraceFile();

  /// `text` lies `offset` bytes into a run of pages, and no event in it crosses from one to the next. Gives 0, or an
  /// `errno` value if it added nothing: EFBIG when the file would outgrow `limit`.
  int append(std::string_view text, std::size_t offset, std::uint64_t limit) const;

 private:
  sigset_t earlier_mask_;
  os::File file_;
  int open_error_;
};

}  // namespace heddle::profile
