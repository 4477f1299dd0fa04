programs += {
  'access_forms': {'sources': files(arch / 'forms.S'), 'flags': ['-nostdlib', '-static']},
  'cache_kernels': {'sources': files('kernels.c'), 'flags': ['-static', '-fno-tree-vectorize']},
  'interrupted_copies': {'sources': files('interrupted_copies.c'), 'flags': ['-static']},
  'parallel_loops': {
    'sources': files('parallel_loops.c'),
    'flags': [
      '-fopenmp',
      '-l:libgomp.a', # an AArch64 guest has no shared one
      '-Wno-unused-command-line-argument',
      '-I' + meson.project_source_root() / 'core/include',
    ],
  },
}
