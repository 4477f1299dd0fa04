programs += {
  'on_terminal': {'sources': files('on_terminal.c')},
  'terminal_reader': {'sources': files('terminal_reader.c')},
}
