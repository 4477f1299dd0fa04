# cmocka programs, each built from NAME_test.c.
unit_tests = [
  'allocator',
  'disassemble',
  'code_map',
  'expression',
  'map',
  'modules',
  'profile_file',
  'sim',
]
foreach name : unit_tests
  test_targets += executable(name + '_test', name + '_test.c', dependencies: [core, cmocka],
                             build_by_default: false)
endforeach
