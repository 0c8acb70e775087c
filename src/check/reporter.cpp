#include "check/reporter.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"
#include "check/sarif.hpp"
#include "debug/source.hpp"
#include "os/file.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"

namespace heddle::check {
namespace {

/// What a suppression may match.
std::vector<std::string> names_in(const Finding& finding) {
  std::vector<std::string> names{finding.variable, finding.variable.substr(0, finding.variable.find('['))};
  for (const debug::Frame& frame : finding.stack) {
    names.push_back(frame.function);
    names.push_back(frame.function.substr(0, frame.function.find('(')));
    // The path, and each end of it that starts at a folder.
    for (std::size_t start = 0; start < frame.file.size();
         start = std::min(frame.file.find('/', start), frame.file.size()) + 1) {
      names.push_back(frame.file.substr(start));
      names.push_back(format("%s:%d", frame.file.substr(start).c_str(), frame.line));
    }
  }
  return names;
}

std::string identity_of(const Finding& finding) {
  const debug::Frame* const frame = place_to_look(finding.stack);
  return std::string(name_of(finding.kind)) + " " + finding.variable + " " +
         (frame == nullptr   ? ""
          : frame->line != 0 ? format("%s:%d", frame->file.c_str(), frame->line)
                             : frame->function);
}

std::string body_of(const Finding& finding) {
  std::string text = finding.summary + debug::describe_stack(finding.stack, kNewLine) + finding.details;
  if (!finding.hint.empty()) text += kNewLine + ("hint: " + finding.hint);
  const auto lacks_line = [](const debug::Frame& frame) { return frame.file.empty(); };
  if (!finding.stack.empty() && std::ranges::all_of(finding.stack, lacks_line))
    text += std::string(kNewLine) + "hint: build with -g to see names and lines here";
  return text;
}

}  // namespace

std::string render(const Finding& finding) {
  return format("heddle: %s: %s: %s\n", is_warning(finding.kind) ? "warning" : "error",
                std::string(name_of(finding.kind)).c_str(), body_of(finding).c_str());
}

Reporter::Reporter(const config::CheckSettings& settings, Suppressions suppressions)
    : is_checking_(settings.enabled),
      log_(is_checking_ && !settings.log.empty() ? os::output_path(settings.log) : ""),
      suppressions_(std::move(suppressions)) {
  append_to_log(kCheckedLine);
}

/// One write, which stays whole among those of other processes.
void Reporter::append_to_log(std::string_view line) const {
  if (log_.empty()) return;
  const os::File file(open(log_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file.descriptor() < 0 || !file.write_all(line))
    os::warn("cannot add to the log of findings, '%s': %m", log_.c_str());
}

void Reporter::print(const Finding& finding) {
  ++(is_warning(finding.kind) ? warnings_ : errors_);
  os::flush_output();
  os::write_to_stderr(render(finding));
  if (!log_.empty()) append_to_log(log_line(finding, body_of(finding)));
}

void Reporter::report(const Finding& finding) {
  if (suppressions_.match(finding.kind, names_in(finding))) {
    ++suppressed_;
  } else if (seen_.insert(identity_of(finding)).second) {
    print(finding);
  } else {
    ++repeats_;
  }
}

void Reporter::report_last(const Finding& finding) {
  if (!seen_.contains(identity_of(finding))) print(finding);
  if (is_checking_) {
    os::note("the program cannot go on after this");
    conclude();
  }
  std::abort();
}

void Reporter::conclude() const {
  std::string text = errors_ == 0 ? "no errors" : count_of(errors_, "error");
  if (warnings_ != 0) text += " and " + count_of(warnings_, "warning");
  if (repeats_ != 0) text += "; " + count_of(repeats_, "repeat") + " folded";
  if (suppressed_ != 0) text += "; " + with_commas(suppressed_) + " suppressed";
  os::flush_output();
  os::write_to_stderr("heddle: check found " + text + "\n");
  if (errors_ == 0) return;
  // As `exit` would, this flushes every stream and waits for no lock.
  fcloseall();
  _exit(kFoundErrors);
}

}  // namespace heddle::check
