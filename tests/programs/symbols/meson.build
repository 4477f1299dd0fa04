# The other programs here are compiled by the tests, in many ways.
test_targets += executable('describe_file', 'describe_file.c', dependencies: core,
                           build_by_default: false)
programs += {'jit': {'sources': files('jit.c')}}
