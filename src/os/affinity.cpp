#include "os/affinity.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "base/text.hpp"

namespace heddle::os {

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

}  // namespace heddle::os
