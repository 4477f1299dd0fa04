#pragma once

// Compiles a function a second time for CPUs with AVX2 and BMI2. The loader picks one.
#ifdef __clang__ // 14 hides such a function from other files
#define TUNED
#elif __GNUC__ < 12
#define TUNED __attribute__((target_clones("avx2", "default")))
#else
#define TUNED __attribute__((target_clones("arch=x86-64-v3", "default")))
#endif

#define VECTOR_WORDS 4
