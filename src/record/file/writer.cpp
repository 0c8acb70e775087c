#include "record/file/writer.hpp"

#include "record/file/path.hpp"
#include "record/problem.hpp"

namespace heddle::record {

Writer::Writer(const std::string& path, std::string command, std::string selection)
    : Writer(Database::create(path), path, std::move(command), std::move(selection)) {}

Writer::Writer(Database created, const std::string& path, std::string command, std::string selection) try
    : database_(std::move(created)),
      header_{.writer = "heddle " HEDDLE_VERSION, .command = std::move(command), .selection = std::move(selection)} {
  commit();
} catch (...) {
  remove_recording(path);
  throw;
}

void Writer::commit() {
  database_.insert(header_);
  database_.execute("COMMIT");
  stored_launches_ = header_.launches;
}

void Writer::begin_launch(std::uint64_t number) {
  database_.begin_writing();
  launch_.number = number;
}

Id Writer::add_code(const device::Image& image) {
  constexpr int kLevel = 3;
  if (image.bytes.size() > kMostCodeBytes) throw Problem("an image is larger than 512 MiB");
  const auto [known, is_new] = codes_.try_emplace(hash128(image.bytes), codes_.size() + 1);
  if (is_new) {
    Compressor compress(kLevel);
    database_.insert(
        CodeRow{known->second, std::string(image.triple), std::string(image.architecture), compress(image.bytes)});
  }
  return known->second;
}

Id Writer::add_type(const Type& type) {
  const auto [known, is_new] = types_.try_emplace({type.name, type.size, type.layout()}, types_.size() + 1);
  if (is_new) database_.insert(TypeRow{known->second, type.name, type.size, type.layout()});
  return known->second;
}

Id Writer::add_region(Region region) {
  region.id = ++last_region_;
  region.first_launch = launch_.number;
  ++live_regions_[region.device];
  database_.insert(std::move(region));
  return last_region_;
}

void Writer::end_region(Id region, std::uint64_t device) {
  --live_regions_[device];
  database_.insert(RegionEndRow{region, launch_.number});
}

Id Writer::add_kernel(KernelRow kernel) {
  kernel.id = ++last_kernel_;
  database_.insert(std::move(kernel));
  return last_kernel_;
}

void Writer::store_input(LaunchRow launch, std::span<const Argument> arguments, ShowMemory show) {
  launch.number = launch_.number;
  launch.regions = live_regions_[launch.device];
  launch.arguments = 0;
  for (Argument argument : arguments) {
    argument.launch = launch.number;
    argument.position = launch.arguments++;
    database_.insert(std::move(argument));
  }
  mirror_.begin_step(launch.device, step_before(launch.number));
  show(mirror_);
  launch.memory = mirror_.end_step().memory;
  database_.insert(launch_ = launch);
  ++header_.launches;
  commit();
}

void Writer::store_result(std::uint64_t nanoseconds, ShowMemory show) {
  database_.begin_writing();
  mirror_.begin_step(launch_.device, step_after(launch_.number));
  show(mirror_);
  const Mirror::Totals totals = mirror_.end_step();
  store({.nanoseconds = nanoseconds, .changed_bytes = totals.changed_bytes, .memory = totals.memory});
}

void Writer::store_failure(std::uint64_t nanoseconds, std::string failure) {
  database_.begin_writing();
  store({.nanoseconds = nanoseconds, .failure = failure.empty() ? "no reason was given" : std::move(failure)});
}

void Writer::store(ResultRow result) {
  result.launch = launch_.number;
  database_.insert(std::move(result));
  ++header_.results;
  commit();
}

void Writer::close() {
  database_.begin_writing();
  header_.closed = 1;
  commit();
}

}  // namespace heddle::record
