#include "recordings/excerpt.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.hpp"
#include "heddle/draft.hpp"
#include "os/out_of_memory.hpp"
#include "record/file/path.hpp"
#include "record/file/writer.hpp"
#include "record/problem.hpp"
#include "record/progress.hpp"
#include "recordings/stored_memory.hpp"

namespace heddle::recordings {
namespace {

void copy_launch(Recording& recording, const Launch& launch, const Memory& after, Writer& writer) {
  const auto copy_type = [&](Id id) { return id != 0 ? writer.add_type(*recording.type(id)) : 0; };
  writer.begin_launch(launch.number);
  std::map<Id, Id> new_ids{{0, 0}};
  std::vector<Range> ranges;
  std::uint64_t total = 0;
  for (const Region* original : recording.regions_of(launch)) {
    Region region = *original;
    region.type = copy_type(region.type);
    region.image = new_ids[region.image];
    if (region.kind == RegionKind::kImage) {
      region.code = writer.add_code(recording.code(region.code).image());
    } else {
      ranges.push_back(region.range());
      total += region.size;
    }
    new_ids[original->id] = writer.add_region(std::move(region));
  }
  std::ranges::sort(ranges, {}, &Range::begin);

  std::vector<Argument> arguments = recording.arguments_of(launch);
  for (Argument& argument : arguments) {
    argument.type = copy_type(argument.type);
    argument.region = new_ids[argument.region];
  }
  KernelRow kernel = launch.entry;
  kernel.image = new_ids[kernel.image];
  LaunchRow row = static_cast<const LaunchRow&>(launch);
  row.kernel = writer.add_kernel(std::move(kernel));

  Progress progress("writing", 2 * total);
  Bytes buffer(kChunkBytes);
  const auto show = [&](const Memory& memory, Mirror& mirror) {
    std::uint64_t shown = 0;  // Two names may share one variable.
    for (const Range range : ranges) {
      for_each_chunk_part({std::max(range.begin, shown), range.end}, [&](Range part) {
        memory(part.begin, std::span(buffer).first(part.size()));
        mirror.update(part.begin, std::span(buffer).first(part.size()));
        progress.advance(part.size());
        shown = part.end;
      });
    }
  };
  writer.store_input(row, arguments,
                     [&](Mirror& mirror) { show(memory_of(recording, recording.before(launch)), mirror); });
  if (!launch.result) return;
  if (!launch.has_output()) return writer.store_failure(launch.result->nanoseconds, launch.result->failure);
  writer.store_result(launch.result->nanoseconds, [&](Mirror& mirror) { show(after, mirror); });
}

}  // namespace

void require_free(const Request& request, const std::string& path) {
  require(check_may_write(path, request.has("--force")));
}

void write_excerpt(Recording& recording, const Launch& launch, const Memory& after, const std::string& path) {
  const command::Draft draft(path, journal_of(""));
  try {
    const os::CatchingOutOfMemory catching;
    Writer writer(draft.path(), recording.header().command, fmt::format("number {}", launch.number));
    copy_launch(recording, launch, after, writer);
    writer.close();
    // An earlier file's journal would be applied to this one.
    unlink(journal_of(path).c_str());
    draft.publish();
  } catch (const std::exception& error) {
    throw Problem(fmt::format("cannot write '{}': {}", path, error.what()));
  }
}

int extract(const Request& request) {
  Recording recording = open_recording(request.files(1).front());
  const Launch launch = request.launch(recording);
  const std::string path = request.text("--output");
  if (path.empty()) throw Problem("extract needs a name for the new file\n  hint: give it with -o FILE");
  require_free(request, path);
  write_excerpt(recording, launch, launch.has_output() ? memory_of(recording, recording.after(launch)) : nullptr, path);
  fmt::print("wrote launch {} to '{}' ({} bytes)\n", launch.number, path,
             with_commas(std::filesystem::file_size(path)));
  return 0;
}

}  // namespace heddle::recordings
