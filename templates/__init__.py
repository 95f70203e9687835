"""The jinja2 templates: one per export target, and the report."""
