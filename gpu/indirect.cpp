// Calls through pointers to `declare target indirect` functions, which hold host addresses.
#include "state.hpp"

namespace heddle::gpu {

struct IndirectFunction {
  uintptr_t host;
  uintptr_t device;
};

struct IndirectFunctions {
  const IndirectFunction* sorted;  ///< By host address.
  uint64_t count;
};

extern "C" {
/// The host fills it in.
[[gnu::weak, gnu::visibility("protected")]] IndirectFunctions __heddle_indirect_calls{};
}

/// An address that is not in the table is the device's already.
HEDDLE_ENTRY uintptr_t __llvm_omp_indirect_call_lookup(uintptr_t function) {
  const IndirectFunctions table = __heddle_indirect_calls;
  for (uint64_t low = 0, high = table.count; low < high;) {
    const uint64_t middle = (low + high) / 2;
    if (table.sorted[middle].host == function) return table.sorted[middle].device;
    if (table.sorted[middle].host < function) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return function;
}

}  // namespace heddle::gpu
