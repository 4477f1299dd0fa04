#pragma once

// Every CPU has what the functions so marked could use.
#define TUNED

#define VECTOR_WORDS 2
