sources += files(
  'branches.c', 'code.c', 'data.c', 'geometry.c', 'hierarchy.c', 'l1d.c', 'l1i.c', 'passage.c',
  'passage_builder.c', 'phrase.c', 'phrases.c', 'results.c', 'sim.c', 'tlb.c', 'unusual.c',
)
