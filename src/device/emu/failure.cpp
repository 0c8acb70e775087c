#include "device/emu/failure.hpp"

#include <unwind.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "device/emu/kernel_abi.hpp"
#include "device/gpu/compile.hpp"

namespace heddle::device::emu {
namespace {

constexpr std::size_t kMostRanges = 6;
constexpr std::size_t kMostGroups = 8;
constexpr std::size_t kMostFrames = 12;
constexpr std::size_t kMostUnwoundFrames = 48;

/// "threads 0-31, 40".
std::string name_threads(std::span<const std::uint32_t> threads) {
  if (threads[0] == kSomeThread) return "one of its threads";
  std::string text = threads.size() == 1 ? "thread " : "threads ";
  for (std::size_t ranges = 0; !threads.empty(); ++ranges) {
    if (ranges == kMostRanges) return text + format(" and %zu more", threads.size());
    std::size_t length = 1;
    while (length < threads.size() && threads[length] == threads[0] + length) ++length;
    text += format("%s%u", ranges == 0 ? "" : ", ", threads[0]);
    if (length > 1) text += format("-%u", threads[length - 1]);
    threads = threads.subspan(length);
  }
  return text;
}

/// Turns backtraces into the lines of a report.
class Places {
 public:
  Places(std::string_view object, std::span<const std::byte> loaded) : object_(object), loaded_(loaded) {}

  const std::string& of(const Backtrace& backtrace) {
    std::vector<std::string> arguments{"lines"};
    for (const std::uintptr_t address : backtrace) {
      const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(loaded_.data());
      if (offset < loaded_.size()) arguments.push_back(std::to_string(offset));
    }
    const auto [place, is_new] = known_.try_emplace(arguments);
    if (is_new && arguments.size() > 1) place->second = look_up(arguments);
    return place->second;
  }

 private:
  std::string look_up(std::span<const std::string> arguments) const {
    const Result<std::string> output =
        gpu::compile(kCompiler, arguments, {.bytes = std::as_bytes(std::span(object_))}, {.cache_bytes = 0});
    if (!output) return "\n    (no lines: " + output.error().message + ")";
    std::vector<std::string_view> frames = split(trim(*output), '\n');
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
    if (frames.size() > kMostFrames) {
      frames.resize(kMostFrames);
      frames.emplace_back("...");
    }
    std::string text;
    for (const std::string_view frame : frames) text.append("\n    ").append(frame);
    return text;
  }

  std::string_view object_;
  std::span<const std::byte> loaded_;
  std::map<std::vector<std::string>, std::string> known_;
};

}  // namespace

Backtrace current_backtrace() {
  Backtrace frames;
  const auto add_frame = [](_Unwind_Context* frame, void* data) {
    int was_interrupted = 0;
    const std::uintptr_t next = _Unwind_GetIPInfo(frame, &was_interrupted);
    auto& found = *static_cast<Backtrace*>(data);
    found.push_back(was_interrupted != 0 ? next : next - 1);
    return found.size() < kMostUnwoundFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add_frame, &frames);
  return frames;
}

std::string describe(const Failure& failure, std::string_view object, std::span<const std::byte> loaded) {
  struct Group {
    std::string doing;
    std::vector<std::uint32_t> threads;
  };
  std::vector<Group> groups;
  Places places(object, loaded);
  for (const Failure::Thread& thread : failure.threads) {
    const std::string doing = (thread.activity.empty() ? "" : ": " + thread.activity) + places.of(thread.backtrace);
    auto group = std::ranges::find(groups, doing, &Group::doing);
    if (group == groups.end()) group = groups.insert(group, {.doing = doing});
    group->threads.push_back(thread.number);
  }

  std::string text = failure.cause;
  for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostGroups))) {
    text += failure.team ? format("\n  team %u, %s", *failure.team, name_threads(group.threads).c_str())
                         : "\n  a thread that 'heddle check --device emu' can name";
    text += group.doing;
  }
  if (groups.size() > kMostGroups) text += format("\n  and threads at %zu other places", groups.size() - kMostGroups);
  return text;
}

}  // namespace heddle::device::emu
