! Statements beside a kernel's loop act once for each team, and a team's iterations are one block.
! REQUIRES: flang
! RUN: %check-on-emu -O0
! RUN: %check-on-emu -O2
program sequential
  use omp_lib
  implicit none
  integer, parameter :: n = 300
  integer :: a(n), team(n), visits(0:2), i, count, pivot, total
  integer, allocatable :: b(:)

  count = 100
  !$omp target map(count)
  count = count + 1
  !$omp parallel do
  do i = 1, n
    a(i) = count
  end do
  !$omp end target
  if (count /= 101 .or. any(a /= 101)) error stop "a statement before the loop"

  !$omp target map(count, total)
  total = 0
  !$omp parallel do reduction(+: total)
  do i = 1, n
    total = total + i
  end do
  count = count + total
  !$omp end target
  if (count /= 101 + n * (n + 1) / 2) error stop "a statement after the loop"

  count = 0
  !$omp target map(count)
  call increment(count)
  !$omp parallel do
  do i = 1, n
    a(i) = 7
  end do
  !$omp end target
  if (count /= 1) error stop "a call before the loop"

  !$omp target
  pivot = a(1)
  !$omp parallel do
  do i = 1, n
    a(i) = a(i) + pivot
    team(i) = omp_get_num_threads()
  end do
  !$omp end target
  if (any(a /= 14)) error stop "a read of what the loop changes"
  if (any(team == 1)) error stop "a read cost the loop its threads"

  visits = 0
  !$omp target teams num_teams(3)
  visits(omp_get_team_num()) = visits(omp_get_team_num()) + 1
  !$omp parallel do
  do i = 1, 100
    a(100 * omp_get_team_num() + i) = visits(omp_get_team_num())
  end do
  visits(omp_get_team_num()) = visits(omp_get_team_num()) + 10
  !$omp end target teams
  if (any(visits /= 11) .or. any(a /= 1)) error stop "statements around a loop in teams"

  !$omp target teams distribute num_teams(3) dist_schedule(static)
  do i = 1, n
    team(i) = omp_get_team_num()
  end do
  if (any(team /= [((i - 1) / 100, i = 1, n)])) error stop "distribute gave a team more than one block"

  !$omp target teams distribute parallel do num_teams(2) thread_limit(32) dist_schedule(static)
  do i = 1, n
    team(i) = omp_get_team_num()
  end do
  if (any(team /= [((i - 1) / 150, i = 1, n)])) error stop "distribute parallel do gave a team more than one block"

  allocate(b(n))
  total = 0
  !$omp target teams distribute parallel do private(pivot) reduction(+: total) map(total)
  do i = 1, n
    pivot = 1
    total = total + pivot
    b(i) = omp_get_num_threads()
  end do
  if (total /= n .or. any(b == 1)) error stop "a combined construct is wrong, or lost its threads"
contains
  subroutine increment(number)
    !$omp declare target
    integer, intent(inout) :: number
    number = number + 1
  end subroutine
end program
