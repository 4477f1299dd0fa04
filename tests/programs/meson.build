# Programs for the tests to profile. Each folder lists its own in `programs`, as
# { 'name': { 'sources': files(...), 'flags': [...] } }; the flags serve to compile and to link.
add_languages('cpp', native: false, required: false)
programs = {}
subdir('analysis')
subdir('cache')
subdir('cli')
subdir('count')
subdir('heap')
subdir('models')
subdir('probe')
subdir('regions')
subdir('sample')
subdir('symbols')

foreach name, program : programs
  test_targets += executable(
    name, program['sources'],
    dependencies: program.get('libraries', []),
    c_args: program.get('flags', []),
    cpp_args: program.get('flags', []),
    link_args: program.get('flags', []),
    # The tests depend on how these are compiled, so the build's own options stay out.
    override_options: ['optimization=2', 'debug=true', 'b_sanitize=none', 'b_coverage=false'],
    build_by_default: false,
  )
endforeach
