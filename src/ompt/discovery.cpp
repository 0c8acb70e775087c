#include "ompt/discovery.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "os/module.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"

namespace heddle::ompt {
namespace {

using StartTool = ompt_start_tool_result_t* (*)(unsigned, const char*);

constexpr unsigned kOpenMp52 = 202111;
constexpr const char* kRuntimeVersion = "Heddle " HEDDLE_VERSION;

/// Where OMP_TOOL_VERBOSE_INIT wants to hear of the search.
class Log {
 public:
  explicit Log(const std::string& destination) {
    if (destination.empty() || equals_ignoring_case(destination, "disabled")) return;
    if (equals_ignoring_case(destination, "stdout")) {
      stream_ = stdout;
    } else if (equals_ignoring_case(destination, "stderr")) {
      stream_ = stderr;
    } else {
      // It adds to the file, which may be its parent's.
      const std::string path = os::output_path(destination);
      stream_ = std::fopen(path.c_str(), "ae");
      if (stream_ == nullptr)
        os::warn("OMP_TOOL_VERBOSE_INIT: cannot write to '%s': %s", path.c_str(), std::strerror(errno));
    }
  }
  ~Log() {
    if (stream_ != nullptr && stream_ != stdout && stream_ != stderr) std::fclose(stream_);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  void say(const char* where, const char* what) const {
    if (stream_ != nullptr) std::fprintf(stream_, "heddle: tool search: %s: %s\n", where, what);
  }

 private:
  std::FILE* stream_ = nullptr;
};

ompt_start_tool_result_t* ask(void* object, const char* where, const Log& log) {
  const auto start = reinterpret_cast<StartTool>(dlsym(object, "ompt_start_tool"));
  ompt_start_tool_result_t* tool = start != nullptr ? start(kOpenMp52, kRuntimeVersion) : nullptr;
  log.say(where, tool != nullptr    ? "its tool starts"
                 : start != nullptr ? "no tool there wants to start"
                                    : "it has no ompt_start_tool");
  return tool;
}

ompt_start_tool_result_t* ask_library(const std::string& path, bool was_named, const Log& log) {
  void* library = nullptr;
  os::between_forks([&] { library = dlopen(path.c_str(), RTLD_LAZY); });
  if (library == nullptr) {
    const char* reason = dlerror();
    log.say(path.c_str(), reason);
    if (was_named) os::warn("OMP_TOOL_LIBRARIES: cannot load a tool: %s", reason);
    return nullptr;
  }
  ompt_start_tool_result_t* tool = ask(library, path.c_str(), log);
  if (tool == nullptr) os::between_forks([&] { dlclose(library); });
  return tool;
}

}  // namespace

bool has_thread_sanitizer() { return dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr; }

bool may_have_tool() {
  // The runtime has one of its own, which only passes the question on.
  const bool found = !os::is_own_code(dlsym(RTLD_DEFAULT, "ompt_start_tool")) ||
                     dlsym(RTLD_NEXT, "ompt_start_tool") != nullptr || has_thread_sanitizer();
  // The program's next call of dlerror is not about this search.
  dlerror();
  return found || !config::settings().tool_libraries.empty() || !config::settings().tool_log.empty();
}

ompt_start_tool_result_t* discover_tool() {
  const config::Settings& settings = config::settings();
  const Log log(settings.tool_log);
  if (!settings.tools_enabled) {
    log.say("OMP_TOOL", "tools are disabled");
    return nullptr;
  }
  if (ompt_start_tool_result_t* tool = ask(RTLD_DEFAULT, "the process", log)) return tool;
  for (const std::string_view path : split(settings.tool_libraries, ':')) {
    if (path.empty()) continue;
    if (ompt_start_tool_result_t* tool = ask_library(std::string(path), true, log)) return tool;
  }
  // ThreadSanitizer needs Archer to understand OpenMP, and LLVM's runtime loads that unasked.
  if (has_thread_sanitizer()) return ask_library("libarcher.so", false, log);
  return nullptr;
}

}  // namespace heddle::ompt
