// The names that accesses give to registers other than the general ones: a class plus a number.
#pragma once

enum { CLASS_XMM = 32, CLASS_YMM = 64, CLASS_ZMM = 96, CLASS_MASK = 128, CLASS_SIZE = 32 };
