from newsgraph.cli.main import main
from newsgraph.cli.ranks import run_once

run_once(main)
