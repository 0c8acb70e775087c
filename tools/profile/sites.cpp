#include "profile/sites.hpp"

#include <pthread.h>

#include <array>
#include <cinttypes>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace heddle::profile {
namespace {

struct Sites {
  std::mutex mutex;
  std::deque<Site> all;
  std::map<std::pair<Kind, debug::Place>, const Site*> by_call;
  bool are_for_timeline = false;
};

Sites& sites() {
  // Never destroyed: the runtime finalizes its tool while the process exits.
  static Sites& known = *new Sites;
  return known;
}

std::string describe_call(debug::Place place) {
  if (place.object.empty()) return "an unknown place";
  // The byte before a return address is in the call. After a tail call, the runtime gives a function's start instead.
  debug::with_object(place.object, [&](const debug::Object& object) {
    const std::optional<debug::Symbol> function = object.symbol_at(place.address);
    if (!function || function->offset != 0) --place.address;
  });
  const std::vector<debug::Frame> frames = debug::own_frames({&place, 1});
  debug::Frame frame = frames.empty() ? debug::Frame() : frames.front();
  // In the form that addr2line takes. A frame with no symbol has that for its name.
  const std::string offset = format("+0x%" PRIx64, place.address);
  if (frame.function.ends_with(offset)) frame.function.clear();
  if (!frame.file.empty()) return debug::describe(frame);
  const std::string call = std::filesystem::path(place.object).filename().string() + offset;
  return frame.function.empty() ? call : call + " in " + frame.function;
}

}  // namespace

const char* name_of(Kind kind) {
  constexpr std::array kNames{"before",   "parallel",  "teams",     "task",        "barrier",
                              "taskwait", "taskgroup", "reduction", "lock",        "critical",
                              "atomic",   "ordered",   "target",    "enter data",  "exit data",
                              "update",   "kernel",    "to device", "from device", "device to device"};
  static_assert(kNames.size() == std::to_underlying(Kind::kBetweenDevices) + 1);
  return kNames[std::to_underlying(kind)];
}

const Site& find_site(Kind kind, const void* address) {
  const debug::Place call = debug::locate(reinterpret_cast<std::uintptr_t>(address));
  const std::lock_guard guard(sites().mutex);
  const Site*& site = sites().by_call[{kind, call}];
  if (site != nullptr) return *site;
  // The file may be gone by the end.
  debug::with_object(call.object, [](const debug::Object&) {});
  const std::string json =
      sites().are_for_timeline ? R"("name":)" + json_string(name_of(kind) + (" " + describe_call(call))) : "";
  site = &sites().all.emplace_back(kind, static_cast<std::uint32_t>(sites().all.size() + 1), address, call, json);
  return *site;
}

std::string place_of(const Site& site) {
  const std::lock_guard guard(sites().mutex);
  return describe_call(site.call);
}

const Site& site_numbered(std::uint32_t number) {
  const std::lock_guard guard(sites().mutex);
  return sites().all[number - 1];
}

void prepare_sites(bool for_timeline) {
  sites().are_for_timeline = for_timeline;
  const auto unlock = [] { sites().mutex.unlock(); };
  pthread_atfork([] { sites().mutex.lock(); }, unlock, unlock);
}

std::string json_string(std::string_view text) {
  // Six times as much, if every byte needs an escape, still leaves an event well inside a page.
  constexpr std::size_t kLongest = 500;
  return nlohmann::json(text.substr(0, kLongest)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace heddle::profile
