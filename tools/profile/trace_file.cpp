#include "profile/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/math.hpp"

namespace heddle::profile {
namespace {

constexpr auto kBlankPage = [] {
  std::array<char, TraceFile::kPageSize> page{};
  page.fill(' ');
  return page;
}();

iovec piece(const char* text, std::size_t size) { return {const_cast<char*>(text), size}; }

}  // namespace

TraceFile::TraceFile(const char* path, int extra_flags)
    : file_(open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | extra_flags, 0666)),
      open_error_(file_.descriptor() < 0 ? errno : 0) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier_mask_);
  flock(file_.descriptor(), LOCK_EX);
}

TraceFile::~TraceFile() {
  // Closing would not unlock it if another thread has forked meanwhile.
  flock(file_.descriptor(), LOCK_UN);
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

Status TraceFile::prepare(const std::string& path, Existing existing) {
  const auto failure = [&](const char* reason) { return Error{"cannot write a trace to '" + path + "': " + reason}; };
  const TraceFile trace(path.c_str(), O_CREAT);
  const int descriptor = trace.file_.descriptor();
  struct stat status;
  if (fstat(descriptor, &status) != 0) return failure(std::strerror(trace.open_error_));
  if (!S_ISREG(status.st_mode)) return failure("it is not a regular file");

  if (existing == Existing::kContinue && status.st_size != 0) {
    std::string start(kOpening.size(), ' ');
    const bool is_trace = pread(descriptor, start.data(), start.size(), 0) > 0 && start == kOpening;
    return is_trace ? Status() : failure("the file holds something else");
  }
  const int error = ftruncate(descriptor, 0) != 0 ? errno : trace.append(kOpening, 0, UINT64_MAX);
  return error == 0 ? Status() : failure(std::strerror(error));
}

int TraceFile::append(std::string_view text, std::size_t offset, std::uint64_t limit) const {
  if (open_error_ != 0) return open_error_;
  const int descriptor = file_.descriptor();
  const off_t end = lseek(descriptor, 0, SEEK_END) / off_t{kPageSize} * off_t{kPageSize};
  const std::size_t before = offset % kPageSize;
  const std::size_t pages = align_up(before + text.size(), kPageSize);
  const std::size_t size = pages + kClosing.size();
  if (end + size > limit) return EFBIG;

  const std::array pieces{piece(kBlankPage.data(), before), piece(text.data(), text.size()),
                          piece(kBlankPage.data(), pages - before - text.size()),
                          piece(kClosing.data(), kClosing.size())};
  const ssize_t written = pwritev(descriptor, pieces.data(), pieces.size(), end);
  if (written == static_cast<ssize_t>(size)) return 0;
  const int error = written < 0 ? errno : ENOSPC;
  if (end == 0) return ftruncate(descriptor, 0) == 0 ? error : EIO;
  const bool is_restored = ftruncate(descriptor, end + off_t{kClosing.size()}) == 0 &&
                           pwrite(descriptor, kClosing.data(), kClosing.size(), end) > 0;
  return is_restored ? error : EIO;
}

}  // namespace heddle::profile
