import sys

from yolocam.cli import main

sys.exit(main())
