! Passes messages round a ring through one of Fortran's three bindings, and prints each as
! patterns.c does.
program ring
#if BINDING == 3
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: back
#else
#if BINDING == 2
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: requests(2), back
#endif
  integer :: rank, ranks, e, out(9), in(9)
  logical :: done

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, back, e)
  out = rank

  call MPI_Irecv(in, 9, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, requests(1), e)
  call MPI_Isend(out, 5, MPI_INTEGER, mod(rank + 1, ranks), 1, MPI_COMM_WORLD, requests(2), e)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  print '(i0, 1x, i0, a)', in(1), rank, ' 1 20'

  call MPI_Irecv(in, 9, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, back, requests(1), e)
  call MPI_Send(out, 7, MPI_INTEGER, mod(ranks - rank, ranks), 2, back, e)
  done = .false.
  do while (.not. done)
    call MPI_Test(requests(1), done, MPI_STATUS_IGNORE, e)
  end do
  print '(i0, 1x, i0, a)', in(1), rank, ' 2 28'

  call MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_INTEGER, MPI_SUM, back, e)
  call MPI_Finalize(e)
end program
