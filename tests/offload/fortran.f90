! Flang's target regions, with descriptors, on the cpu device and as GPU bitcode.
! REQUIRES: flang
! RUN: rm -rf %t.modules && mkdir %t.modules
! RUN: %heddle fc --offload=cpu -O1 -fopenmp-version=52 -J %t.modules -g %s -o %t
! RUN: env OMP_NUM_THREADS=1 %direct %t | FileCheck %s && env OMP_NUM_THREADS=5 %direct %t | FileCheck %s
! RUN: env LIBOMPTARGET_INFO=8 %direct %t 2>&1 | FileCheck %s --check-prefix=NAMES
! NAMES: mapped 'numbers' (4,004 bytes at {{.*}}, at line {{[0-9]+}} in _QQmain
! RUN: %heddle fc --offload=gpu -O2 -fopenmp-version=52 -J %t.modules -c %s -o %t.o
! RUN: %heddle fc --offload=gpu %t.o -o %t.gpu && env HEDDLE_DEVICE=emu HEDDLE_CACHE_DIR=%t.modules %direct %t.gpu | FileCheck %s

module fields
  implicit none
  type field
    integer :: steps
    real(8), allocatable :: values(:, :)
  end type
  integer :: offset = 0
  !$omp declare target(offset)
end module

program offload
  use fields
  use omp_lib
  implicit none
  integer, parameter :: n = 1001
  integer, allocatable :: numbers(:)
  integer :: i, j, visits(n), teams(7)
  integer(8) :: total
  logical :: on_host
  type(field) :: heat

  ! CHECK: on the host: F
  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  print '(a, l2)', 'on the host:', on_host

  ! CHECK-NEXT: reduced: 504504 1004
  allocate(numbers(n), source=0)
  offset = 3
  total = 0
  !$omp target update to(offset)
  !$omp target teams distribute parallel do reduction(+: total) map(from: numbers)
  do i = 1, n
    numbers(i) = i + offset
    total = total + numbers(i)
  end do
  print '(a, 2(1x, i0))', 'reduced:', total, numbers(n)

  ! CHECK-NEXT: each kind of loop: 3 3
  visits = 0
  !$omp target data map(visits)
  !$omp target teams distribute
  do i = 1, n
    visits(i) = visits(i) + 1
  end do
  !$omp target parallel do
  do i = n, 1, -1
    visits(i) = visits(i) + 1
  end do
  !$omp target teams distribute parallel do num_teams(3) num_threads(2)
  do i = 1, n
    visits(i) = visits(i) + 1
  end do
  !$omp end target data
  print '(a, 2(1x, i0))', 'each kind of loop:', minval(visits), maxval(visits)

  ! CHECK-NEXT: teams: 7 7
  teams = 0
  !$omp target teams num_teams(7) map(teams)
  teams(omp_get_team_num() + 1) = omp_get_num_teams()
  !$omp end target teams
  print '(a, 2(1x, i0))', 'teams:', minval(teams), maxval(teams)

  ! CHECK-NEXT: before the update: 12
  ! CHECK-NEXT: after it: 42 -1
  allocate(heat%values(-1:2, 3), source=1d0)
  !$omp target enter data map(to: heat%values)
  !$omp target teams distribute parallel do collapse(2)
  do j = 1, 3
    do i = -1, 2
      heat%values(i, j) = heat%values(i, j) + i + j
    end do
  end do
  print '(a, 1x, i0)', 'before the update:', nint(sum(heat%values))
  !$omp target exit data map(from: heat%values)
  print '(a, 2(1x, i0))', 'after it:', nint(sum(heat%values)), lbound(heat%values, 1)
end program
