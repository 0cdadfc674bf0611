"""The exports of social platforms. Ids are prefixed by platform."""
