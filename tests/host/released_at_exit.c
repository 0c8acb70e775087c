// A task that an event releases outside any region runs before the process ends.
// RUN: %clang %s -o %t.clang && %run %t.clang | grep released
// RUN: %gcc %s -o %t.gcc && %run %t.gcc | grep released

#include <omp.h>
#include <stdio.h>

static const char* word = "early";

int main(void) {
  omp_event_handle_t event;
#pragma omp task detach(event) depend(out : word)
  word = "released";
#pragma omp task depend(in : word)
  puts(word);
  omp_fulfill_event(event);
}
