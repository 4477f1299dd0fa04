sources += files('check.c', 'find.c', 'merge.c', 'profile.c', 'read.c', 'schema.c', 'write.c')
