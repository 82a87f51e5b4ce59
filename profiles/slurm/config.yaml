# snakemake --profile profiles/slurm --default-resources slurm_account=… slurm_partition=…
executor: slurm
jobs: 100
local-cores: 2
retries: 2 # memory and run time double with each
latency-wait: 60
keep-going: true
