sources += files('markers.c', 'region_set.c')
