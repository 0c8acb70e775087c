! Calls a routine of each shape: by reference, by address, with text, with a logical, and with an array.
program routines
  use omp_lib
  use iso_c_binding
  implicit none
  integer :: chunk, total, places(8192)
  integer(omp_sched_kind) :: kind
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nest_locks(2)
  integer(omp_allocator_handle_kind) :: allocator
  character(len=12) :: text
  type(c_ptr) :: memory

  call omp_set_dynamic(.true.)
  if (.not. omp_get_dynamic()) error stop 1
  call omp_set_dynamic(.false.)
  call omp_set_num_threads(3)
  call omp_set_max_active_levels(2)
  call omp_set_num_teams(5)
  if (omp_get_max_threads() /= 3 .or. omp_get_max_active_levels() /= 2 .or. omp_get_max_teams() /= 5) error stop 2

  call omp_set_schedule(omp_sched_guided, 7)
  call omp_get_schedule(kind, chunk)
  if (kind /= omp_sched_guided .or. chunk /= 7) error stop 3

  call omp_init_lock(lock)
  call omp_init_nest_lock(nest_locks(1))
  nest_locks(2) = 42
  total = 0
  !$omp parallel
  if (.not. omp_in_parallel() .or. omp_get_team_size(1) /= 3) error stop 4
  if (omp_get_ancestor_thread_num(1) /= omp_get_thread_num()) error stop 5
  call omp_set_nest_lock(nest_locks(1))
  if (omp_test_nest_lock(nest_locks(1)) /= 2) error stop 6
  call omp_unset_nest_lock(nest_locks(1))
  call omp_unset_nest_lock(nest_locks(1))
  call omp_set_lock(lock)
  total = total + 1
  call omp_unset_lock(lock)
  !$omp end parallel
  if (total /= 3 .or. nest_locks(2) /= 42 .or. .not. omp_test_lock(lock)) error stop 7

  call omp_set_affinity_format('%L-%0.3N')
  if (omp_get_affinity_format(text) /= 8 .or. text /= '%L-%0.3N') error stop 8
  if (omp_capture_affinity(text, '') /= 5 .or. text /= '0-001') error stop 9
  if (omp_capture_affinity(text(1:2), 'abc') /= 3 .or. text /= 'ab001') error stop 10

  places = -1
  call omp_get_partition_place_nums(places)
  if (omp_get_num_places() < 1 .or. count(places >= 0) /= omp_get_num_places()) error stop 11
  places = -1
  call omp_get_place_proc_ids(0, places)
  if (count(places >= 0) /= omp_get_place_num_procs(0)) error stop 12

  allocator = omp_init_allocator(omp_default_mem_space, 1, [omp_alloctrait(omp_atk_alignment, 1024)])
  call omp_set_default_allocator(allocator)
  if (omp_get_default_allocator() /= allocator) error stop 13
  memory = omp_alloc(8_c_size_t, omp_null_allocator)
  if (.not. c_associated(memory) .or. mod(transfer(memory, 0_c_intptr_t), 1024_c_intptr_t) /= 0) error stop 14
  call omp_free(memory, allocator)
  call omp_destroy_allocator(allocator)

  if (omp_get_initial_device() /= omp_get_num_devices() .or. .not. omp_is_initial_device()) error stop 15
  if (omp_pause_resource(omp_pause_soft, omp_get_initial_device()) /= 0) error stop 16
  if (omp_pause_resource_all(omp_pause_hard) /= 0) error stop 17
end program
