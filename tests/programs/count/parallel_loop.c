// Four OpenMP threads, of which the Nth does N tenths of the work.
#include "hazard.h"

int main(int count, char **arguments)
{
    long size = scale(count, arguments);
#pragma omp parallel for num_threads(4) schedule(static, 1)
    for (int part = 1; part <= 4; part++)
        tick_times(part * size);
    return report_ticks(0);
}
