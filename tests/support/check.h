// Assertions for test programs in C and C++. Unlike assert, they stay on when optimising and print the values.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void check_equal(long long actual, long long expected, const char* text, const char* file, int line) {
  if (actual == expected) return;
  fprintf(stderr, "%s:%d: %s is %lld, expected %lld\n", file, line, text, actual, expected);
  abort();
}

/// Whether Heddle is built with a sanitizer, which has its own heap and takes much memory.
static inline int is_sanitized(void) { return !!getenv("TEST_SANITIZED"); }

/// For a large count, which would take long under the OMPT validator or a sanitizer and show nothing more.
static inline long unless_slowed(long count) { return getenv("VALIDATOR_LOG") || is_sanitized() ? count / 50 : count; }

#define EXPECT_EQ(actual, expected) check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define EXPECT(condition) check_equal((condition) ? 1 : 0, 1, #condition, __FILE__, __LINE__)
