! A porting mistake: the loop reads one value more than was mapped. `heddle check` names the line and the array.
!
!   heddle fc --offload=cpu -g short_section.f90 -o short_section
!   heddle check -- ./short_section || echo "status $?"
program short_section
  implicit none
  integer, parameter :: cells = 250
  real(8) :: flux(cells + 1), balance(cells)
  integer :: i

  flux = 1
  !$omp target teams distribute parallel do map(to: flux(1:cells)) map(from: balance)
  do i = 1, cells
    balance(i) = flux(i + 1) - flux(i)
  end do
  print '(a, g0)', 'the first balance is ', balance(1)
end program
