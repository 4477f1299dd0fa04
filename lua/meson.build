# Any kind of file can be embedded: `require("luacpi.native").embedded(PATH)` gives its contents.
embedded = files(
  'luacpi/filter.lua',
  'luacpi/host.lua',
  'luacpi/init.lua',
  'luacpi/options.lua',
  'luacpi/profile.lua',
  'luacpi/script.lua',
  'luacpi/session.lua',
)

sources += files('native.c', 'scripts.c', 'views.c')
sources += custom_target(
  input: embedded + scripts,
  output: 'embedded.c',
  command: [find_program('embed'), meson.project_source_root(), '@INPUT@'],
  capture: true,
)
