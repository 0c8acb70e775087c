#include "profile/options.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "config/setting_kinds.hpp"
#include "os/output_path.hpp"

namespace heddle::profile {
namespace {

template <typename Kind, typename Value>
void read_variable(const char* name, Value& value, Status& status) {
  const char* text = std::getenv(name);
  if (text == nullptr || config::unwrap(text).empty()) return;
  config::Scanner scanner(config::unwrap(text));
  if (const auto given = Kind::read(scanner); given && scanner.at_end()) {
    value = static_cast<Value>(*given);
  } else {
    status = Error{format("%s is '%s', but must be %s", name, text, Kind::expected().c_str())};
  }
}

}  // namespace

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

Result<Options> Options::from_environment() {
  constexpr std::uint64_t kMegabyte = 1 << 20;
  Options options;
  Status status;
  bool skips_comparing = false;
  read_variable<config::Size<kMegabyte, kMegabyte, kMegabyte << 20>>(kTraceLimitVariable, options.trace_limit, status);
  read_variable<config::Number<1>>(kRowsVariable, options.rows, status);
  read_variable<config::Flag>(kNoCompareVariable, skips_comparing, status);
  if (!status) return status.error();
  options.compares_transfers = !skips_comparing;

  // Writing past this limit would kill the program.
  if (rlimit limit; getrlimit(RLIMIT_FSIZE, &limit) == 0)
    options.trace_limit = std::min<std::uint64_t>(options.trace_limit, limit.rlim_cur);
  if (const char* path = std::getenv(kTraceVariable); path != nullptr && *path != '\0') {
    const char* host = std::getenv(kTraceHostVariable);
    const bool is_shared = host != nullptr && host == host_name();
    std::error_code error;
    options.trace = std::filesystem::absolute(is_shared ? path : os::output_path(path), error);
    if (error) return Error{format("cannot find the folder of '%s': %s", path, error.message().c_str())};
  }
  return options;
}

}  // namespace heddle::profile
