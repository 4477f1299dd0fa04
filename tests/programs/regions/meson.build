marked = ['-I' + meson.current_source_dir() / arch, '-I' + meson.project_source_root() / 'core/include']
programs += {
  'costs': {'sources': files('costs.c'), 'flags': marked + ['-static', '-pthread']},
  'passes': {'sources': files('passes.c'), 'flags': marked + ['-static', '-pthread']},
  'passes_dynamic': {'sources': files('passes.c'), 'flags': marked + ['-pthread']},
  'shapes': {'sources': files('shapes.cpp'), 'flags': marked + ['-static-pie', '-fPIE']},
}
