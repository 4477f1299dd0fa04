programs += {
  'chains': {'sources': files('chains.c')},
  'system_calls': {'sources': files('system_calls.c'), 'flags': ['-pthread']},
  'workloads': {
    'sources': files('workloads.c'),
    'flags': ['-pthread', '-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  },
  'workloads_without_cfi': {
    'sources': files('workloads.c'),
    'flags': ['-pthread', '-fno-omit-frame-pointer', '-fno-optimize-sibling-calls', '-g0',
              '-fno-asynchronous-unwind-tables', '-fno-unwind-tables'],
  },
}
if arch == 'aarch64'
  programs += {
    'workloads_protected': {
      'sources': files('workloads.c'),
      'flags': ['-pthread', '-fno-optimize-sibling-calls', '-mbranch-protection=standard'],
    },
  }
endif

foreach name : ['first_plugin', 'second_plugin']
  test_targets += shared_module(
    name, 'plugin.c',
    name_prefix: '',
    override_options: ['optimization=2', 'b_sanitize=none', 'b_coverage=false'],
    build_by_default: false,
  )
endforeach
