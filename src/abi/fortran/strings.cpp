// The Fortran forms of the routines that take or give text. A string has no terminator: its length follows the other
// arguments, and a result is padded with blanks.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "base/compiler.hpp"
#include "core/team/affinity_display.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Thread;
using std::size_t;

extern "C" {
void kmp_set_defaults(const char*);
int heddle_gnu_get_device_from_uid(const char*);
const char* omp_get_uid_from_device(int);
const char* omp_get_interop_str(const void*, int, int*);
const char* omp_get_interop_name(const void*, int);
const char* omp_get_interop_type_desc(const void*, int);
const char* omp_get_interop_rc_desc(const void*, int);
}

namespace {

/// As much as fits, and the length of the whole.
size_t copy_out(const std::string& text, char* buffer, size_t size) {
  std::fill(buffer + text.copy(buffer, size), buffer + size, ' ');
  return text.size();
}

/// gfortran takes a result that is a pointer to a string through two leading arguments.
void point_at(const char* text, const char** result, size_t* length) {
  *result = text;
  *length = text != nullptr ? std::strlen(text) : 0;
}

}  // namespace

HEDDLE_EXPORT void omp_set_affinity_format_(const char* format, size_t length) {
  core::set_affinity_format({format, length});
}

HEDDLE_EXPORT size_t omp_get_affinity_format_(char* buffer, size_t size) {
  return copy_out(core::affinity_format(), buffer, size);
}

HEDDLE_EXPORT size_t omp_capture_affinity_(char* buffer, const char* format, size_t size, size_t length) {
  return copy_out(core::describe_affinity(Thread::current(), {format, length}), buffer, size);
}

HEDDLE_EXPORT void omp_display_affinity_(const char* format, size_t length) {
  core::display_affinity(Thread::current(), {format, length});
}

HEDDLE_EXPORT void kmp_set_defaults_(const char* text, size_t length) {
  kmp_set_defaults(std::string(text, length).c_str());
}

// gfortran passes the other arguments of these by value.

HEDDLE_EXPORT int heddle_gfortran_get_device_from_uid(const char* uid, size_t length) {
  return heddle_gnu_get_device_from_uid(std::string(uid, length).c_str());
}

HEDDLE_EXPORT void heddle_gfortran_get_uid_from_device(const char** result, size_t* length, int device) {
  point_at(omp_get_uid_from_device(device), result, length);
}

HEDDLE_EXPORT void omp_get_uid_from_device_8_(const char** result, size_t* length, std::int64_t device) {
  point_at(device == static_cast<int>(device) ? omp_get_uid_from_device(static_cast<int>(device)) : nullptr, result,
           length);
}

HEDDLE_EXPORT void heddle_gfortran_get_interop_str(const char** result, size_t* length, const void* interop,
                                                   int property, int* code) {
  point_at(omp_get_interop_str(interop, property, code), result, length);
}

HEDDLE_EXPORT void heddle_gfortran_get_interop_name(const char** result, size_t* length, const void* interop,
                                                    int property) {
  point_at(omp_get_interop_name(interop, property), result, length);
}

HEDDLE_EXPORT void heddle_gfortran_get_interop_type_desc(const char** result, size_t* length, const void* interop,
                                                         int property) {
  point_at(omp_get_interop_type_desc(interop, property), result, length);
}

HEDDLE_EXPORT void heddle_gfortran_get_interop_rc_desc(const char** result, size_t* length, const void* interop,
                                                       int code) {
  point_at(omp_get_interop_rc_desc(interop, code), result, length);
}
