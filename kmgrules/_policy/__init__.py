"""Policy files to a validated, compiled `Policy`."""
