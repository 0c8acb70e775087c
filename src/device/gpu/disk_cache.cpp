#include "device/gpu/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.hpp"
#include "os/file.hpp"

namespace heddle::device::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".kernels";
constexpr std::size_t kDigestLength = 32;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return format("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

fs::path users_cache() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/')
    return fs::path(cache) / "heddle";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/heddle" : fs::path();
}

}  // namespace

DiskCache::DiskCache(const std::string& directory, std::uint64_t capacity) : capacity_(capacity) {
  if (capacity != 0) directory_ = directory.empty() ? users_cache() : fs::path(directory);
}

std::string DiskCache::make_key(std::span<const std::string_view> parts) {
  std::string digests;
  for (const std::string_view part : parts) digests += digest(part);
  return digest(digests).append(kExtension);
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  const os::File file(open((directory_ / key).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  // An entry is code that this process will run, so it must not be another user's.
  if (fstat(file.descriptor(), &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0)) return std::nullopt;
  const std::string entry = file.read_all();
  if (entry.size() < kDigestLength) return std::nullopt;
  std::string content = entry.substr(kDigestLength);
  if (!entry.starts_with(digest(content))) return std::nullopt;
  futimens(file.descriptor(), nullptr);
  return content;
}

void DiskCache::store(const std::string& key, std::string_view content) const {
  if (directory_.empty()) return;
  std::error_code ignored;
  fs::create_directories(directory_, ignored);
  std::string temporary = (directory_ / "XXXXXX").string().append(kExtension);
  const os::File file(mkostemps(temporary.data(), kExtension.size(), O_CLOEXEC));
  if (file.descriptor() < 0) return;
  const bool written = file.write_all(digest(content)) && file.write_all(content);
  if (!written || rename(temporary.c_str(), (directory_ / key).c_str()) != 0) unlink(temporary.c_str());
  evict();
}

void DiskCache::evict() const {
  struct Entry {
    std::time_t used;
    std::uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(directory_, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    struct stat status{};
    if (file->path().extension() != kExtension || stat(file->path().c_str(), &status) != 0) continue;
    entries.push_back({status.st_mtime, static_cast<std::uint64_t>(status.st_size), file->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > capacity_) unlink(entry.path.c_str());
  }
}

}  // namespace heddle::device::gpu
