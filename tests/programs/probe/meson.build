programs += {
  'probed': {'sources': files('probed.cpp'), 'flags': ['-pthread']},
  'probed_static': {'sources': files('probed.cpp'), 'flags': ['-pthread', '-static']},
}

watch_stubs = static_library('watch_stubs', 'watch_stubs.c', kwargs: stub_options,
                             build_by_default: false)
test_targets += executable('watch', 'watch.c', link_with: watch_stubs, dependencies: core,
                           build_by_default: false)
