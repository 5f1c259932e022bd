# From audio to every table and figure. Settings are in params.yaml, logic in the package.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/staleness.smk"
include: "workflow/rules/audio.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/labels.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/hits_common.smk"
include: "workflow/rules/hits.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/measurements.smk"


rule all:
    default_target: True
    input:
        rules.features.input,
        rules.labels.input,
        rules.models.input,
        rules.hits.input,
        rules.pages.input,
        rules.summaries.input,


onstart:
    begin(wanted=set(rules.all.input))
