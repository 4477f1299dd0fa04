// C++ and Rust names as their programmers wrote them.
#pragma once

// NULL if the name is not mangled. The caller frees the result.
char *demangle(const char *name);
