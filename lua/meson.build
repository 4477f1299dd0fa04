# Any kind of file can be embedded: `require("luacpi.native").embedded(PATH)` gives its contents.
embedded = files(
  'luacpi/filter.lua',
  'luacpi/host.lua',
  'luacpi/init.lua',
  'luacpi/options.lua',
  'luacpi/profile.lua',
  'luacpi/script.lua',
  'luacpi/session.lua',
  'luacpi/table.lua',
  'luacpi/text.lua',
)

sources += files('native.c', 'scripts.c', 'views.c')
sources += custom_target(
  input: embedded + scripts,
  output: 'embedded.c',
  command: [find_program('embed'), meson.project_source_root(), '@INPUT@'],
  capture: true,
)

# For editors: lua-language-server reads the stubs, and the annotations in the library.
install_subdir('types', install_dir: get_option('datadir') / 'luacpi/lua')
install_subdir('luacpi', install_dir: get_option('datadir') / 'luacpi/lua')
