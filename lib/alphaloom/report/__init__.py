"""The report: its tables, and the sections of the page that the pipeline and a study share."""
