import sys

from dialact.cli import main

sys.exit(main())
