#include "check/history.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "check/finding.hpp"
#include "debug/source.hpp"
#include "offload/source.hpp"
#include "os/call_stack.hpp"

namespace heddle::check {

Stack current_stack() {
  std::array<void*, 32> room;
  const std::span found = os::call_stack(room);
  Stack stack(found.size());
  for (std::size_t depth = 0; depth < stack.size(); ++depth)
    stack[depth] = reinterpret_cast<std::uintptr_t>(found[depth]) - 1;
  return stack;
}

std::vector<debug::Frame> host_frames(std::span<const std::uintptr_t> stack) {
  std::vector<debug::Place> places(stack.size());
  std::ranges::transform(stack, places.begin(), debug::locate);
  return debug::own_frames(places);
}

std::vector<debug::Frame> Event::frames() const {
  std::vector<debug::Frame> frames = stack != nullptr ? host_frames(*stack) : std::vector<debug::Frame>();
  const auto [function, file, line] = offload::declaration_of(offload::Site{site});
  if (line == 0) return frames;
  // The construct's own line is better than that of the call which the compiler made of it.
  debug::Frame construct{debug::source_function(function), file, line};
  // Debug information knows the file's folder, and Flang's sites name no file at all.
  const auto is_there = [&](const debug::Frame& frame) {
    return construct.file.empty() ||
           std::filesystem::path(frame.file).filename() == std::filesystem::path(construct.file).filename();
  };
  if (!frames.empty() && is_there(frames.front())) {
    const debug::Frame& call = frames.front();
    construct.file = call.file;
    // The site's name is the longer, with its class.
    const bool is_same = call.function.empty() || construct.function.contains(call.function);
    if (file.empty()) construct.function = call.function;
    if (file.empty() || is_same || call.line == line) frames.erase(frames.begin());
  } else if (!frames.empty() && frames.front().function == construct.function) {
    frames.erase(frames.begin());
  }
  frames.insert(frames.begin(), construct);
  return frames;
}

std::string Event::describe() const {
  const std::string line_start = std::string(kNewLine) + "  ";
  const std::string place = debug::describe_stack(frames(), line_start);
  return (routine != nullptr ? format(" by %s", routine) : "") +
         (place.empty() ? "" : " " + place.substr(line_start.size()));
}

std::string variable_in(const char* name) { return offload::declaration_of(offload::Name{name}).name; }

std::optional<debug::Declaration> declaration_in(const char* name) {
  const auto [variable, file, line] = offload::declaration_of(offload::Name{name});
  const std::size_t section = variable.find('[');
  if (line == 0 || variable.find_first_of(".>*(%") < section) return std::nullopt;
  if (section != std::string::npos && variable.find(']') != variable.size() - 1) return std::nullopt;
  return debug::Declaration{variable.substr(0, section), file, line};
}

const char* History::keep(const char* text) {
  if (text == nullptr) return nullptr;
  const auto known = texts_.find(std::string_view(text));
  return (known != texts_.end() ? known : texts_.emplace(text).first)->c_str();
}

const char* History::with_file(const char* site) {
  const auto [known, is_new] = sites_with_files_.try_emplace(site, site);
  if (!is_new || !offload::is_known(offload::Site{site}) || !offload::declaration_of(offload::Site{site}).file.empty())
    return known->second;
  const debug::Frame frame = Event{.site = site, .stack = keep(current_stack())}.frames().front();
  return known->second = keep(format(";%s;%s;%d;0;;", frame.file.c_str(), frame.function.c_str(), frame.line).c_str());
}

void History::add_launch(const char* kernel, Event event) {
  kernel = keep(kernel);
  if (event.stack == nullptr) event.site = with_file(event.site);
  const std::uint64_t number = launches_.empty() ? 1 : launches_.back().last + 1;
  if (number == 1 || launches_.back().kernel != kernel || launches_.back().event != event)
    launches_.push_back({kernel, event, number, number});
  launches_.back().last = number;
  if (launches_.size() > launches_kept_) launches_.pop_front();
}

std::string History::describe_launches() const {
  std::string text;
  for (std::size_t age = 1; age <= launches_.size(); ++age) {
    const Launch& launch = launches_[launches_.size() - age];
    const std::string numbers = launch.first == launch.last ? "launch " + with_commas(launch.last) + " was"
                                                            : "launches " + with_commas(launch.first) + " to " +
                                                                  with_commas(launch.last) + " were";
    const bool has_line = offload::is_known(offload::Site{launch.event.site}) || launch.kernel == nullptr;
    text += kNewLine + numbers + (has_line ? "" : format(" of %s", launch.kernel)) + launch.event.describe();
  }
  return text;
}

}  // namespace heddle::check
