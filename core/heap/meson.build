sources += files('allocators.c', 'blocks.c', 'heap.c', 'ledger.c', 'merge.c', 'stacks.c', 'watch.c')
stub_sources += files('stubs.c')
