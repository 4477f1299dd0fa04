# What collecting needs on an x86-64 host.
sources += files(
  'registers.c',
  'sampling.c',
  'syscalls.c',
)
