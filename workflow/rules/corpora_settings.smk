# What the rules of corpora.smk compute from a job's settings.

import json


def named_formats(wildcards):
    """The flag for the formats that the files' names tell, if they tell any."""
    told = jobs.step(wildcards).settings.get("keyed_on")
    return ["--keyed-on", json.dumps(told)] if told else []


def lemmatizer_minutes(wildcards, input):
    settings = jobs.step(wildcards).settings
    per_megabyte = 0.5 if settings["lemmatizing"]["lemmatizer"] == "spacy" else 0.02
    return per_megabyte * megabytes(input.text) / settings["total"]
