sources += files(
  'addresses.c', 'cfi.c', 'debug_file.c', 'debug_info.c', 'demangle.c', 'describe.c', 'elf_file.c',
  'entries.c', 'functions.c', 'generated.c', 'inflate.c', 'line_table.c', 'lines.c', 'locate.c',
  'modules.c', 'perf_map.c', 'stubs.c', 'symbol_table.c', 'unwind_index.c',
)
