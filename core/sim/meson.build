sources += files(
  'branches.c', 'code.c', 'data.c', 'geometry.c', 'hierarchy.c', 'levels.c', 'lower.c', 'passage.c', 'passage_builder.c', 'phrase.c',
  'phrases.c', 'results.c', 'sim.c', 'unusual.c',
)
