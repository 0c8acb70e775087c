! Flang's kernels, whose loops the runtime itself drives.
! REQUIRES: flang
! RUN: %check-on-emu -O0
! RUN: %check-on-emu -O2
program kernels
  use omp_lib
  implicit none
  integer, parameter :: n = 3000
  integer :: a(n), rows(10), cells(50, 10), i, j, total, count
  logical :: on_host

  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  if (on_host) error stop "ran on the host"

  a = 0
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = a(i) + i
  end do
  !$omp target parallel do num_threads(33)
  do i = 1, n
    a(i) = a(i) + i
  end do
  if (any(a /= [(2 * i, i = 1, n)])) error stop "a loop ran an iteration twice, or not at all"

  total = 5
  !$omp target teams distribute parallel do reduction(+: total) map(total)
  do i = 1, n
    total = total + a(i)
  end do
  if (total /= 5 + n * (n + 1)) error stop "the sum is wrong"

  ! The statement between the loops must run once for each row.
  rows = 0
  !$omp target teams distribute
  do j = 1, 10
    rows(j) = rows(j) + j
    !$omp parallel do
    do i = 1, 50
      cells(i, j) = rows(j) + i
    end do
  end do
  if (any(cells(50, :) /= [(j + 50, j = 1, 10)])) error stop "nested loops are wrong"

  count = 0
  !$omp target map(count)
  count = count + 1
  do j = 1, 2
    !$omp parallel do reduction(+: count)
    do i = 1, 100
      count = count + 1
    end do
  end do
  !$omp end target
  if (count /= 201) error stop "the generic kernel is wrong"
end program
