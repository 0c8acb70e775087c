#include "disturbance.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "check.h"

namespace random_program {
namespace {

std::atomic<unsigned> delay_odds;

void sleep_for(long nanoseconds) {
  const timespec time{0, nanoseconds};
  nanosleep(&time, nullptr);
}

/// Interrupts the thread that made it.
class Interrupter {
 public:
  Interrupter() {
    struct sigaction action = {};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int) {
      const int interrupted_errno = errno;
      sleep_for(30'000);
      errno = interrupted_errno;
    };
    sigaction(SIGUSR1, &action, nullptr);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGUSR1;
    event._sigev_un._tid = gettid();
    EXPECT_EQ(timer_create(CLOCK_MONOTONIC, &event, &timer_), 0);
  }
  ~Interrupter() { timer_delete(timer_); }

  void fire_after(long nanoseconds) const {
    const itimerspec once{{0, 0}, {0, nanoseconds}};
    timer_settime(timer_, 0, &once, nullptr);
  }

 private:
  timer_t timer_;
};

/// One thread that runs jobs in the order of their arrival, for as long as the process lives.
struct Outsider {
  Outsider() {
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, nullptr, serve, this), 0);
    pthread_detach(thread);
  }

  static void* serve(void* self) {
    Outsider& outsider = *static_cast<Outsider*>(self);
    for (;;) {
      std::vector<std::function<void()>> taken;
      pthread_mutex_lock(&outsider.mutex);
      while (outsider.jobs.empty()) pthread_cond_wait(&outsider.has_jobs, &outsider.mutex);
      taken.swap(outsider.jobs);
      pthread_mutex_unlock(&outsider.mutex);
      for (const auto& job : taken) job();
    }
  }

  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t has_jobs = PTHREAD_COND_INITIALIZER;
  std::vector<std::function<void()>> jobs;
};

}  // namespace

void set_delay_odds(unsigned odds) { delay_odds.store(odds, std::memory_order_relaxed); }

void delay(Value key) {
  const unsigned odds = delay_odds.load(std::memory_order_relaxed);
  Dice dice(~key);
  if (odds == 0 || !dice.one_in(odds)) return;
  const unsigned choice = dice.below(128);
  if (choice == 0) {
    sleep_for(3'000'000);  // Long enough for those who wait to fall asleep.
  } else if (choice < 8) {
    sched_yield();
  } else if (choice < 24) {
    sleep_for(dice.scaled(100'000));
  } else if (choice < 72) {
    thread_local const Interrupter interrupter;
    interrupter.fire_after(dice.from(1'000, 20'000));
  } else {
    for (unsigned spins = dice.scaled(20'000); spins > 0; --spins) asm volatile("");
  }
}

void run_outside(std::function<void()> job) {
  static Outsider& outsider = *new Outsider;
  pthread_mutex_lock(&outsider.mutex);
  outsider.jobs.push_back(std::move(job));
  pthread_mutex_unlock(&outsider.mutex);
  pthread_cond_signal(&outsider.has_jobs);
}

}  // namespace random_program
