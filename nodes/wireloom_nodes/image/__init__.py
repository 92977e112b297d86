from wireloom.pack import Pack

pack = Pack([])
