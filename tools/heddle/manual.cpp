// heddle manual: the man page, made from the subcommands' declarations.

#include <fmt/format.h>

#include "base/text.hpp"
#include "heddle/quoting.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

constexpr std::string_view kBeginning = R"(.TH HEDDLE 1 "" "Heddle )" HEDDLE_VERSION R"("
.nh
.ad l
.SH NAME
heddle \- run, build, check, record and profile OpenMP programs
.SH SYNOPSIS
.B heddle
.I SUBCOMMAND
.RI [ OPTIONS ]
.RI [ OPERANDS ]
.SH DESCRIPTION
Heddle is an OpenMP runtime that takes the place of LLVM's libomp and libomptarget and of GCC's libgomp.
Programs built by Clang, Flang, GCC or gfortran run on it unmodified.
For code that offloads, it finds mapping bugs, records and replays kernels, and emulates a GPU.
.SH SUBCOMMANDS
)";

constexpr std::string_view kEnd = R"(.SH EXIT STATUS
A subcommand that runs a program ends with that program's status, except for these:
.TP
.B 1
\fBreplay \-\-verify\fR or \fBdiff\fR found a difference.
.TP
.B 2
Bad usage, or a file that cannot be read.
.TP
.B 66
\fBcheck\fR found an error.
.TP
.B 126
The program cannot run on Heddle, or a part of Heddle is not installed.
.TP
.B 127
The program was not found.
.SH ENVIRONMENT
The runtime reads OpenMP's standard variables, those of libomp and libgomp that have a meaning for it, and its own.
\fBheddle info\fR lists them with their values.
\fBHEDDLE_CC\fR, \fBHEDDLE_CXX\fR and \fBHEDDLE_FC\fR name the compilers for \fBcc\fR, \fBc++\fR and \fBfc\fR.
.SH EXAMPLES
.nf
heddle run \-\- ./solver
heddle cc \-\-offload=cpu \-O2 \-g solver.c \-o solver
heddle check \-\- ./solver
heddle record \-o run.heddle \-\- ./solver
heddle replay \-\-verify run.heddle
heddle profile \-o trace.json \-\- ./solver
.fi
.SH SEE ALSO
The manual and the examples in \fIshare/doc/heddle\fR under the installation's prefix.
)";

/// Safe at the start of a line too.
std::string roff(std::string_view text) { return "\\&" + with_backslashes(text, "\\-"); }

void print_option(const Option& option) {
  const std::string names = fmt::format("{}", fmt::join(split(option.name, ','), ", "));
  const std::string value = option.choices.empty() ? option.value : fmt::format("{}", fmt::join(option.choices, "|"));
  fmt::print(".TP\n\\fB{}\\fI{}{}\\fR\n{}.\n", roff(names), value.empty() || names.ends_with('=') ? "" : " ",
             roff(value), roff(option.full_help()));
}

int print_manual(const Invocation&) {
  fmt::print("{}", kBeginning);
  for (const Subcommand& subcommand : all_subcommands()) {
    fmt::print(".SS {}\n{}.\n", roff(subcommand.usage()), roff(subcommand.summary));
    for (const Option& option : subcommand.options) print_option(option);
  }
  fmt::print("{}", kEnd);
  return 0;
}

}  // namespace

Subcommand manual_subcommand() {
  return {.name = "manual", .summary = "Print the man page, as in 'heddle manual | man -l -'", .run = print_manual};
}

}  // namespace heddle::command
