"""The figures of the results page. `memorability.report.contents` says how to add one."""
