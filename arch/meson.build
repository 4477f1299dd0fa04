sources += files('arguments.c', 'emit.c', 'syscalls.c')

# What collecting needs of the host. Every architecture has these, and its folder adds its own.
foreach name : [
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
]
  sources += files(arch / name)
endforeach
subdir(arch)

# These serve every host, so that a profile opens anywhere.
sources += files('disassemble.c', 'aarch64/plt.c', 'aarch64/text.c', 'x86_64/plt.c', 'x86_64/text.c')
