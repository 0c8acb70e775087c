program bugs
  use iso_c_binding
  use omp_lib
  implicit none
  character(32) :: which
  real(8), allocatable :: flux(:)
  real(8), pointer :: on_device(:)
  type(c_ptr) :: block
  integer :: n, i
  n = 250 + command_argument_count() - 1
  call get_command_argument(1, which)
  allocate(flux(n), source=1d0)
  select case (which)
  case ('past')
    !$omp target teams distribute parallel do map(tofrom: flux)
    do i = 1, n + 10
      flux(i) = 2  ! past [plain] out-of-bounds: past the end of 'flux
    end do
  case ('on_host')
    block = omp_target_alloc(80_c_size_t, 0)
    call c_f_pointer(block, on_device, [10])
    on_device(2) = 1  ! on_host [plain] device-pointer-on-host: omp_target_alloc
    call omp_target_free(block, 0)
  case ('twice')
    block = omp_target_alloc(80_c_size_t, 0)
    call omp_target_free(block, 0)
    call omp_target_free(block, 0)  ! twice [plain] double-free: already freed
  case ('no_from')
    !$omp target map(to: flux)
    flux(5) = 2
    !$omp end target
    print *, flux(5) + 1  ! no_from [exact] stale-host-read: at byte 32 of 'flux
  case default
    !$omp target teams distribute parallel do map(tofrom: flux)
    do i = 1, n
      flux(i) = 2
    end do
    if (sum(flux) /= 2 * n) error stop
  end select
end program
