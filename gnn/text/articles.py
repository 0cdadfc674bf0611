"""What is read of an article."""

TITLE_AND_TEXT = "(CASE WHEN starts_with(text, title) THEN text ELSE concat_ws(' ', title, text) END)"
"""SQL for an article's title and then its text, which may begin with the title already."""
