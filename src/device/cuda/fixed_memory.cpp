#include "device/cuda/fixed_memory.hpp"

#include "base/text.hpp"

namespace heddle::device::cuda {

Status FixedMemory::map(int device, Pointer address, std::size_t size) {
  constexpr std::size_t kReservation = std::size_t{1} << 40;
  const Pointer start = address / kReservation * kReservation;
  if (const std::lock_guard lock(mutex_); !reserved_.contains(start)) {
    Pointer granted = 0;
    const Code code = driver.cuMemAddressReserve(&granted, kReservation, 0, start, 0);
    if (code != CUDA_SUCCESS) return driver_error(code, "reserve addresses on the GPU");
    if (granted != start) {  // The driver takes the address only as a hint.
      driver.cuMemAddressFree(granted, kReservation);
      return Error{format("the addresses from 0x%llx are in use", start)};
    }
    reserved_.insert(start);
  }

  const Location location{CU_MEM_LOCATION_TYPE_DEVICE, device};
  const AllocationProperties properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
  const Access access{location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  Allocation allocation = 0;
  Code code = driver.cuMemCreate(&allocation, size, &properties, 0);
  if (code == CUDA_SUCCESS) {
    code = driver.cuMemMap(address, size, 0, allocation, 0);
    driver.cuMemRelease(allocation);  // The mapping keeps the memory.
  }
  if (code == CUDA_SUCCESS) code = driver.cuMemSetAccess(address, size, &access, 1);
  return check(code, format("map %s bytes at 0x%llx on the GPU", with_commas(size).c_str(), address).c_str());
}

}  // namespace heddle::device::cuda
