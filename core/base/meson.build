sources += files('map.c', 'memory.c', 'message.c', 'proc_file.c', 'suggest.c')
