// void heddle_call(function, arguments, count): see call.hpp. It keeps a frame, so debuggers and unwinders pass it.

  .text
  .globl heddle_call
  .hidden heddle_call
  .type heddle_call, %function
  .p2align 4
heddle_call:
  .cfi_startproc

#if defined(__x86_64__)
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdi, %r11
  mov %rsi, %r10
  mov %rdx, %rax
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
  leave
  .cfi_def_cfa %rsp, 8
  ret

#elif defined(__aarch64__)
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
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
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  ret

#else
#error "Heddle runs on x86-64 and AArch64"
#endif

  .cfi_endproc
  .size heddle_call, . - heddle_call
  .section .note.GNU-stack, "", %progbits
