#include "os/written_pages.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>

namespace heddle::os {
namespace {

// Linux 6.7's interface, which the headers of a building machine may predate.
constexpr std::uint64_t kFeatureProtectUnpopulated = 1 << 13;
constexpr std::uint64_t kFeatureProtectAsync = 1 << 15;
constexpr std::uint64_t kScanAndProtect = 1 << 0;
constexpr std::uint64_t kScanOnlyWatched = 1 << 1;
constexpr std::uint64_t kPageIsWritten = 1 << 1;
constexpr std::uint64_t kPageIsPresent = 1 << 3;
constexpr std::uint64_t kPageIsSwapped = 1 << 4;

struct PageRegion {
  std::uint64_t start, end, categories;
};

struct Scan {
  std::uint64_t size = sizeof(Scan);
  std::uint64_t flags, start, end, walk_end, regions, region_count, most_pages;
  std::uint64_t inverted, all_of, any_of, reported;
};

constexpr unsigned long kScanRequest = _IOWR('f', 16, Scan);

}  // namespace

WrittenPages::WrittenPages()
    : faults_(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY))),
      page_map_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) {
  uffdio_api request{.api = UFFD_API, .features = kFeatureProtectAsync | kFeatureProtectUnpopulated};
  is_supported_ = ioctl(faults_.descriptor(), UFFDIO_API, &request) == 0;
}

bool WrittenPages::watch(Pages pages) const {
  uffdio_register request{.range = {reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()},
                          .mode = UFFDIO_REGISTER_MODE_WP};
  return is_supported_ && ioctl(faults_.descriptor(), UFFDIO_REGISTER, &request) == 0;
}

bool WrittenPages::collect(Pages pages, FunctionRef<void(Pages)> visit) const {
  std::array<PageRegion, 256> regions;
  const auto begin = reinterpret_cast<std::uintptr_t>(pages.data());
  // Pages that were never touched are left alone, so that they can still become huge ones.
  Scan scan{.flags = kScanAndProtect | kScanOnlyWatched,
            .start = begin,
            .end = begin + pages.size(),
            .regions = reinterpret_cast<std::uintptr_t>(regions.data()),
            .region_count = regions.size(),
            .all_of = kPageIsWritten,
            .any_of = kPageIsPresent | kPageIsSwapped,
            .reported = kPageIsWritten};
  for (; scan.start < scan.end; scan.start = scan.walk_end) {
    const int count = ioctl(page_map_.descriptor(), kScanRequest, &scan);
    if (count < 0) return false;
    for (const PageRegion& region : std::span(regions).first(count)) {
      visit(pages.subspan(region.start - begin, region.end - region.start));
    }
  }
  return true;
}

}  // namespace heddle::os
