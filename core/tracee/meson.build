sources += files(
  'family.c',
  'inject.c',
  'launch.c',
  'loop.c',
  'mappings.c',
  'stop.c',
  'thread.c',
)
