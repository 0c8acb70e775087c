#include "offload/stream.hpp"

#include "base/text.hpp"
#include "os/report.hpp"

namespace heddle::offload {

std::string describe(NumberedDevice device) {
  return format("device %d (%s)", device.number, std::string(device.device.describe().kind).c_str());
}

void Stream::fail(const Error& error, const char* action) const {
  os::fatal("cannot %s %s: %s%s", action, describe(device_).c_str(), error.message.c_str(),
            explain(site_, "", nullptr).c_str());
}

}  // namespace heddle::offload
