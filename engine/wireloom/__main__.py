import sys

from wireloom.cli import main

sys.exit(main())
