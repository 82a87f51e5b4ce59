"""The configuration, and what connects Snakemake's rules to the library."""
