#include "recordings/request.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "os/report.hpp"
#include "record/problem.hpp"
#include "record/selection.hpp"

namespace heddle::recordings {
namespace {

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

Request::Request(std::vector<std::string> words) : words_(std::move(words)) {
  const auto separator = std::ranges::find(words_, "--");
  if (separator == words_.begin() || separator == words_.end()) throw Problem("run this through the heddle command");
  for (const std::string& word : std::span(words_.begin() + 1, separator)) {
    options_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  files_.assign(separator + 1, words_.end());
}

const std::vector<std::string>& Request::files(std::size_t most) const {
  if (files_.empty() || files_.size() > most) {
    throw Problem(fmt::format("{} takes {}, and was given {}", words_.front(),
                              most == 1 ? "one recording" : "one or two recordings", files_.size()));
  }
  return files_;
}

std::vector<std::uint32_t> Request::counts(const std::string& option) const {
  if (!has(option)) return {};
  std::vector<std::uint32_t> counts;
  for (const std::string_view part : split(options_.at(option), ',')) {
    const std::int32_t count = parse<std::int32_t>(part).value_or(0);
    if (count < 1) throw Problem(fmt::format("{} takes whole numbers from 1 up, not '{}'", option, part));
    counts.push_back(count);
  }
  return counts;
}

double Request::amount(const std::string& option) const {
  std::string number = text(option);
  // Fortran writes 1d-9.
  std::ranges::replace_if(number, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  const double amount = has(option) ? parse<double>(number).value_or(-1) : 0;
  if (amount >= 0 && std::isfinite(amount)) return amount;
  throw Problem(fmt::format("{} takes a number that is not negative, such as 1e-9, not '{}'", option, text(option)));
}

std::vector<Launch> Request::launches(Recording& recording) const {
  if (const auto number = parse<std::uint64_t>(text("--launch"))) {
    if (std::optional<Launch> launch = recording.find_launch(*number)) return {std::move(*launch)};
  }
  const Selection selection(text("--launch"), "");
  std::vector<Launch> launches = recording.launches();
  if (launches.empty()) throw Problem(fmt::format("'{}' holds no launch", recording.path()));
  const std::string held = launches.size() == 1 ? fmt::format("only launch {}", launches.front().number)
                                                : fmt::format("{} launches, from {} to {}", launches.size(),
                                                              launches.front().number, launches.back().number);
  std::erase_if(launches, [&](const Launch& launch) { return !selection.has_number(launch.number); });
  if (launches.empty()) {
    throw Problem(fmt::format("'{}' has no launch {}: it holds {}", recording.path(), text("--launch"), held));
  }
  return launches;
}

Launch Request::launch(Recording& recording) const {
  std::vector<Launch> selected = launches(recording);
  if (selected.size() == 1) return std::move(selected.front());
  throw Problem(
      fmt::format("this takes one launch, not {}\n  hint: choose it with --launch N; 'heddle inspect' lists them",
                  selected.size()));
}

Recording open_recording(const std::string& path) {
  Recording recording(path);
  if (recording.header().closed == 0) {
    os::note("'%s' is still being written, or was cut off by a crash, a kill or a full disk; its launches are intact",
             path.c_str());
  }
  return recording;
}

}  // namespace heddle::recordings
