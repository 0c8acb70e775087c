// Shuffles, votes and active masks, against the PTX manual's definitions.
// RUN: %emu-cc -O2 %s -o %t && %run %t
// RUN: %emu-cc -O0 %s -o %t && %run %t
#include "Inputs/bare.h"

#ifdef __NVPTX__
#pragma omp begin declare target

uint32_t shuffle_up(uint32_t lanes, uint32_t value, uint32_t by, uint32_t bounds) NVVM("shfl.sync.up.i32");
uint32_t shuffle_down(uint32_t lanes, uint32_t value, uint32_t by, uint32_t bounds) NVVM("shfl.sync.down.i32");
uint32_t shuffle_xor(uint32_t lanes, uint32_t value, uint32_t by, uint32_t bounds) NVVM("shfl.sync.bfly.i32");
float shuffle_from(uint32_t lanes, float value, uint32_t source, uint32_t bounds) NVVM("shfl.sync.idx.f32");
uint32_t ballot(uint32_t lanes, bool vote) NVVM("vote.ballot.sync");
bool all(uint32_t lanes, bool vote) NVVM("vote.all.sync");
bool any(uint32_t lanes, bool vote) NVVM("vote.any.sync");
bool uniform(uint32_t lanes, bool vote) NVVM("vote.uni.sync");
uint32_t match_any(uint32_t lanes, uint64_t value) NVVM("match.any.sync.i64");
int32_t warp_sum(int32_t value, uint32_t lanes) NVVM("redux.sync.add");
int32_t warp_min(int32_t value, uint32_t lanes) NVVM("redux.sync.min");
uint32_t warp_unsigned_max(uint32_t value, uint32_t lanes) NVVM("redux.sync.umax");
uint32_t active_mask(void) NVVM("activemask");
uint32_t lanes_below(void) NVVM("read.ptx.sreg.lanemask.lt");
uint32_t lanes_above(void) NVVM("read.ptx.sreg.lanemask.gt");

static bool shuffles_keep_to_their_segment(void) {
  bool right = true;
  for (uint32_t width = 2; width <= 32; width *= 2) {
    const uint32_t segment = (32 - width) << 8;
    const uint32_t place = lane() % width;
    const uint32_t self = thread();
    for (uint32_t by = 0; by < width; ++by) {
      right &= shuffle_up(kAllLanes, self, by, segment) == (place >= by ? self - by : self);
      right &= shuffle_down(kAllLanes, self, by, segment | 31) == (place + by < width ? self + by : self);
      right &= shuffle_xor(kAllLanes, self, by, segment | 31) == (self ^ by);
      right &= shuffle_from(kAllLanes, (float)self / 2, by + width, segment | 31) == (float)(self - place + by) / 2;
    }
  }
  return right;
}

static bool votes_count_every_lane(void) {
  bool right = ballot(kAllLanes, lane() % 4 == 1) == 0x22222222;
  right &= all(kAllLanes, true) & !all(kAllLanes, lane() != 31);
  right &= any(kAllLanes, lane() == 17) & !any(kAllLanes, false);
  right &= uniform(kAllLanes, false) & !uniform(kAllLanes, lane() == 0);
  right &= match_any(kAllLanes, (uint64_t)(lane() / 8) << 40) == 0xffU << (lane() / 8 * 8);
  right &= warp_sum((int32_t)lane(), kAllLanes) == 496;
  right &= warp_min(3 - (int32_t)lane(), kAllLanes) == -28;
  right &= warp_unsigned_max(3 - lane(), kAllLanes) == ~0U;
  return right && lanes_below() == (1U << lane()) - 1 && lanes_above() == ~1U << lane();
}

static bool halves_of_a_warp_meet_apart(void) {
  const bool odd = lane() % 2 == 1;
  const uint32_t half = odd ? 0xaaaaaaaa : 0x55555555;
  uint32_t sum = 0;
  // The halves meet different numbers of times, and so one waits for the whole warp while the other is still at it.
  for (int round = 0; round < (odd ? 3 : 1); ++round) sum += (uint32_t)warp_sum((int32_t)lane(), half);
  return (uint32_t)warp_sum((int32_t)sum, kAllLanes) == 16 * (3 * 256 + 240);
}

static bool missing_and_exited_lanes_are_not_waited_for(void) {
  if (thread() % 3 == 2) return true;
  return ballot(kAllLanes, true) == (thread() < 32 ? 0xdb6db6db : 0x000000b6);
}

static bool active_masks_follow_branches(void) {
  bool right = active_mask() == kAllLanes;
  if (OPAQUE(lane() < 5)) right &= active_mask() == 0x1f;
  sync_lanes(kAllLanes);
  for (uint32_t round = 0; round < lane() % 4; ++round) right &= active_mask() == (0xeU << round & 0xf) * 0x11111111;
  sync_lanes(kAllLanes);
  return right & (active_mask() == kAllLanes);
}

#pragma omp end declare target
#endif

int main(void) {
  EXPECT_ON_GPU(shuffles_keep_to_their_segment, 3, 96);
  EXPECT_ON_GPU(votes_count_every_lane, 3, 1024);
  EXPECT_ON_GPU(halves_of_a_warp_meet_apart, 3, 64);
  EXPECT_ON_GPU(missing_and_exited_lanes_are_not_waited_for, 3, 40);
  EXPECT_ON_GPU(active_masks_follow_branches, 3, 64);
}
