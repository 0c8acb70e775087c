! Heat spreads over a small plate, with one short parallel region for each sweep. The binary is gfortran's own.
!
!   gfortran -O2 -g -fopenmp jacobi.f90 -o jacobi
!   heddle run -- ./jacobi
!   heddle profile -- ./jacobi
program jacobi
  implicit none
  integer, parameter :: n = 33
  real(8) :: plate(0:n+1, 0:n+1), next(n, n), change
  integer :: i, j, sweeps

  plate = 0
  plate(0, :) = 100
  do sweeps = 1, 100000
    change = 0
    !$omp parallel private(i)
    !$omp do reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = (plate(i-1, j) + plate(i+1, j) + plate(i, j-1) + plate(i, j+1)) / 4
        change = max(change, abs(next(i, j) - plate(i, j)))
      end do
    end do
    !$omp do
    do j = 1, n
      plate(1:n, j) = next(:, j)
    end do
    !$omp end parallel
    if (change < 1d-6) exit
  end do
  print '(a, f0.2, a, i0, a)', 'the middle is at ', plate(17, 17), ' degrees after ', sweeps, ' sweeps'
end program
