#include "record/inventory.hpp"

namespace heddle::record {

void Inventory::add_image(device::Program program, const device::Image& image, Range extent) {
  images_[program] = {image, extent};
}

std::vector<Range> Inventory::remove_image(device::Program program) {
  const auto image = images_.extract(program);
  if (image.mapped().id != 0) ended_.push_back(image.mapped().id);
  std::vector<Range> ranges;
  for (const std::uint64_t address : image.mapped().globals) {
    ranges.push_back(Range::of(address, variables_.at(address).size));
    remove(address);
  }
  return ranges;
}

void Inventory::add_global(device::Program program, const std::string& symbol, Range range) {
  if (variables_.contains(range.begin)) return;
  images_.at(program).globals.push_back(range.begin);
  add(range.begin, {range.size(), range.begin, RegionKind::kGlobal, nullptr, program, symbol});
}

void Inventory::add_block(Range range, RegionKind kind) { add(range.begin, {range.size(), range.begin, kind}); }

void Inventory::add(std::uint64_t address, Variable variable) {
  variable.arrival = ++arrivals_;
  unstored_.emplace_hint(unstored_.end(), variable.arrival, address);
  variables_.emplace(address, std::move(variable));
}

void Inventory::describe(std::uint64_t address, std::uint64_t origin, Label& label) {
  const auto variable = variables_.find(address);
  if (variable == variables_.end()) return;
  variable->second.origin = origin;
  variable->second.label = &label;
}

bool Inventory::is_nameless(std::uint64_t address) const {
  const auto variable = variables_.find(address);
  return variable != variables_.end() && variable->second.label == nullptr && variable->second.id == 0;
}

void Inventory::remove(std::uint64_t address) {
  const auto variable = variables_.extract(address);
  if (!variable) return;
  if (variable.mapped().id != 0) ended_.push_back(variable.mapped().id);
  unstored_.erase(variable.mapped().arrival);
}

void Inventory::forget_file() {
  ended_.clear();
  for (auto& [program, image] : images_) image.id = 0;
  for (auto& [address, variable] : variables_) {
    variable.id = 0;
    unstored_.emplace(variable.arrival, address);
  }
}

void Inventory::store(Writer& writer, const std::string& kernel) {
  for (const Id id : std::exchange(ended_, {})) writer.end_region(id, device_);
  for (auto& [program, image] : images_) {
    if (image.id != 0) continue;
    image.id = writer.add_region({.device = device_,
                                  .kind = RegionKind::kImage,
                                  .address = image.extent.begin,
                                  .size = image.extent.size(),
                                  .origin = image.extent.begin,
                                  .code = writer.add_code(image.code)});
  }
  for (const auto& [arrival, address] : std::exchange(unstored_, {})) {
    Variable& variable = variables_.at(address);
    Region region{.device = device_,
                  .kind = variable.kind,
                  .address = address,
                  .size = variable.size,
                  .origin = variable.origin,
                  .name = variable.symbol};
    if (variable.kind == RegionKind::kGlobal) region.image = image_id(variable.program);
    if (variable.label != nullptr) {
      const Label::Typing& typing = labels_.typing(*variable.label, kernel, writer);
      if (region.name.empty()) region.name = variable.label->mention.expression;
      region.site = variable.label->site;
      region.type = typing.type;
      region.stem = typing.stem;
    }
    variable.id = writer.add_region(std::move(region));
  }
}

Id Inventory::id_at(std::uint64_t address) const {
  const auto above = variables_.upper_bound(address);
  if (above == variables_.begin()) return 0;
  const auto& [begin, variable] = *std::prev(above);
  return Range::of(begin, variable.size).contains(address) ? variable.id : 0;
}

}  // namespace heddle::record
