// The C calling convention: where a function finds its arguments at its first instruction.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { SHAPE_SCALARS = 16, PLACEMENT_PIECES = 8, VECTOR_REGISTER_SIZE = 16 };

struct scalar {
    size_t offset, size;
    enum { SCALAR_INTEGER, SCALAR_FLOAT, SCALAR_VECTOR } kind;
};

// What the convention asks about a type.
struct type_shape {
    size_t size, alignment;
    bool by_reference; // a C++ class that cannot be copied bit by bit
    size_t count;      // of its scalars, which may be more than are listed
    struct scalar scalars[SHAPE_SCALARS];
};

struct piece_of_value {
    enum {
        PIECE_UNKNOWN,
        PIECE_REGISTER, // the register, plus `number`
        PIECE_MEMORY,   // what is at that address
        PIECE_CONSTANT, // `number`
        PIECE_ADDRESS,  // `number` as an ELF virtual address
    } kind;
    unsigned dwarf_register;
    uint64_t number;
    size_t size;
};

struct placement {
    struct piece_of_value pieces[PLACEMENT_PIECES];
    size_t count;
    bool indirect; // the pieces give the address of the value
};

// What the arguments so far have taken up.
struct argument_cursor {
    unsigned general, vector;
    size_t stack;
};

struct argument_register {
    const char *name; // NULL after the last
    unsigned dwarf_register;
};

extern const struct argument_register argument_registers[]; // the general ones, in order

struct argument_cursor arguments_begin(const struct type_shape *result);
struct placement argument_place(struct argument_cursor *cursor, const struct type_shape *shape);

// Fails if this is no vector register, or the thread is not stopped.
bool vector_register_read(pid_t tid, unsigned dwarf_register, uint8_t bytes[VECTOR_REGISTER_SIZE]);

// For the two implementations.
struct placement argument_on_stack(struct argument_cursor *cursor, const struct type_shape *shape);
struct placement argument_by_reference(struct argument_cursor *cursor);
void placement_add_register(struct placement *placement, unsigned dwarf_register, size_t size);
