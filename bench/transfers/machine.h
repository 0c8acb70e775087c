// A simulated machine with a core for each thread. It counts the longest chain of cache-line transfers in which each
// had to wait for the one before: because the same thread needed both, or because both moved the same line.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct Chain {
  long transfers;
  /// The most, along any chain, between cores that are not in the same group of eight, which stands for a shared cache.
  long distant;
};

/// Waits, at no cost, for this many callers, and for all other threads to settle. Then all counts start at zero.
void machine_start_together(int threads);
/// The caller has done what is being counted.
void machine_arrive(void);
/// Waits, at no cost, until this many have arrived since the start.
void machine_await_arrivals(int threads);
/// The longest chain that led to an arrival.
struct Chain machine_longest_chain(void);

#ifdef __cplusplus
}
#endif
