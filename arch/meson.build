sources += files()
subdir(arch)
