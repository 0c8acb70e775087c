// The device runtime's bitcode.
  .section .rodata
  .balign 16
  .globl heddle_device_runtime, heddle_device_runtime_end
  .hidden heddle_device_runtime, heddle_device_runtime_end
heddle_device_runtime:
  .incbin HEDDLE_DEVICE_RUNTIME
heddle_device_runtime_end:

  .section .note.GNU-stack, "", %progbits
