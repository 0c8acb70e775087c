#pragma once

namespace heddle::device::emu {

/// From now on a bad address or a division by zero in a kernel fails its launch, and the report has its place. Faults
/// outside kernels still go wherever they went before.
void catch_kernel_faults();

}  // namespace heddle::device::emu
