#include "arch/syscalls.h"

bool syscall_will_restart(const struct registers *registers)
{
    long error = -syscall_result(registers);
    return syscall_in_progress(registers).number != -1 &&
           ((error >= ERESTARTSYS && error <= ERESTARTNOHAND) || error == ERESTART_RESTARTBLOCK);
}
