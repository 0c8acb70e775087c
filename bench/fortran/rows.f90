! The constructs for which Fortran compilers call other entry points than C compilers do, or call them differently.
! Each function is a row of main.c.
module rows
  use iso_c_binding, only: c_long
  use omp_lib
  implicit none
  integer(c_long) :: tally = 0
  !$omp threadprivate(tally)
contains
  subroutine expect(actual, expected)
    integer(c_long), intent(in) :: actual, expected
    if (actual /= expected) error stop "wrong result"
  end subroutine

  ! Adds up and clears the tallies, which must come to `expected`.
  function tallied(expected) result(total)
    integer(c_long), intent(in) :: expected
    integer(c_long) :: total
    total = 0
    !$omp parallel reduction(+:total)
    total = total + tally
    tally = 0
    !$omp end parallel
    call expect(total, expected)
  end function

  function region(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    do round = 1, repetitions
      !$omp parallel
      tally = tally + 1
      !$omp end parallel
    end do
    operations = tallied(repetitions * omp_get_max_threads()) / omp_get_max_threads()
  end function

  function reduction(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    real(8) :: total
    integer :: i
    total = 0
    do round = 1, repetitions
      !$omp parallel do reduction(+:total)
      do i = 1, 64
        total = total + i
      end do
    end do
    call expect(int(total, c_long), repetitions * 2080)
    operations = repetitions
  end function

  function array_reduction(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    real(8) :: totals(1000)
    integer :: i
    totals = 0
    do round = 1, repetitions
      !$omp parallel do reduction(+:totals)
      do i = 1, 1000
        totals(i) = totals(i) + 1
      end do
    end do
    call expect(int(sum(totals), c_long), repetitions * 1000)
    operations = repetitions
  end function

  ! Loops with the schedule that omp_set_schedule chose.
  function loops(repetitions, length, schedule) result(operations)
    integer(c_long), intent(in) :: repetitions
    integer, intent(in) :: length
    integer(omp_sched_kind), intent(in) :: schedule
    integer(c_long) :: operations, round
    integer :: i
    call omp_set_schedule(schedule, 0)
    !$omp parallel private(round)
    do round = 1, repetitions
      !$omp do schedule(runtime)
      do i = 1, length
        tally = tally + 1
      end do
    end do
    !$omp end parallel
    operations = tallied(repetitions * length) / length
  end function

  function dynamic_short(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations
    operations = loops(repetitions, 64, omp_sched_dynamic)
  end function

  function dynamic_long(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations
    operations = loops(repetitions, 20000, omp_sched_dynamic)
  end function

  function guided(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations
    operations = loops(repetitions, 1000, omp_sched_guided)
  end function

  function ordered(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, i
    operations = 0
    !$omp parallel do ordered schedule(dynamic)
    do i = 1, repetitions
      !$omp ordered
      operations = operations + 1
      call expect(operations, i)
      !$omp end ordered
    end do
  end function

  function workshare(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    integer(c_long) :: counts(1000)
    counts = 0
    !$omp parallel private(round)
    do round = 1, repetitions
      !$omp workshare
      counts = counts + 1
      !$omp end workshare
    end do
    !$omp end parallel
    call expect(sum(counts), repetitions * 1000)
    operations = repetitions
  end function

  function copyprivate(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round, shown
    !$omp parallel private(round, shown)
    do round = 1, repetitions
      !$omp single
      shown = round
      !$omp end single copyprivate(shown)
      call expect(shown, round)
    end do
    !$omp end parallel
    operations = repetitions
  end function

  recursive function leaves(depth) result(count)
    integer, value :: depth
    integer(c_long) :: count, left, right
    count = 1
    if (depth == 0) return
    !$omp task shared(left) firstprivate(depth)
    left = leaves(depth - 1)
    !$omp end task
    !$omp task shared(right) firstprivate(depth)
    right = leaves(depth - 1)
    !$omp end task
    !$omp taskwait
    count = left + right
  end function

  function task_tree(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    !$omp parallel private(round)
    !$omp single
    do round = 1, repetitions
      call expect(leaves(12), 4096_c_long)
    end do
    !$omp end single
    !$omp end parallel
    operations = repetitions * 8190
  end function

  function task_chain(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    operations = 0
    !$omp parallel private(round)
    !$omp single
    do round = 1, repetitions
      !$omp task depend(inout: operations) shared(operations) firstprivate(round)
      operations = operations + 1
      call expect(operations, round)
      !$omp end task
    end do
    !$omp end single
    !$omp end parallel
  end function

  function lock(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations, round
    integer(omp_lock_kind) :: own
    !$omp parallel private(round, own)
    call omp_init_lock(own)
    do round = 1, repetitions
      call omp_set_lock(own)
      tally = tally + 1
      call omp_unset_lock(own)
    end do
    call omp_destroy_lock(own)
    !$omp end parallel
    operations = tallied(repetitions * omp_get_max_threads()) / omp_get_max_threads()
  end function

  subroutine count_one()
    tally = tally + 1
  end subroutine

  subroutine count_thread()
    if (omp_get_thread_num() >= 0) tally = tally + 1
  end subroutine

  ! Through a pointer that the compiler cannot see through, so that each call must find its thread anew.
  function calls(repetitions, counts_thread) result(operations)
    integer(c_long), intent(in) :: repetitions
    logical, intent(in) :: counts_thread
    integer(c_long) :: operations, round
    procedure(count_one), pointer, save :: step
    step => count_one
    if (counts_thread) step => count_thread
    !$omp parallel private(round)
    do round = 1, repetitions
      call step()
    end do
    !$omp end parallel
    operations = tallied(repetitions * omp_get_max_threads()) / omp_get_max_threads()
  end function

  function threadprivate(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations
    operations = calls(repetitions, .false.)
  end function

  function thread_num(repetitions) result(operations) bind(c)
    integer(c_long), value :: repetitions
    integer(c_long) :: operations
    operations = calls(repetitions, .true.)
  end function
end module
