sources += files('geometry.c', 'hierarchy.c', 'levels.c', 'passage.c', 'results.c', 'sim.c', 'unusual.c')
