#include "base/text.hpp"
#include "os/report.hpp"
#include "record/wording.hpp"
#include "recordings/request.hpp"

namespace heddle::recordings {

int conclude(const Request& request) {
  // Opening it also undoes a transaction that was cut off, which leaves one file.
  Recording recording(request.files(1).front());
  if (recording.header().closed != 0) return 0;
  const std::vector<Launch> launches = recording.launches();
  std::string text = format("the recording ended early; '%s' holds %s", recording.path().c_str(),
                            count_launches(launches.size()).c_str());
  if (!launches.empty() && !launches.back().has_output()) {
    const std::string number = std::to_string(launches.back().number);
    text += "\n  launch " + number + " (" + describe_kernel(launches.back().entry.name) +
            ") has its input and no output\n  hint: 'heddle replay FILE --launch " + number + "' runs it alone";
  }
  os::note("%s", text.c_str());
  return 0;
}

}  // namespace heddle::recordings
