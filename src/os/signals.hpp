#pragma once

#include <csignal>

namespace heddle::os {

inline bool is_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

/// In a handler for faults: does what `earlier`, the action that it replaced, would have done.
void pass_signal_on(const struct sigaction& earlier, int signal, siginfo_t* details, void* context);

/// Lets handlers run on the calling thread when its stack is full, unless the program has seen to that. For good.
void give_thread_a_signal_stack();

}  // namespace heddle::os
