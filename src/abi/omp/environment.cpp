#include "base/compiler.hpp"
#include "config/display.hpp"

using namespace heddle;

HEDDLE_EXPORT void omp_display_env(int verbose) { config::display_environment(config::settings(), verbose != 0); }

/// For `heddle info`.
HEDDLE_EXPORT void heddle_for_each_setting(void (*visit)(void* context, const char* name, const char* value,
                                                         const char* origin),
                                           void* context) {
  for (const config::SettingInForce& entry : config::settings_in_force(config::settings())) {
    visit(context, entry.name, entry.value.c_str(), entry.origin.c_str());
  }
}
