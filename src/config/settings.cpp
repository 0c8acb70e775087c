#include "config/settings.hpp"

#include <sched.h>

namespace heddle::config::detail {

constinit std::atomic<const Settings*> current_settings{nullptr};

const Settings& load_settings() {
  auto* loaded = new Settings;
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  loaded->initial_controls.num_threads = loaded->usable_processors = loaded->processors = CPU_COUNT(&mask);
  current_settings.store(loaded, std::memory_order_release);
  return *loaded;
}

}  // namespace heddle::config::detail
