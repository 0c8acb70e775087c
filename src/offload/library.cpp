#include "offload/library.hpp"

#include <algorithm>

#include "device/image_format.hpp"
#include "os/loaded_code.hpp"

namespace heddle::offload {

const Symbol* Library::find_kernel(HostAddress address) const {
  const auto found = std::ranges::lower_bound(kernels, address, {}, &Symbol::address);
  return found != kernels.end() && found->address == address ? &*found : nullptr;
}

std::string Library::describe_images() const {
  std::string list;
  for (const device::Image& image : images) list += (list.empty() ? "" : " and ") + device::describe(image);
  return os::name_of_object_at(identity) + " has " + (list.empty() ? "no image" : list);
}

}  // namespace heddle::offload
