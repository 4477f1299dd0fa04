sources += files('geometry.c', 'hierarchy.c', 'passage.c', 'results.c', 'sim.c', 'unusual.c')
