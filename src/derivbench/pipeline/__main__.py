"""Run one stage, as a rule does: python -m derivbench.pipeline STAGE --ARGUMENT VALUE ..."""

import os
import sys

from derivbench.pipeline.warm import client

status = client.run(sys.argv[1:])
if status is None:
    from derivbench.pipeline import job

    status = job.main(*sys.argv[1:])
sys.stdout.flush()
os._exit(status)  # all files are closed, and unloading the libraries takes a while
