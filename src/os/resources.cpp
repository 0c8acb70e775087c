#include "os/resources.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/math.hpp"
#include "base/text.hpp"
#include "os/affinity.hpp"
#include "os/file.hpp"

namespace heddle::os {
namespace {

/// Empty if it cannot be read.
std::string read_kernel_file(const std::string& path) {
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_all();
}

/// In processors, rounded up; 0 if this group sets no quota of its own.
long long quota_of_group(const std::string& folder, bool version_1) {
  // Version 2 holds "QUOTA PERIOD" or "max PERIOD". Version 1 has a file for each, and -1 for no quota.
  const std::string text = read_kernel_file(folder + (version_1 ? "/cpu.cfs_quota_us" : "/cpu.max"));
  char* rest = nullptr;
  const long long quota = std::strtoll(text.c_str(), &rest, 10);
  if (quota <= 0) return 0;
  const long long period =
      std::strtoll(version_1 ? read_kernel_file(folder + "/cpu.cfs_period_us").c_str() : rest, nullptr, 10);
  return period > 0 ? divide_rounding_up(quota, period) : 0;
}

/// The tightest quota from the group at `path` up to the top of the hierarchy that is mounted at `mount`.
std::optional<int> tightest_quota(const std::string& mount, std::string path, bool version_1) {
  if (path == "/") path.clear();
  // A container may have only its own branch mounted, while the path still starts at the host's root.
  while (!path.empty() && access((mount + path).c_str(), F_OK) != 0) path.erase(0, path.find('/', 1));

  std::optional<int> tightest;
  while (true) {
    const long long quota = quota_of_group(mount + path, version_1);
    if (quota > 0 && quota < tightest.value_or(CpuSet::kCapacity)) tightest = static_cast<int>(quota);
    if (path.empty()) return tightest;
    path.erase(path.rfind('/'));
  }
}

}  // namespace

std::optional<int> cgroup_processor_quota(const std::string& root) {
  // Each line is "ID:CONTROLLERS:PATH". Version 2's names no controllers, and has the CPU's unless version 1 does.
  const std::string groups = read_kernel_file(root + "/proc/self/cgroup");
  std::optional<std::string> unified_path;
  for (std::string_view line : split(groups, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::size_t colon = line.find(":/");
    if (colon == std::string_view::npos) continue;
    const std::string_view path = line.substr(colon + 1);
    if (colon == 0) unified_path = path;
    for (const std::string_view controller : split(line.substr(0, colon), ',')) {
      if (controller == "cpu") return tightest_quota(root + "/sys/fs/cgroup/cpu", std::string(path), true);
    }
  }
  return unified_path ? tightest_quota(root + "/sys/fs/cgroup", *unified_path, false) : std::nullopt;
}

bool has_several_memory_nodes() {
  return read_kernel_file("/sys/devices/system/node/online").find_first_of(",-") != std::string::npos;
}

}  // namespace heddle::os
