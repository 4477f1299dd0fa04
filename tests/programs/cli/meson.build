programs += {
  'on_terminal': {'sources': files('on_terminal.c')},
  'refuse': {'sources': files('refuse.c')},
  'stopper': {'sources': files('stopper.c'), 'flags': ['-static', '-pthread']},
  'terminal_reader': {'sources': files('terminal_reader.c')},
}
