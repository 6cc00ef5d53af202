import sys

from hwres.cli import main

sys.exit(main())
