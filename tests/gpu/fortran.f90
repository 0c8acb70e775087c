! Flang's kernels, whose loops the runtime itself drives.
! REQUIRES: flang
! RUN: %check-on-emu -O0
! RUN: %check-on-emu -O2
! RUN: not --crash env HEDDLE_DEVICE=emu %t stop 2>&1 | grep 'thread 0 .*: ERROR STOP 7$'
program kernels
  use omp_lib
  implicit none
  integer, parameter :: n = 3000
  integer :: a(n), rows(10), cells(50, 10), i, j, total, count
  logical :: on_host

  count = command_argument_count()
  !$omp target map(from: on_host)
  if (count > 0) error stop 7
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

  call assignments()
contains
  ! These call Flang's library.
  subroutine assignments()
    integer, allocatable :: u(:), v(:)
    integer, target :: grid(4, 3)
    character(4) :: word
    logical :: facts(4)
    u = [0, 0, 0, 0, 0]
    v = [1, 2, 3, 4, 5]
    grid = reshape([(i, i = 1, 12)], [4, 3])
    word = "ab"
    !$omp target map(u, v, grid, word, facts)
    u = v
    u(2:5) = u(1:4)
    grid(4:1:-1, 1:3:2) = grid(:, 1:2)
    grid(2, :) = 0
    call ask(grid, word, facts)
    if (u(1) /= 1) stop 1
    !$omp end target
    if (any(u /= [1, 1, 2, 3, 4])) error stop "a shift is wrong"
    if (any([grid] /= [4, 0, 2, 1, 5, 0, 7, 8, 8, 0, 6, 5])) error stop "a section is wrong"
    if (any(facts .neqv. [.true., .false., .true., .true.])) error stop "a comparison is wrong"
  end subroutine

  subroutine ask(grid, word, facts)
    !$omp declare target
    integer, target :: grid(4, 3)
    character(*) :: word
    logical :: facts(4)
    integer, pointer :: row(:)
    integer, allocatable :: grown(:)
    row => grid(1, :)
    grown = row
    grown = grid(:, 3)
    facts(1) = associated(row, grid(1, :))
    facts(2) = associated(row, grid(1:3, 1))
    facts(3) = word == "ab" .and. word < "abc"
    facts(4) = size(grown) == 4 .and. grown(4) == 5
  end subroutine
end program
