// Runs the programs of a range of seeds, and compares each with the model.

#include <getopt.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <string>

#include "interpreter.hpp"

namespace random_program {
namespace {

constexpr char kUsage[] = R"(usage: %s [OPTIONS]
  --seed N        the first program (1)
  --programs N    how many to run (100)
  --seconds N     stop sooner, after this long
  --repeat N      run each program this many times (1)
  --without KIND  leave out a kind of construct, as --print names it, or 'detach'
  --no-delays     run at full speed
  --print         show each program's tree
)";
constexpr unsigned kSecondsToHang = 100;

struct Request {
  Value seed = 1, programs = 100, seconds = ~Value{0}, repeat = 1;
  std::uint32_t without = 0;
  bool delays = true;
  bool print = false;
  /// The settings, the program and the options that decide what a seed means.
  std::string command;
};

/// Ready before each program starts, for a signal handler to write.
char failure_note[4096];

void report_failure(int signal) {
  const auto say = [](const char* text) { return write(STDERR_FILENO, text, std::strlen(text)); };
  if (signal == SIGALRM) say("the program hangs\n");
  say(failure_note);
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

bool leave_out(const std::string& name, Request& request) {
  request.command += " --without " + name;
  if (name == "detach") options.detach = false;
  for (unsigned kind = 0; kind < kKinds; ++kind) {
    if (name != name_of(static_cast<Kind>(kind))) continue;
    request.without |= 1U << kind;
    return true;
  }
  return name == "detach";
}

bool parse(int argc, char** argv, Request& request) {
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string setting = *variable;
    if (setting.starts_with("OMP_") || setting.starts_with("KMP_")) request.command += setting + " ";
  }
  request.command += std::string("heddle run -- ") + argv[0];
  Value* const numbers[] = {&request.seed, &request.programs, &request.seconds, &request.repeat};
  const option known[] = {{"seed", 1, nullptr, 0},        {"programs", 1, nullptr, 1},
                          {"seconds", 1, nullptr, 2},     {"repeat", 1, nullptr, 3},
                          {"without", 1, nullptr, 'w'},   {"print", 0, nullptr, 'p'},
                          {"no-delays", 0, nullptr, 'd'}, {}};
  for (int found = 0; (found = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    char* end = nullptr;
    if (found == '?' || (found == 'w' && !leave_out(optarg, request))) return false;
    if (found == 'd') request.delays = false;
    if (found == 'p') request.print = true;
    if (found < 4) *numbers[found] = std::strtoull(optarg, &end, 10);
    if (end != nullptr && (end == optarg || *end != '\0')) return false;
  }
  return optind == argc;
}

void check_program(Value seed, const Request& request) {
  std::snprintf(failure_note, sizeof failure_note,
                "seed %lu failed. To try it again:\n  %s --seed %lu --programs 1 --repeat 1000\n", seed,
                request.command.c_str(), seed);
  Dice dice(seed);
  // Teams of more than eight have trees of barriers, and a parent of thousands of tasks is held back.
  constexpr int kTeamSizes[] = {1, 2, 2, 2, 3, 3, 4, 5, 8, 9, 11, 19};
  const int threads = kTeamSizes[dice.below(std::size(kTeamSizes))];
  const unsigned size = dice.one_in(100) ? 30'000 : 16U << dice.below(7);
  const int active_levels = static_cast<int>(dice.from(1, 3));
  const unsigned delay_odds = dice.one_in(4) ? 0 : 1 + size / dice.from(8, 64);
  set_delay_odds(request.delays ? delay_odds : 0);
  options.compare_each = dice.one_in(2);
  const Node tree = generate(dice, size, request.without);
  if (request.print) {
    std::printf("seed %lu: %d threads, %d active levels\n", seed, threads, active_levels);
    print(tree);
    std::fflush(stdout);
  }

  const Instance root{&tree, mix(seed, 0)};
  Model model{options.has_device_memory, {}};
  const Value expected = model.run(root);
  for (Value round = 0; round < request.repeat; ++round) {
    alarm(kSecondsToHang);
    omp_set_num_threads(threads);
    omp_set_max_active_levels(active_levels);
    effects = {};
    EXPECT_EQ(run({root}), expected);
    EXPECT(effects == model.effects);
  }
}

}  // namespace
}  // namespace random_program

int main(int argc, char** argv) {
  using namespace random_program;
  Request request;
  if (!parse(argc, argv, request)) {
    std::fprintf(stderr, kUsage, argv[0]);
    return 2;
  }
  options.has_device_memory = omp_get_num_devices() > 0;
  for (const int signal : {SIGABRT, SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) std::signal(signal, report_failure);
  const std::time_t start = std::time(nullptr);
  Value done = 0;
  while (done < request.programs && static_cast<Value>(std::time(nullptr) - start) < request.seconds) {
    check_program(request.seed + done++, request);
  }
  std::printf("%lu programs agree with the model\n", done);
}
