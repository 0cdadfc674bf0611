"""Stance as a task, and the pipeline that writes it on posts and their edges."""
