// What the command and the audit library agree on.
#pragma once

#include <cstddef>
#include <string_view>

namespace heddle::audit {

/// Both are relative to Heddle's `lib` folder.
inline constexpr std::string_view kAuditFile = "heddle/audit.so";
inline constexpr std::string_view kRuntimeFile = "libomp-heddle.so.1";

/// The entry of GLIBC_TUNABLES that enlarges each thread's static TLS block, and its value when absent.
inline constexpr std::string_view kTlsTunable = "glibc.rtld.optional_static_tls=";
inline constexpr std::size_t kDefaultOptionalTls = 512;

/// Covers the libraries of most programs, jemalloc included, and still lets a thread with the smallest stack start.
inline constexpr std::size_t kUsualLibraryTls = 4096;

}  // namespace heddle::audit
