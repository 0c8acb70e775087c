#include "parsers.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "audit/elf_object.hpp"
#include "base/number_list.hpp"
#include "base/text.hpp"
#include "check.h"
#include "check/suppressions.hpp"
#include "config/display.hpp"
#include "config/place_list.hpp"
#include "core/team/affinity_display.hpp"
#include "core/thread.hpp"
#include "debug/kernel_name.hpp"
#include "device/image_format.hpp"
#include "offload/source.hpp"
#include "os/file.hpp"
#include "os/output_path.hpp"
#include "record/elf_file.hpp"

namespace heddle::fuzz {
namespace {

using namespace config;

/// Lines, as the environment could hold them.
std::vector<std::string> assignments_in(std::string_view input) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(input, '\n')) lines.emplace_back(line.substr(0, line.find('\0')));
  return lines;
}

bool is_about_places(std::string_view name) {
  return name.starts_with("OMP_PLACES") || name.starts_with("OMP_PROC_BIND") || name.starts_with("KMP_AFFINITY") ||
         name.starts_with("KMP_HW_SUBSET") || name.starts_with("GOMP_CPU_AFFINITY");
}

/// Two sockets of six cores, of two kinds, with one thread or two.
Topology uneven_machine() {
  Topology topology;
  for (int core = 0; core < 12; ++core) {
    const int is_fast = core % 6 < 4;
    for (int thread = 0; thread <= is_fast; ++thread) {
      const int processor = core + 12 * thread;
      topology.push_back(
          {processor, is_fast, {core / 6, core / 6, core / 3, core / 3, core / 3, core, core, core, processor}});
    }
  }
  return topology;
}

bool lies_in(std::span<const std::byte> part, std::span<const std::byte> whole) {
  return part.empty() || (part.data() >= whole.data() && part.size() <= whole.size() &&
                          part.data() <= whole.data() + (whole.size() - part.size()));
}

}  // namespace

void settings(std::string_view input) {
  Machine machine{.default_stack_size = 8 << 20};
  for (int processor = 0; processor < 8; ++processor) machine.mask.add(processor);
  std::vector<std::string> assignments = assignments_in(input);
  std::erase_if(assignments, is_about_places);  // They would examine this machine.
  std::vector<Complaint> complaints;
  const Settings derived = derive_settings(assignments, machine, complaints);
  EXPECT(derived.initial_controls.num_threads >= 1 && derived.initial_controls.num_threads <= 8192);
  EXPECT(derived.stack_size >= 16 << 10);

  // What is shown can be typed in again, and then means the same.
  for (const Setting& row : setting_table()) {
    const auto is_set = [&](std::string_view line) { return line.starts_with(row.name); };
    const std::string shown = std::ranges::any_of(assignments, is_set) ? row.show(derived) : "";
    if (shown.empty() || shown.find_first_of("'\" \t\r\v\f") != std::string::npos) continue;
    const Settings again = derive_settings({row.name + ("=" + shown)}, machine, complaints);
    if (row.show(again) == shown) continue;
    fprintf(stderr, "%s shows '%s', and reads that as '%s'\n", row.name, shown.c_str(), row.show(again).c_str());
    abort();
  }
}

void places(std::string_view input) {
  static const Topology topology = uneven_machine();
  Settings settings;
  for (const HardwareThread& thread : topology) {
    if (thread.processor % 7 != 3) settings.machine.mask.add(thread.processor);
  }
  for (const std::string_view line : assignments_in(input)) {
    const std::size_t equals = line.find('=');
    for (const Setting& row : setting_table()) {
      if (line.substr(0, equals) == row.name && is_about_places(line)) row.read(line.substr(equals + 1), settings);
    }
  }
  std::vector<Complaint> complaints;
  resolve_places(settings, [] { return Result<Topology>(topology); }, complaints);
  EXPECT(settings.places.size() <= kMaxPlaces && settings.processors >= 1);
  for (const os::CpuSet& place : settings.places) {
    EXPECT(place.count() > 0);
    EXPECT(!settings.place_request.respect_mask || !(place.contains(3) || place.contains(10) || place.contains(24)));
  }
}

void names(std::string_view input) {
  const std::string text(input.substr(0, input.find('\0')));
  EXPECT(!describe(offload::Site{text.c_str()}).empty());
  EXPECT(declaration_of(offload::Name{text.c_str()}).name.size() <= text.size());
  if (const auto name = debug::KernelName::parse(input)) EXPECT(input.starts_with(name->symbol));
  if (const auto list = NumberList::parse(input, 1)) EXPECT(!list->contains(0));
  if (!text.contains("%p")) EXPECT(os::is_output_of(text, os::output_path(text)));
  // A field is 4,096 wide at most, and takes two letters at least.
  if (!input.empty()) EXPECT(core::describe_affinity(core::Thread::current(), input).size() <= input.size() * 2048);
}

void images(std::string_view input) {
  const auto bytes = std::as_bytes(std::span(input));
  const device::Image image = device::identify_image(bytes);
  EXPECT(lies_in(image.bytes, bytes) && lies_in(std::as_bytes(std::span(image.architecture)), bytes));
  EXPECT(!device::describe(image).empty());
}

void programs(std::string_view input) {
  const auto bytes = std::as_bytes(std::span(input));
  if (const auto object = audit::ElfObject::from_file(input)) {
    EXPECT(lies_in(std::as_bytes(std::span(object->interpreter())), bytes));
    object->holds_openmp_runtime();
    object->needs_openacc();
    object->tls_bytes();
  }
  // libelf may write to what it reads.
  const record::Bytes copy(bytes.begin(), bytes.end());
  const record::ElfFile file(copy);
  EXPECT(lies_in(file.section(".text"), copy));
  file.symbols();
  EXPECT_EQ(file.without_spare_libraries().size(), copy.size());
}

void suppressions(std::string_view input) {
  const os::File file(memfd_create("suppressions", 0));
  EXPECT(file.write_all(input));
  const std::string path = format("/proc/self/fd/%d", file.descriptor());
  const Result<check::Suppressions> read = check::Suppressions::read(path);
  if (!read) {
    EXPECT(read.error().message.contains(path));
    return;
  }
  const std::string names[] = {"flux[0:250]", "solver.c:41", std::string(300, 'a')};
  read->match(check::Kind{}, names);
  EXPECT(!read->match(check::Kind{}, {}));
}

}  // namespace heddle::fuzz
