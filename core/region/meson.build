sources += files(
  'calibration.c',
  'counters.c',
  'markers.c',
  'measure.c',
  'narrowing.c',
  'native.c',
  'pairing.c',
  'region_set.c',
)
stub_sources += files('stopwatch.c')
