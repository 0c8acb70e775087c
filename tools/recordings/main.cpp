#include <cerrno>
#include <cstdio>
#include <cstring>

#include "heddle/subcommand.hpp"
#include "record/problem.hpp"
#include "recordings/request.hpp"

int main(int argc, char** argv) {
  using namespace heddle::recordings;
  try {
    const Request request({argv + 1, argv + argc});
    const std::map<std::string, int (*)(const Request&)> subcommands{
        {"inspect", inspect}, {"replay", replay}, {"diff", diff}, {"extract", extract}, {"conclude", conclude}};
    const int status = subcommands.at(request.words().front())(request);
    if (std::fflush(stdout) != 0) throw Problem(std::string("cannot write the output: ") + std::strerror(errno));
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "heddle: error: %s\n", error.what());
    return heddle::command::kBadUsage;
  }
}
