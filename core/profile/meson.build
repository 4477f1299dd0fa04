sources += files('check.c', 'merge.c', 'profile.c', 'read.c', 'schema.c', 'write.c')
