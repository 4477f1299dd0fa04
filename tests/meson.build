# `ninja test-programs` builds all that tests/run.lua needs.
test_targets = [luacpi, manual]
subdir('programs')
subdir('unit')
alias_target('test-programs', test_targets)
