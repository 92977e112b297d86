from wireloom.pack import Pack
from wireloom_nodes.proc.node import proc

pack = Pack([proc])
