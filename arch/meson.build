sources += files('arguments.c', 'emit.c', 'syscalls.c')
subdir(arch)

# These serve every host, so that a profile opens anywhere.
sources += files('disassemble.c', 'aarch64/plt.c', 'aarch64/text.c', 'x86_64/plt.c', 'x86_64/text.c')
