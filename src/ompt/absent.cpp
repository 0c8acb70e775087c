// Stands in for this layer where Heddle is built without omp-tools.h.

#include "config/settings.hpp"
#include "events/events.hpp"
#include "ompt/tool.hpp"
#include "os/report.hpp"
#include "sync/once.hpp"

namespace heddle {

void events::find_tool() {
  static constinit sync::Once once;
  once.call([] {
    if (config::settings().tools_enabled && !config::settings().tool_libraries.empty()) {
      os::warn("OMP_TOOL_LIBRARIES is ignored, as this Heddle was built without omp-tools.h");
    }
  });
}

// No tool was started.
void events::stop_tool() {}

int ompt::control_tool(std::uint64_t, std::uint64_t, void*, CodeAddress) { return kNoTool; }

}  // namespace heddle
