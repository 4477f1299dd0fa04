sources += files('access_registers.c', 'tlb.c')
