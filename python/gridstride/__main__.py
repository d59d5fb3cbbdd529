"""python -m gridstride [run SCRIPT | demo [FILE.npy] | sweep [--plot FILE]]"""

import sys

if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        from ._run.command import run

        run(sys.argv[2:])
    else:
        from ._cli.commands import main

        main()
