sources += files(
  'breakpoints.c',
  'detours.c',
  'images.c',
  'names.c',
  'probe.c',
  'returns.c',
  'rooms.c',
  'stop_cost.c',
  'thread_memory.c',
)
stub_sources += files('stub_runtime.c')
