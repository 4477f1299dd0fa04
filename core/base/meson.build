sources += files('map.c', 'memory.c', 'message.c')
