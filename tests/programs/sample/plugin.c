// Built twice, to be loaded one after the other at the same address.
#include "spin.h"

void plugin_work(uint64_t cycles);

void plugin_work(uint64_t cycles)
{
    spin(cycles);
}
