sources += files('copy.c')
