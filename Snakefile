include: "workflow/Snakefile"


rule all:
    """Make Tables 1-4, Figure 1, the comparison, the claims, the theory and the report."""
    default_target: True
    input:
        rules.report.input,
