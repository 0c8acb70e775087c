// OMP_ALLOCATOR.

#include <bit>

#include "config/setting_kinds.hpp"
#include "config/syntax.hpp"

namespace heddle::config::syntax {
namespace {

constexpr Word<std::uintptr_t> kAllocators[] = {
    {"omp_default_mem_alloc", 1},       {"omp_large_cap_mem_alloc", 2}, {"omp_const_mem_alloc", 3},
    {"omp_high_bw_mem_alloc", 4},       {"omp_low_lat_mem_alloc", 5},   {"omp_cgroup_mem_alloc", 6},
    {"omp_pteam_mem_alloc", 7},         {"omp_thread_mem_alloc", 8},    {"ompx_gnu_pinned_mem_alloc", 200},
    {"ompx_gnu_managed_mem_alloc", 201}};

constexpr Word<MemorySpace> kSpaces[] = {{"omp_default_mem_space", MemorySpace::kDefault},
                                         {"omp_large_cap_mem_space", MemorySpace::kLargeCapacity},
                                         {"omp_const_mem_space", MemorySpace::kConstant},
                                         {"omp_high_bw_mem_space", MemorySpace::kHighBandwidth},
                                         {"omp_low_lat_mem_space", MemorySpace::kLowLatency}};

constexpr Word<Fallback> kFallbacks[] = {{"default_mem_fb", Fallback::kDefaultMemory},
                                         {"null_fb", Fallback::kNull},
                                         {"abort_fb", Fallback::kAbort},
                                         {"allocator_fb", Fallback::kAllocator}};

constexpr Word<Partition> kPartitions[] = {{"environment", Partition::kEnvironment},
                                           {"nearest", Partition::kNearest},
                                           {"blocked", Partition::kBlocked},
                                           {"interleaved", Partition::kInterleaved}};

constexpr Word<bool> kHints[] = {{"contended"}, {"uncontended"}, {"serialized"}, {"private"}};
constexpr Word<bool> kAccesses[] = {{"all"}, {"device"}, {"memspace"}, {"cgroup"}, {"pteam"}, {"thread"}};

template <typename T, typename Value>
bool store(const std::optional<Value>& value, T& field) {
  if (value) field = *value;
  return value.has_value();
}

bool read_trait(Scanner& scanner, AllocatorTraits& traits) {
  const auto key = [&](std::string_view name) { return scanner.accept(name) && scanner.accept('='); };
  if (key("alignment")) return store(scanner.bytes(1), traits.alignment) && std::has_single_bit(traits.alignment);
  if (key("pool_size")) return store(scanner.bytes(1), traits.pool_size) && traits.pool_size > 0;
  if (key("fallback")) return store(scanner.one_of(kFallbacks), traits.fallback);
  if (key("fb_data")) return store(scanner.one_of(kAllocators), traits.fallback_allocator);
  if (key("pinned")) return store(scanner.truth(), traits.pinned);
  if (key("partition")) return store(scanner.one_of(kPartitions), traits.partition);
  if (key("sync_hint")) return scanner.one_of(kHints).has_value();
  return key("access") && scanner.one_of(kAccesses).has_value();
}

}  // namespace

bool Allocator::read(Scanner& scanner, Settings& settings) {
  std::uintptr_t& handle = settings.initial_controls.default_allocator;
  if (store(scanner.one_of(kAllocators), handle) || store(scanner.number(1, 8), handle)) return true;

  handle = kEnvironmentAllocator;
  AllocatorTraits& traits = settings.environment_allocator;
  if (!store(scanner.one_of(kSpaces), traits.space)) return false;
  for (bool more = scanner.accept(':'); more; more = scanner.next_item()) {
    if (!read_trait(scanner, traits)) return false;
  }
  return traits.fallback != Fallback::kAllocator || traits.fallback_allocator != 0;
}

std::string Allocator::show(const Settings& settings) {
  const std::uintptr_t handle = settings.initial_controls.default_allocator;
  if (handle != kEnvironmentAllocator) return word_for(kAllocators, handle);

  const AllocatorTraits& traits = settings.environment_allocator;
  const AllocatorTraits plain;
  std::string text;
  if (traits.alignment != plain.alignment) text += format(",alignment=%zu", traits.alignment);
  if (traits.pool_size != plain.pool_size) text += format(",pool_size=%zu", traits.pool_size);
  if (traits.fallback != plain.fallback) text += format(",fallback=%s", word_for(kFallbacks, traits.fallback));
  if (traits.fallback_allocator != 0) text += format(",fb_data=%s", word_for(kAllocators, traits.fallback_allocator));
  if (traits.pinned) text += ",pinned=true";
  if (traits.partition != plain.partition) text += format(",partition=%s", word_for(kPartitions, traits.partition));
  if (!text.empty()) text.front() = ':';
  return word_for(kSpaces, traits.space) + text;
}

}  // namespace heddle::config::syntax
