sources += files('profile.c')
