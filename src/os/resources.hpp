#pragma once

#include <optional>
#include <string>

/// What the kernel's files say about the processors and the memory that this process has.
namespace heddle::os {

/// How many processors' worth of time the cgroups of this process allow, rounded up; empty if there is no quota.
/// Tests give a `root` under which they imitate /proc and /sys.
std::optional<int> cgroup_processor_quota(const std::string& root = "");

/// Whether the machine's memory is divided into several NUMA nodes.
bool has_several_memory_nodes();

}  // namespace heddle::os
