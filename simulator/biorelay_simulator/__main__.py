import argparse

from biorelay_simulator import command

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m biorelay_simulator", description=command.__doc__)
    command.add_arguments(parser)
    raise SystemExit(command.run(parser.parse_args()))
