#pragma once

#include <cstddef>

#include "audit/process.hpp"

namespace heddle::audit {

/// With an audit library, glibc sizes the static TLS block before it loads the program's libraries. Their variables
/// must then fit in the spare room that is meant for dlopen, or the program does not start: GCC's ThreadSanitizer is
/// one that would not.
///
/// Returns if the block has room for `library_bytes` besides that spare room. Otherwise executes the program again
/// with a larger block, so it must be called before any of the program's code has run.
void ensure_static_tls(const Process& process, std::size_t library_bytes);

}  // namespace heddle::audit
