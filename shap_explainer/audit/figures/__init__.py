"""The last step: what the checked records show, for the findings, the report and the export."""
