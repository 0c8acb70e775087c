! Flang leaves loops with no iterations, or with fewer chunks than threads, to the runtime.
! REQUIRES: flang
! RUN: %flang %s -o %t && env OMP_NUM_THREADS=3 %run %t
program short_loops
  implicit none
  integer :: n, i, visits
  integer(8) :: wide

  do n = 0, 5
    visits = 0
    !$omp parallel do reduction(+: visits)
    do i = 1, n
      visits = visits + 1
    end do
    !$omp parallel do reduction(+: visits) schedule(static, 4)
    do i = 1, n
      visits = visits + 1
    end do
    !$omp parallel do reduction(+: visits) schedule(static, 2)
    do wide = 1, n
      visits = visits + 1
    end do
    !$omp teams distribute parallel do reduction(+: visits) num_teams(2)
    do i = 1, n
      visits = visits + 1
    end do
    if (visits /= 4 * n) error stop "wrong number of iterations"
  end do
end program
