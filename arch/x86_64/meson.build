# What collecting needs on an x86-64 host.
sources += files(
  'access_registers.c',
  'accesses.c',
  'arguments.c',
  'decode.c',
  'detour.c',
  'detour_routines.S',
  'emit.c',
  'emit_feed.c',
  'emulate.c',
  'registers.c',
  'routines.S',
  'sampling.c',
  'signal_frames.c',
  'syscalls.c',
  'tlb.c',
)
