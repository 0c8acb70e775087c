#include "debug/source.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cinttypes>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "debug/kernel_name.hpp"

namespace heddle::debug {
namespace {

namespace fs = std::filesystem;

bool is_c_library(const std::string& object) { return fs::path(object).filename().string().starts_with("libc.so"); }

/// Whether it continues the frame that called it, in the user's eyes.
bool is_outlined(std::string_view function) {
  return function.starts_with(kKernelPrefix) || function.contains("omp_outlined") || function.starts_with(".omp_") ||
         function.contains("..omp_par") || function.contains("._omp_");
}

/// None for Heddle's own code. A bug in a loop asks for the same ones at every step.
std::vector<Frame> frames_at(const Place& place) {
  // Never destroyed: reports also come while the process exits.
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::map<Place, std::vector<Frame>>;
  const std::lock_guard guard(mutex);
  const auto [entry, is_new] = known.try_emplace(place, 1);
  std::vector<Frame>& frames = entry->second;
  if (is_new && is_heddles(place.object)) {
    frames.clear();
  } else if (is_new) {
    with_object(place.object, [&](const Object& object) { frames = object.frames_at(place.address); });
  }
  return frames;
}

/// Device images are loaded from memory, and have only a descriptor for a name.
std::string name_without_symbol(const Place& place) {
  const std::string file = place.object.starts_with("/proc/") ? "device-image" : fs::path(place.object).filename();
  return format("%s+0x%" PRIx64, file.c_str(), place.address);
}

}  // namespace

bool is_fortran(const std::string& file) {
  const std::string extension = fs::path(file).extension();
  return extension.starts_with(".f") || extension.starts_with(".F");
}

bool is_heddles(const std::string& object) {
  std::error_code error;
  const fs::path file = fs::canonical(object, error);
  return file.filename().string().starts_with("libomp-heddle.") ||
         (file.parent_path().filename() == "heddle" && fs::exists(file.parent_path() / "aliases", error));
}

Place locate(std::uintptr_t address) {
  // Unlike `dladdr`, this does not wait for a library's constructor, which may be waiting for this thread.
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return {"", address};
  const link_map* object = found.dlfo_link_map;
  std::error_code error;
  return {*object->l_name != '\0' ? object->l_name : fs::read_symlink("/proc/self/exe", error).string(),
          address - object->l_addr};
}

void with_object(const std::string& path, FunctionRef<void(const Object&)> use) {
  // Never destroyed: reports also come while the process exits.
  static auto& mutex = *new std::mutex;
  static auto& objects = *new std::map<std::string, Result<std::unique_ptr<Object>>>;
  const std::lock_guard guard(mutex);
  auto known = objects.find(path);
  if (known == objects.end()) known = objects.emplace(path, Object::open(path)).first;
  if (known->second) use(**known->second);
}

std::string source_function(std::string_view symbol) {
  if (const std::optional<KernelName> kernel = KernelName::parse(symbol)) return demangle(kernel->function.c_str());
  const std::size_t end = std::min({symbol.find(".omp_outlined"), symbol.find("..omp_par"), symbol.find("._omp_")});
  return demangle(std::string(symbol.substr(0, end)).c_str());
}

std::vector<Frame> own_frames(std::span<const Place> stack) {
  std::vector<Frame> own;
  std::size_t kept = 0;
  bool follows_outlined = false;
  for (const Place& place : stack) {
    std::vector<Frame> frames = frames_at(place);
    if (frames.empty()) continue;
    // The C library's frames say little but for the outermost, which is what the program called.
    if (is_c_library(place.object)) {
      own.resize(kept);
      frames = {{.function = frames.back().function}};
    }
    for (Frame& frame : frames) {
      // Flang makes up a `main` that calls the program.
      if (frame.function == "_start" || (frame.function == "main" && is_fortran(frame.file))) continue;
      // Clang's entry to a task has a line and no name.
      const bool outlined = is_outlined(frame.function) || (frame.function.empty() && frame.line != 0);
      const bool is_repeat = std::exchange(follows_outlined, outlined) && outlined;
      frame.function = source_function(frame.function);
      if (frame.function.empty() && frame.line == 0) frame.function = name_without_symbol(place);
      if (!is_repeat) own.push_back(std::move(frame));
      if (!is_c_library(place.object)) kept = own.size();
    }
  }
  own.resize(kept);
  return own;
}

std::string short_path(const std::string& path) {
  std::error_code error;
  const fs::path normal = fs::path(path).lexically_normal();
  const fs::path relative = normal.lexically_relative(fs::current_path(error));
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

std::string describe(const Frame& frame) {
  if (frame.file.empty())
    return frame.line != 0 ? format("line %d in %s", frame.line, frame.function.c_str()) : frame.function;
  return format("%s:%d%s%s", short_path(frame.file).c_str(), frame.line, frame.function.empty() ? "" : " in ",
                frame.function.c_str());
}

std::string describe_stack(std::span<const Frame> frames, std::string_view line_start) {
  constexpr std::size_t kMostShown = 16;
  std::string text;
  for (const Frame& frame : frames.first(std::min(frames.size(), kMostShown)))
    text += std::string(line_start) + (text.empty() ? "at " : "  from ") + describe(frame);
  return frames.size() > kMostShown ? text + std::string(line_start) + "  ..." : text;
}

}  // namespace heddle::debug
