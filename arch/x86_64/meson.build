# What collecting needs on an x86-64 host.
sources += files(
  'decode.c',
  'detour.c',
  'detour_routines.S',
  'emit.c',
  'emulate.c',
  'registers.c',
  'routines.S',
  'sampling.c',
  'signal_frames.c',
  'syscalls.c',
)
