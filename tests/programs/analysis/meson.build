programs += {
  'analysis_catching': { 'sources': files('catching.cc') },
  'analysis_library_calls': {
    'sources': files('library_calls.c'),
    'flags': ['-fno-builtin', '-Wl,-z,lazy'],
  },
  'analysis_stalls': { 'sources': files('stalls.c') },
  'analysis_threads': { 'sources': files('threads.c'), 'flags': ['-pthread'] },
  'analysis_timing': { 'sources': files('timing.c'), 'flags': ['-pthread'] },
  'analysis_timing_unoptimized': { 'sources': files('timing.c'), 'flags': ['-pthread', '-O0'] },
  'analysis_cycle_counter': {
    'sources': files('cycle_counter.c'),
    'flags': ['-pthread', '-I' + meson.current_source_dir() / '../count' / arch],
  },
  'analysis_labels': { 'sources': files(arch / 'labels.S'), 'flags': ['-nostdlib', '-static'] },
  'analysis_shapes': { 'sources': files(arch / 'shapes.S'), 'flags': ['-nostdlib', '-static'] },
  'analysis_shapes_stripped': {
    'sources': files(arch / 'shapes.S'),
    'flags': ['-nostdlib', '-static', '-s'],
  },
}
if arch == 'x86_64'
  programs += { 'analysis_skids': { 'sources': files('x86_64/skids.c') } }
endif
