program team
  integer :: threads = 0
  !$omp parallel num_threads(3) reduction(+:threads)
  threads = threads + 1
  !$omp end parallel
  print '(i0, a)', threads, ' threads'
end program
