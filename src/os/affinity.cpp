#include "os/affinity.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::os {
namespace {

/// Empty if it cannot be read.
std::string read_kernel_file(const std::string& path) {
  std::string text;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  char block[4096];
  ssize_t length = 0;
  do {
    length = read(file, block, sizeof block);
    text.append(block, static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
  } while (length == sizeof block);
  close(file);
  return text;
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

CpuSet CpuSet::of_this_thread() {
  CpuSet set;
  if (sched_getaffinity(0, sizeof set.words_, reinterpret_cast<cpu_set_t*>(set.words_.data())) == 0) return set;
  // Some sandboxes forbid the call.
  const long online = std::clamp<long>(sysconf(_SC_NPROCESSORS_ONLN), 1, kCapacity);
  for (int processor = 0; processor < online; ++processor) set.add(processor);
  return set;
}

int CpuSet::apply_to_this_thread() const {
  return sched_setaffinity(0, sizeof words_, reinterpret_cast<const cpu_set_t*>(words_.data())) == 0 ? 0 : errno;
}

int CpuSet::count() const { return CPU_COUNT_S(sizeof words_, reinterpret_cast<const cpu_set_t*>(words_.data())); }

std::vector<int> CpuSet::members() const {
  std::vector<int> processors;
  int first = 0;
  for (unsigned long word : words_) {
    for (; word != 0; word &= word - 1) processors.push_back(first + std::countr_zero(word));
    first += kWordBits;
  }
  return processors;
}

std::string CpuSet::to_string() const {
  std::string text;
  for (const int processor : members()) {
    const bool starts_run = processor == 0 || !contains(processor - 1);
    const bool ends_run = processor == kCapacity - 1 || !contains(processor + 1);
    if (starts_run) {
      text += format(text.empty() ? "%d" : ",%d", processor);
    } else if (ends_run) {
      text += format("-%d", processor);
    }
  }
  return text;
}

CpuSet& CpuSet::operator&=(const CpuSet& other) {
  for (std::size_t index = 0; index < words_.size(); ++index) words_[index] &= other.words_[index];
  return *this;
}

CpuSet& CpuSet::operator|=(const CpuSet& other) {
  for (std::size_t index = 0; index < words_.size(); ++index) words_[index] |= other.words_[index];
  return *this;
}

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
