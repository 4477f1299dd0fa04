here = ['-I' + meson.current_source_dir() / arch]
in_c = here + ['-Wno-missing-prototypes']
foreach name, program : {
  'arguments': { 'sources': files('arguments.c'), 'flags': in_c },
  'classes': { 'sources': files('classes.cpp'), 'flags': here },
  'suite': { 'sources': files('suite.cpp'), 'flags': here },
}
  programs += {
    'models_' + name: program,
    'models_' + name + '_unoptimized': program + { 'flags': program['flags'] + ['-O0'] },
  }
endforeach
resources = { 'sources': files('resources.c'), 'libraries': dependency('zlib') }
programs += {
  'models_resources': resources + { 'flags': in_c + ['-pthread'] },
  'models_resources_without_dwarf': resources + { 'flags': in_c + ['-pthread', '-g0'] },
}
