#pragma once

#include "offload/stream.hpp"
#include "offload/wrapper.hpp"

namespace heddle::offload {

/// Loads the module that the settings ask for, if any. Null if none.
WrapDevice load_wrapping_module();

/// `device`, inside the wrapper that the settings ask for, if any.
NumberedDevice wrap(device::Device& device, int number, bool shares_host_memory,
                    std::span<const device::Image> images = {});

/// Tells a device's wrapper, if it has one, of a construct.
class ActivityScope {
 public:
  HEDDLE_INLINE ActivityScope(NumberedDevice device, const Activity& activity) : wrapper_(device.wrapper) {
    if (wrapper_ != nullptr) [[unlikely]]
      wrapper_->begin(activity_.emplace(activity));
  }
  ActivityScope(const ActivityScope&) = delete;
  ActivityScope& operator=(const ActivityScope&) = delete;
  HEDDLE_INLINE ~ActivityScope() {
    if (activity_) [[unlikely]]
      wrapper_->end(*activity_);
  }

 private:
  Wrapper* wrapper_;
  std::optional<Activity> activity_;
};

}  // namespace heddle::offload
