allocating = ['-pthread', '-fno-optimize-sibling-calls']
programs += {
  'allocating': {'sources': files('allocating.c'), 'flags': allocating},
  'allocating_static': {'sources': files('allocating.c'), 'flags': allocating + '-static'},
  'newing': {'sources': files('newing.cpp'), 'flags': ['-std=c++17']},
  'newing_static': {'sources': files('newing.cpp'), 'flags': ['-std=c++17', '-static']},
  'newing_own': {'sources': files('newing.cpp'), 'flags': ['-std=c++17', '-DOWN_OPERATORS']},
}
