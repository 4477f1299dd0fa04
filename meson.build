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
stub_sources = [] # of code that is copied into the program: see core/probe/stub.h
subdir('arch')
subdir('core')
subdir('scripts')
subdir('web')
subdir('lua')

includes = include_directories('.', 'core', 'arch' / arch)
stub_options = {
  'c_args': cc.get_supported_arguments(
    '-mgeneral-regs-only', '-ffreestanding', '-fno-jump-tables', '-fno-stack-protector',
    '-fno-sanitize=all', '-fno-profile-arcs', arch == 'aarch64' ? '-mno-outline-atomics' : [],
  ),
  'include_directories': includes,
  'override_options': ['optimization=2', 'b_lto=false'],
}
stubs = static_library('stubs', stub_sources, kwargs: stub_options)
core_archive = static_library('luacpi', sources, link_whole: stubs,
                              include_directories: includes, dependencies: libraries)
core = declare_dependency(
  link_with: core_archive,
  include_directories: includes,
  dependencies: libraries,
)
luacpi = executable('luacpi', 'core/cli/main.c', dependencies: core, install: true)
install_headers('core/include/luacpi.h')

subdir('packaging')
subdir('tests')
