#include "config/places.hpp"

namespace heddle::config {

Placement initial_placement() { return {}; }
Placement place_thread(Placement primary, ProcBind, std::uint32_t, std::uint32_t) { return primary; }
void bind_this_thread(int) {}
void restore_original_affinity() {}

}  // namespace heddle::config
