# What is installed beside the executable, and the static executable.
datadir = get_option('datadir')
docdir = datadir / 'doc/luacpi'

manual = []
if meson.can_run_host_binaries()
  manual = custom_target(
    output: 'luacpi.1',
    command: [find_program('manual'), luacpi],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
install_headers('../core/include/luacpi.h')
install_data('completion.bash', rename: 'luacpi', install_dir: datadir / 'bash-completion/completions')
install_data('../README.md', '../CHANGELOG.md', install_dir: docdir)
install_data('../third_party/README.md', install_dir: docdir / 'third_party')
install_subdir('../docs', install_dir: docdir)

# `./dev static` links the same objects against Debian's archives.
static_zydis = custom_target(
  output: 'libZydis.a',
  command: [find_program('build-zydis'), '@OUTPUT@', find_program('ar'), cc.cmd_array()],
  build_by_default: false,
)
alias_target('static', executable(
  'luacpi',
  objects: [luacpi.extract_all_objects(recursive: false), core_archive.extract_all_objects(recursive: true)],
  link_with: [stubs, static_zydis],
  link_args: ['-static', '-s', '-pthread', static_libraries],
  build_by_default: false,
))
