// For multiplicative hashing: the high bits of a product with this are well spread. Stubs use it
// too.
#pragma once

#include <stdint.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
