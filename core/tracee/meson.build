sources += files(
  'call_repair.c',
  'family.c',
  'inject.c',
  'job.c',
  'launch.c',
  'loop.c',
  'mappings.c',
  'permission.c',
  'shared.c',
  'stop.c',
  'thread.c',
  'transfers.c',
)
