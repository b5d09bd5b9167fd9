import sys

from biorelay_cli.process import run

sys.exit(run())
