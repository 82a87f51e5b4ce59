import sys

# The checkout's own code runs, whatever else is installed.
sys.path.insert(0, str(workflow.current_basedir.join("src").get_path_or_uri(secret_free=True)))


include: "workflow/Snakefile"


# Snakemake takes its default target from this file alone.
rule default:
    default_target: True
    input:
        rules.all.input,
