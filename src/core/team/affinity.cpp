#include "core/team/affinity.hpp"

#include "config/places.hpp"
#include "config/settings.hpp"
#include "core/thread.hpp"

namespace heddle::core {

void move_to_place(Thread& thread, std::int16_t place) {
  if (place == thread.bound_place) return;
  config::bind_this_thread(place);
  thread.bound_place = place;
}

void reset_affinity_if_asked(Thread& thread) {
  const Member* member = thread.member;
  const bool is_outermost = member != nullptr && member->team->region.level == 0 && member->team->resumes == nullptr;
  if (is_outermost && config::settings().reset_affinity) move_to_place(thread, -1);
}

}  // namespace heddle::core
