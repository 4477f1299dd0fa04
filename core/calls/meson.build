sources += files('calls.c', 'counted.c', 'locks.c', 'native.c', 'sample.c', 'unmatched.c')
stub_sources += files('call_stubs.c')
