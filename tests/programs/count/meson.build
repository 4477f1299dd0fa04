bare = ['-nostdlib', '-static']
programs += {
  'paper': {'sources': files(arch / 'paper.S'), 'flags': bare},
  'oddities': {'sources': files(arch / 'oddities.S'), 'flags': bare},
  'dynamic_debugger': {'sources': files('debugger.c'), 'flags': ['-pthread']},
  'packer': {'sources': files('packer.c'), 'flags': ['-static-pie', '-fPIE']},
  'parallel_loop': {'sources': files('parallel_loop.c'), 'flags': ['-fopenmp']},
  'reloading': {'sources': files('reloading.c')},
  'sorting': {'sources': files('sorting.c')},
  'exceptions': {'sources': files('exceptions.cpp'), 'flags': ['-static-pie', '-fPIE']},
}

# Static, so that the slow engines have little to step through.
foreach name : [
  'busy_exit',
  'calls',
  'children',
  'coroutines',
  'crash',
  'daemon',
  'debugger',
  'faults',
  'generated_code',
  'interrupted_calls',
  'many_threads',
  'own_traps',
  'queued_signals',
  'restartable',
  'sandboxed',
  'threads',
  'timer',
]
  flags = ['-static', '-pthread', '-I' + meson.current_source_dir() / arch]
  programs += {name: {'sources': files(name + '.c'), 'flags': flags}}
endforeach

if arch == 'aarch64'
  programs += {
    'atomics': {'sources': files('aarch64/atomics.c'), 'flags': ['-static', '-pthread']},
    'vectors': {'sources': files('aarch64/vectors.S'), 'flags': bare},
    'protected': {
      'sources': files('aarch64/protected.c'),
      'flags': bare + ['-mbranch-protection=standard', '-fno-stack-protector'],
    },
  }
endif

lua = find_program('lua5.4', native: true, required: false)
foreach seed : range(lua.found() ? 24 : 0)
  name = 'random_@0@'.format(seed)
  source = custom_target(
    output: name + '.s',
    command: [lua, files('generate.lua', arch / 'random.lua'), seed.to_string()],
    capture: true,
  )
  programs += {name: {'sources': source, 'flags': bare}}
endforeach
