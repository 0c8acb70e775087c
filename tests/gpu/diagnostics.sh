#!/usr/bin/env bash
# usage: diagnostics.sh HEDDLE DEVICE PROGRAM
# Checks traces and failure reports, given diagnostics.c as bitcode. It needs no FileCheck, so the GPU bundle runs it too.
set -euo pipefail
heddle=$1 device=$2 program=$3
ulimit -c 0

die() {
  printf '%s\n\ndiagnostics.sh:%s: %s\n' "$output" "${BASH_LINENO[1]}" "$1" >&2
  exit 1
}

# run succeeds|fails OPTIONS KERNELS
run() {
  local outcome=succeeds
  # shellcheck disable=SC2086 # Both are lists of words.
  output=$(timeout 60 "$heddle" run --device "$device" $2 -- "$program" $3 2>&1) || outcome=fails
  [[ $outcome == "$1" ]] || die "the program $outcome"
}

# lines COUNT PATTERN
lines() {
  local count
  count=$(grep -cE -- "$2" <<<"$output") || true
  ((count == $1)) || die "$count lines match '$2', expected $1"
}

# story 'team T thread N' LINES...: all that one thread did, in order.
story() {
  local told
  told=$(sed -n "s/^heddle: trace: $1 ([^)]*): //p" <<<"$output")
  [[ $told == "$(printf '%s\n' "${@:2}")" ]] || die "$1 did this instead:"$'\n'"$told"
}

run succeeds '' 'generic spmd print lock'
[[ $output == 'device says 42, 0.50 and text' ]] || die "expected only the program's own line"

run succeeds --device-trace=calls generic
lines 1 '^heddle: trace: kernel generic_l[0-9]+ \(generic mode, 2 teams of 34 threads\)$'
lines 68 ': __kmpc_target_init$'
lines 2 ': __kmpc_target_deinit$'
lines 66 'leaves on the termination signal$'
lines 1 '^heddle: trace: team 1 thread 33 \(warp 1 lane 1\): __kmpc_target_init$'
start=(__kmpc_target_init __kmpc_is_spmd_exec_mode)
leave=(__kmpc_kernel_parallel '__kmpc_kernel_parallel: leaves on the termination signal')
story 'team 1 thread 33' "${start[@]}" __kmpc_kernel_parallel "${leave[@]}"
story 'team 0 thread 1' "${start[@]}" __kmpc_kernel_parallel __kmpc_get_shared_variables __kmpc_critical \
  __kmpc_end_critical __kmpc_kernel_end_parallel "${leave[@]}"

run succeeds '--device-trace=calls,parallel,loops --trace-kernel=spmd --trace-team=1 --trace-thread=2' 'generic spmd'
lines 1 'trace: kernel'
lines 1 'kernel spmd_l[0-9]+ \(SPMD mode, 2 teams of 4 threads\)$'
lines 12 'trace: team'
story 'team 1 thread 2' "${start[@]}" \
  __kmpc_distribute_static_init_4 'distribute loop: iterations 4 to 7, stride 4' \
  __kmpc_parallel_60 'region begins at level 1 with 4 threads' \
  __kmpc_for_static_init_4 'static loop: iterations 6 to 6, stride 4' __kmpc_for_static_fini \
  'region ends at level 1' __kmpc_distribute_static_fini __kmpc_target_deinit

run succeeds --device-trace=sync generic
lines 4 'takes the lock at 0x'
lines 0 __kmpc

run succeeds --device-trace=memory,tasks allocate
lines 1 'allocates 70368744177669 bytes for an allocator at 0x0$'
lines 1 'allocates [0-9]+ bytes for a task at 0x[1-9a-f]'
lines 1 'frees [0-9]+ bytes of a task at 0x[1-9a-f]'
lines 2 'task 0x[0-9a-f]+ (begins|ends)$'

HEDDLE_DEVICE_TRACE_LINES=10 LIBOMPTARGET_DEVICE_RTL_DEBUG=2 run succeeds '' spmd
lines 10 'trace: team'
lines 1 'trace: 54 more lines were dropped'

run fails '--device-trace=parallel --trace-thread=37' 'spmd assert'
story 'team 0 thread 37' 'region begins at level 1 with 64 threads'
lines 1 "team 0 thread 37 \(warp 1 lane 5\): assertion '.*\"\{d\} stays text\"' failed at .*diagnostics.c:[0-9]+ in"
lines 1 'latest launch: fail_assertion_l[0-9]+ \(SPMD mode, 1 team of 64 threads\)'
lines 1 'before that: spmd_l'

run fails --device-asserts lock
lines 1 'device assert failed: the thread does not hold the lock at 0x'

if [[ $device == cuda ]]; then
  run fails '' fault
  lines 1 'illegal memory access'
  lines 1 'latest launch: write_to_l'
fi
