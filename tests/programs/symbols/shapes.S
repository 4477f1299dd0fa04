// Every shape of symbol, without instructions, so that it assembles for any architecture.
#define FUNCTION(name, bytes) .type name, %function; name: .skip bytes; .size name, bytes
#define NAMED(name, bytes) .type name, %function; .size name, bytes; name:

    .file "first.c"
    .text
    .globl _start, __private_name, untyped, inside
    .weak public_name
_start:
    .skip 16
untyped:
    .skip 8
label:
    .skip 8
    .type sizeless, %function
sizeless:
    .skip 32
NAMED(__private_name, 16)
NAMED(local_name, 16)
FUNCTION(public_name, 16)
NAMED(outer, 48)
    .skip 8
inside:
    .skip 8
FUNCTION(nested, 16)
    .skip 16
FUNCTION(twin, 16)
FUNCTION(twin.cold, 8)
FUNCTION(shared.cold.1, 8)
FUNCTION(orphan.cold, 8)
FUNCTION(twin.colder, 8)
FUNCTION(_ZN4core3fmt5write17h0123456789abcdefE, 8)
FUNCTION(_RNvNtCs1234_7mycrate3foo3bar, 8)
FUNCTION(_Z3badE, 8)
