# What collecting needs on an AArch64 host.
sources += files(
  'accesses.c',
  'copy.c',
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
)
