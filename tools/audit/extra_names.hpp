#pragma once

#include <link.h>

#include <string_view>

namespace heddle::audit {

/// Makes the loader know a loaded object by one more name.
///
/// When an audit library redirects a path to an object that is already loaded, glibc forgets the path. If a library
/// named that path as a dependency, its version check then aborts the process. There is no public way to prevent that,
/// so this extends glibc's own list, and does nothing unless the list looks as expected.
void add_name(link_map& object, std::string_view name);

}  // namespace heddle::audit
