sources += files(
  'family.c',
  'inject.c',
  'job.c',
  'launch.c',
  'loop.c',
  'mappings.c',
  'permission.c',
  'stop.c',
  'thread.c',
)
