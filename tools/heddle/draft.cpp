#include "heddle/draft.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/text.hpp"

namespace heddle::command {
namespace {

constinit std::atomic<const Draft*> current = nullptr;

}  // namespace

Draft::Draft(std::string destination, const std::string& companion_suffix)
    : destination_(std::move(destination)),
      path_(format("%s.%d.part", destination_.c_str(), getpid())),
      companion_(path_ + companion_suffix) {
  current = this;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESETHAND;
    sigaction(number, &action, nullptr);
  }
}

Draft::~Draft() {
  remove();
  current = nullptr;
}

void Draft::publish() const {
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) throw std::system_error(errno, std::generic_category());
}

void Draft::on_signal(int number) {
  if (const Draft* draft = current) draft->remove();
  static_cast<void>(raise(number));
}

void Draft::remove() const {
  unlink(path_.c_str());
  unlink(companion_.c_str());
}

}  // namespace heddle::command
