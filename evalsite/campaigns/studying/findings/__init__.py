"""What a study found, and how it was run.

`figures.figures_from` and all that it imports need no database: `loading` gets its evidence from one, and
`evalsite.audit.bundles.study_evidence` from a bundle.
"""
