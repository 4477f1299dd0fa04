// Either the kernel restarts its sequences, or the program is told that it will not.
#include <linux/rseq.h>
#include <sched.h>
#include <sys/syscall.h>

#include "hazard.h"

int main(void)
{
    static struct rseq area;
    for (int attempt = 0; attempt < 2; attempt++)
        EXPECT(syscall(SYS_rseq, &area, sizeof area, 0, 0x53053053) < 0 && errno == ENOSYS);
    EXPECT(sched_getcpu() >= 0);
    tick();
    return report_ticks(0);
}
