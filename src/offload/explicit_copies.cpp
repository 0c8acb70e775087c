#include "offload/explicit_copies.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "offload/info.hpp"

namespace heddle::offload {
namespace {

constexpr std::size_t kBufferSize = std::size_t{4} << 20;

/// Copies from one side to another, and waits for all of them at its end.
class Route {
 public:
  Route(Target* destination, Target* source) {
    if (destination != nullptr) inward_.emplace(destination->numbered(), Site{});
    if (source != nullptr && source != destination) outward_.emplace(source->numbered(), Site{});
  }

  void copy(Place destination, Place source, std::size_t size) {
    if (size == 0) return;
    if (wants(Info::kCopies)) report(destination, source, size);
    const DeviceAddress to = device_address(destination.address);
    const DeviceAddress from = device_address(source.address);
    if (inward_ && outward_) return relay(*inward_, to, *outward_, from, size);
    if (outward_) return outward_->copy_to_host(destination.address, from, size);
    if (inward_ && source.target != nullptr) return inward_->copy_within(to, from, size);
    if (inward_) return inward_->copy_to_device(to, source.address, size);
    std::memmove(destination.address, source.address, size);
  }

 private:
  void relay(Stream& inward, DeviceAddress to, Stream& outward, DeviceAddress from, std::size_t size) {
    buffer_.resize(std::min(size, kBufferSize));
    for (std::size_t done = 0; done < size; done += buffer_.size()) {
      const std::size_t part = std::min(size - done, buffer_.size());
      outward.copy_to_host(buffer_.data(), from + static_cast<std::ptrdiff_t>(done), part);
      outward.finish();
      inward.copy_to_device(to + static_cast<std::ptrdiff_t>(done), buffer_.data(), part);
    }
  }

  HEDDLE_COLD static void report(Place destination, Place source, std::size_t size) {
    const auto side = [](Place place) {
      return place.target != nullptr ? describe(place.target->numbered()) : "the host";
    };
    if (const Target* target = destination.target != nullptr ? destination.target : source.target) {
      inform(target->number(), "copying %s from %p on %s to %p on %s", describe_size(size).c_str(),
             static_cast<void*>(source.address), side(source).c_str(), static_cast<void*>(destination.address),
             side(destination).c_str());
    }
  }

  std::vector<std::byte> buffer_;
  std::optional<Stream> inward_;
  std::optional<Stream> outward_;
};

/// `destination_index` and `source_index` number the slices that the dimensions further out have chosen.
void copy_slice(Route& route, Place destination, std::size_t destination_index, Place source, std::size_t source_index,
                std::size_t element_size, std::span<const BoxDimension> dimensions) {
  const BoxDimension& dimension = dimensions.front();
  destination_index = destination_index * dimension.destination_extent + dimension.destination_offset;
  source_index = source_index * dimension.source_extent + dimension.source_offset;
  if (dimensions.size() == 1) {
    return route.copy(destination + destination_index * element_size, source + source_index * element_size,
                      dimension.length * element_size);
  }
  for (std::size_t step = 0; step < dimension.length; ++step) {
    copy_slice(route, destination, destination_index + step, source, source_index + step, element_size,
               dimensions.subspan(1));
  }
}

bool is_whole(const BoxDimension& dimension) {
  return dimension.length == dimension.destination_extent && dimension.length == dimension.source_extent &&
         dimension.destination_offset == 0 && dimension.source_offset == 0;
}

}  // namespace

void copy(Place destination, Place source, std::size_t size) {
  Route(destination.target, source.target).copy(destination, source, size);
}

void copy_box(Place destination, Place source, std::size_t element_size, std::span<const BoxDimension> dimensions) {
  // Inner dimensions that are copied whole make one larger element.
  while (dimensions.size() > 1 && is_whole(dimensions.back())) {
    element_size *= dimensions.back().length;
    dimensions = dimensions.first(dimensions.size() - 1);
  }
  Route route(destination.target, source.target);
  copy_slice(route, destination, 0, source, 0, element_size, dimensions);
}

void fill(Place destination, std::byte value, std::size_t size) {
  if (size == 0) return;
  if (destination.target == nullptr) {
    std::memset(destination.address, static_cast<int>(value), size);
    return;
  }
  // Only a seed crosses to the device, which doubles it until it is done.
  constexpr std::size_t kSeedSize = 4096;
  const std::vector<std::byte> seed(std::min(size, kSeedSize), value);
  const DeviceAddress start = device_address(destination.address);
  Stream stream(destination.target->numbered(), {});
  stream.copy_to_device(start, seed.data(), seed.size());
  for (std::size_t done = seed.size(); done < size; done *= 2) {
    stream.copy_within(start + static_cast<std::ptrdiff_t>(done), start, std::min(done, size - done));
  }
}

}  // namespace heddle::offload
