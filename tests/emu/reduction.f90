! Flang's bitcode, which names its shared variables in lists that Clang never makes.
! REQUIRES: flang
! RUN: %heddle fc --offload=gpu -O2 %s -o %t && %run %t
program reduction
  use omp_lib, only: omp_is_initial_device
  implicit none
  integer :: i, total, largest
  total = 0
  largest = 0
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, 10000
    if (.not. omp_is_initial_device()) total = total + i
  end do
  !$omp target teams distribute parallel do reduction(max: largest)
  do i = 1, 10000
    largest = max(largest, mod(i, 77))
  end do
  if (total /= 50005000 .or. largest /= 76) error stop "wrong reduction"
end program
