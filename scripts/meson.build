# The built-in scripts. They are also installed, as starting points for users' own.
scripts = files(
  'annotate.lua',
  'cache.lua',
  'callgrind.lua',
  'csv.lua',
  'diff.lua',
  'folded.lua',
  'heap.lua',
  'hist.lua',
  'html.lua',
  'json.lua',
  'mix.lua',
  'model.lua',
  'ranks.lua',
  'report.lua',
  'stat.lua',
  'yaml.lua',
)
install_data(scripts, install_dir: get_option('datadir') / 'luacpi/scripts')
