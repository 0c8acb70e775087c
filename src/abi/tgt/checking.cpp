// What instrumented code and the isolated device's process ask of the runtime.

#include "base/compiler.hpp"
#include "check/hooks.hpp"
#include "device/cpu/cpu_device.hpp"

using namespace heddle;

namespace {

constexpr std::uintptr_t kNothingNear = 0;

}  // namespace

extern "C" {
[[gnu::visibility("default")]] constinit check::Hooks heddle_access_hooks{
    .on_access = [](std::uintptr_t /*address*/, std::size_t /*size*/, check::Use /*use*/) {},
    .pages = &kNothingNear,
    .admit_sweep = [](std::uintptr_t /*address*/, std::size_t /*size*/, check::Use /*use*/) { return true; }};
}

HEDDLE_EXPORT device::Device* heddle_open_cpu_device() { return device::open_cpu_devices(1).front(); }
