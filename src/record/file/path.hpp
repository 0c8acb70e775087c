#pragma once

#include <string>

#include "base/result.hpp"

namespace heddle::record {

/// Where SQLite keeps what it needs to undo a transaction. It outlives only a writer that was killed inside one.
inline std::string journal_of(const std::string& path) { return path + "-journal"; }

/// Whether a recording can be made there, and if not, why.
Status check_may_write(const std::string& path, bool may_replace);

/// With its journal, which would otherwise be applied to the next file of that name.
void remove_recording(const std::string& path);

}  // namespace heddle::record
