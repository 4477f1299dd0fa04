sources += files(
  'catalog.c', 'data_symbols.c', 'dynamic_types.c', 'features.c', 'objects.c',
  'parameters.c', 'sequences.c', 'shapes.c', 'values.c', 'variables.c',
)
