// Two parallel loops. In the second, thread N reads a byte of each of N * LINES lines.
#include "luacpi.h"

enum { THREADS = 3, LINE = 64, LINES = 10000 };

static _Alignas(LINE) volatile char memory[THREADS][THREADS * LINES][LINE];

__attribute__((noipa)) static void read_lines(int part, int lines)
{
    for (int line = 0; line < lines; line++)
        (void)memory[part][line][0];
}

int main(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
    for (int part = 0; part < THREADS; part++)
        read_lines(part, THREADS * LINES);

    LUACPI_BEGIN("second");
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
    for (int part = 0; part < THREADS; part++)
        read_lines(part, (part + 1) * LINES);
    LUACPI_END("second");
}
