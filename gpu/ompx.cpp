// The routines of <ompx.h>, for kernels in CUDA's style. A bare kernel has no context, so these use none, nor trace.
#include "state.hpp"

namespace heddle::gpu {

// Launches have one dimension.
HEDDLE_ENTRY uint32_t ompx_thread_id(int axis) { return axis == 0 ? hardware::thread() : 0; }
HEDDLE_ENTRY uint32_t ompx_block_id(int axis) { return axis == 0 ? hardware::block() : 0; }
HEDDLE_ENTRY uint32_t ompx_block_dim(int axis) { return axis == 0 ? hardware::threads() : 1; }
HEDDLE_ENTRY uint32_t ompx_grid_dim(int axis) { return axis == 0 ? hardware::blocks() : 1; }

// The barrier orders all memory within the block, whatever is asked.
HEDDLE_ENTRY void ompx_sync_block(int) { hardware::wait_for_block(hardware::Barrier::kTeam); }
HEDDLE_ENTRY void ompx_sync_block_acq_rel() { hardware::wait_for_block(hardware::Barrier::kTeam); }
HEDDLE_ENTRY void ompx_sync_block_divergent(int) { hardware::wait_for_block(hardware::Barrier::kTeam); }

HEDDLE_ENTRY uint64_t ompx_ballot_sync(uint64_t lanes, int vote) {
  return hardware::ballot(static_cast<uint32_t>(lanes), vote != 0);
}

HEDDLE_ENTRY int ompx_shfl_down_sync_i(uint64_t lanes, int value, uint32_t distance, int width) {
  return hardware::shuffle_down(lanes, value, distance, width);
}
HEDDLE_ENTRY long ompx_shfl_down_sync_l(uint64_t lanes, long value, uint32_t distance, int width) {
  return hardware::shuffle_down(lanes, value, distance, width);
}
HEDDLE_ENTRY float ompx_shfl_down_sync_f(uint64_t lanes, float value, uint32_t distance, int width) {
  return hardware::shuffle_down(lanes, value, distance, width);
}
HEDDLE_ENTRY double ompx_shfl_down_sync_d(uint64_t lanes, double value, uint32_t distance, int width) {
  return hardware::shuffle_down(lanes, value, distance, width);
}

}  // namespace heddle::gpu
