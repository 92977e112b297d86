"""Every timing, one after another: python benchmarks/all.py PEER_PYTHON [NAME…]

PEER_PYTHON has benchmarks/requirements.txt installed. Each script states its method at its top.
The measurements that need a real model take hours, and docs/speed.md gives their commands.
"""

import subprocess
import sys
from pathlib import Path

WITH_PEER = ("engine", "interfaces", "batch", "canvas", "editor")
ALONE = ("serve", "gallery")

if __name__ == "__main__":
    peer_python, *wanted = sys.argv[1:] or sys.exit(__doc__)
    for name in wanted or (*WITH_PEER, *ALONE):
        print(f"\n## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *[peer_python] * (name in WITH_PEER)], check=True)
