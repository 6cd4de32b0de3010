import sys

from hrbench.cli.main import main

sys.exit(main())
