"""Starting a local run's jobs from one process that has loaded the libraries already.

Loading NumPy, Numba, Arrow and pandas takes a second, which is more than a small job needs. So
`launch` starts `server` beside Snakemake, and each job's command is a `client` that has the server
fork. A job is still a process of its own, with its rule's log, environment and threads. Where there
is no server, as on a cluster, the command does the work itself.
"""
