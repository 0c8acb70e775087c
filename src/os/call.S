// void heddle_call(function, arguments, count, frame): see call.hpp. Both functions here have unwind information.
//
// The outer one only sets up a frame pointer, and the inner one leaves that alone. So the frame pointer that the
// callee sees is the canonical frame address of its caller, and tools find the same frame by either convention.

  .text
  .globl heddle_call
  .hidden heddle_call
  .type heddle_call, %function
  .type heddle_pass_arguments, %function
  .p2align 4

#if defined(__x86_64__)
heddle_call:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  mov %rbp, (%rcx)
  call heddle_pass_arguments
  pop %rbp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size heddle_call, . - heddle_call

heddle_pass_arguments:
  .cfi_startproc
  .cfi_def_cfa %rbp, 0
  mov %rdi, %r11
  mov %rsi, %r10
  mov %rdx, %rax
  push %rax
  cmp $6, %rax
  jbe 2f
  // Arguments after the sixth go on the stack, which must end up aligned to 16 bytes.
  test $1, %al
  jz 1f
  push %rax
1:
  push -8(%r10, %rax, 8)
  dec %rax
  cmp $6, %rax
  ja 1b
2:
  .set index, 0
  .irp register, rdi, rsi, rdx, rcx, r8, r9
  cmp $index, %rax
  je 3f
  mov index * 8(%r10), %\register
  .set index, index + 1
  .endr
3:
  call *%r11
  lea -8(%rbp), %rsp
  ret

#elif defined(__aarch64__)
heddle_call:
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  str x29, [x3]
  bl heddle_pass_arguments
  ldp x29, x30, [sp], 16
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size heddle_call, . - heddle_call

heddle_pass_arguments:
  .cfi_startproc
  .cfi_def_cfa x29, 0
  str x30, [sp, -16]!
  .cfi_offset x30, -16
  mov x16, x0
  mov x9, x1
  mov x10, x2
  subs x11, x10, 8
  b.ls 2f
  // Arguments after the eighth go on the stack, which must stay aligned to 16 bytes.
  add x12, x11, 1
  and x12, x12, -2
  sub sp, sp, x12, lsl 3
  add x13, x9, 64
1:
  subs x11, x11, 1
  ldr x12, [x13, x11, lsl 3]
  str x12, [sp, x11, lsl 3]
  b.ne 1b
2:
  .irp index, 0, 1, 2, 3, 4, 5, 6, 7
  cmp x10, \index
  b.eq 3f
  ldr x\index, [x9, \index * 8]
  .endr
3:
  blr x16
  ldr x30, [x29, -16]
  .cfi_restore x30
  mov sp, x29
  ret

#else
#error "Heddle runs on x86-64 and AArch64"
#endif

  .cfi_endproc
  .size heddle_pass_arguments, . - heddle_pass_arguments
  .section .note.GNU-stack, "", %progbits
