// An MPI program in which rank R takes (R + 1) * STEPS steps. The test compiles it with mpicc.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noipa)) static unsigned long step(unsigned long value)
{
    for (int round = 0; round < 1000; round++)
        value = value * value + 1;
    return value;
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long steps = (rank + 1) * strtol(words[1], NULL, 10), total = 0;
    unsigned long value = rank;
    for (long done = 0; done < steps; done++)
        value = step(value);

    // MPI_Wait would spin, and so differ from run to run.
    MPI_Request request;
    MPI_Iallreduce(&steps, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int arrived = 0; !arrived; usleep(2000))
        MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    if (rank == 0)
        printf("%ld steps\n", total);
    return MPI_Finalize();
}
