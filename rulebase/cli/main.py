"""The `rulebase` command."""

import gc
import io
import os
import sys


def main() -> None:
    # A short command would spend much of its time collecting garbage among imports, and starting idle BLAS threads.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name) or io.TextIOWrapper(io.BytesIO())  # a closed one is None
        stream.reconfigure(encoding="utf-8", errors="surrogateescape" if name == "stdin" else "backslashreplace")
        setattr(sys, name, stream)
    try:
        from rulebase.cli.verbs import run

        code = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:  # during the imports
        code = 130
    except OSError as error:
        # Python flushes once more as it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0 if isinstance(error, BrokenPipeError) else 1
        if code:
            print(f"Error: {error.strerror}{f': {error.filename}' if error.filename else ''}.", file=sys.stderr)
    gc.freeze()  # or Python would walk the whole heap on its way out
    sys.exit(code)
