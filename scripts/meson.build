# The built-in scripts. They are also installed, as starting points for users' own.
scripts = files(
  'report.lua',
)
install_data(scripts, install_dir: get_option('datadir') / 'luacpi/scripts')
