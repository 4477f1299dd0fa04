// A second file, with static functions of the same names as shapes.S.
#define FUNCTION(name, bytes) .type name, %function; name: .skip bytes; .size name, bytes

    .file "second.c"
    .text
    .globl shared, last
FUNCTION(twin.cold, 8)
FUNCTION(twin, 16)
FUNCTION(shared, 16)
last:
    .skip 24
