! REQUIRES: flang
! RUN: %in-new-folder
! RUN: %heddle fc --offload=cpu -g -O1 %s -o program
! RUN: %heddle record -o run.heddle -- ./program
! RUN: rm program
! RUN: %heddle replay run.heddle --verify | grep -c ': verified' | grep -x 2
! RUN: %exits 1 %heddle diff run.heddle --launch 2 | FileCheck %s
! CHECK: launch 2 (main:{{[0-9]+}}) changed 1 variable
! CHECK-NEXT: 'field' (real(kind=8)): 100 of 100 values changed
! CHECK-NEXT: field[0]: 1.5 before, 2 after
program relax
  implicit none
  real(8), allocatable :: field(:)
  real :: source(100)
  integer :: i, step

  allocate(field(100))
  field = 1
  source = 0.5
  do step = 1, 2
    !$omp target teams distribute parallel do map(field) map(to: source)
    do i = 1, 100
      field(i) = field(i) + source(i)
    end do
  end do
  if (any(field /= 2)) error stop
end program
