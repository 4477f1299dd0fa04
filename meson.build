project(
  'luacpi', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
arch = host_machine.cpu_family()
add_project_arguments(
  '-D_GNU_SOURCE', '-DLUACPI_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  language: 'c',
)

subdir('third_party')

# Each folder adds its own files.
sources = []
subdir('arch')
subdir('core')
subdir('scripts')
subdir('web')
subdir('lua')

includes = include_directories('.', 'core', 'arch' / arch)
core = declare_dependency(
  link_with: static_library('luacpi', sources, include_directories: includes, dependencies: libraries),
  include_directories: includes,
  dependencies: libraries,
)
luacpi = executable('luacpi', 'core/cli/main.c', dependencies: core, install: true)

subdir('tests')
