"""Which plain table a file holds, by its name and its headings, and which column gives each field."""

import re

from graphdb.errors import InputError
from ingest.files.rows import bare, column_name
from ingest.files.tree import File
from ingest.options import Options
from ingest.plain import PLAIN, Plain

_ALIASES = {
    "user": ("user_id",),
    "article": ("article_id",),
    "source": ("source_id",),
    "target": ("target_id",),
    "created_at": ("timestamp",),
    "urls": ("url",),
}
# Too common to tell one table from another, and plain enough once the table is known.
_EVERYDAY = {
    "posts": {
        "id": ("tweet_id", "message_id", "status_id"),
        "user": ("author_id", "author", "username", "screen_name", "account", "handle"),
        "created_at": ("datetime", "date", "time"),
        "text": ("full_text", "tweet_text", "tweet", "content", "message", "body"),
        "urls": ("links", "link"),
    },
    "articles": {
        "url": ("link",),
        "title": ("headline",),
        "text": ("content", "body"),
        "published_at": ("published", "date"),
    },
    "ratings": {"original": ("verdict", "rating"), "rated_at": ("date",)},
}
_SHOWN_COLUMNS = 12
_SHOWN_CHARACTERS = 40


def candidates(file: File, options: Options) -> list[Plain]:
    """The table that the options or the name call for, if its columns are there; else those that fit best."""
    named = _named_table(file, options)
    mapped = set(filter(None, options.map.values()))
    allowed = [named] if named and options.format in PLAIN else list(PLAIN.values())
    if stray := mapped - {name for plain in allowed for name in plain.columns}:
        known = ", ".join(dict.fromkeys(name for plain in ([named] if named else allowed) for name in plain.columns))
        raise InputError(f"--map takes column=field, and there is no field '{min(stray)}'. The fields are {known}.")
    fields = {plain.name: fields_of(plain, file.columns, options, known=plain is named) for plain in allowed}
    possible = [plain for plain in allowed if not _missing(plain, fields[plain.name]) and mapped <= set(plain.columns)]
    if named in possible:
        return [named]
    if named and _name_words(file) == [named.name]:
        return []
    most_fields = max((len(fields[plain.name]) for plain in possible), default=0)
    if most_fields < _fields_needed(file, named, options):
        return []
    best = [plain for plain in possible if len(fields[plain.name]) == most_fields]
    most_required = max(len(plain.required) for plain in best)
    return [plain for plain in best if len(plain.required) == most_required]


def fields_of(plain: Plain, columns: list[str], options: Options, *, known: bool) -> dict[str, str]:
    """`{field: column}` for the fields of this table that the columns give. Everyday names need a `known` table."""
    mapped = {bare(column_name(column)): field for column, field in options.map.items()}
    free = {bare(column): column for column in columns if bare(column) not in mapped}
    fields = {}
    for field in plain.columns:
        aliases: tuple[str, ...] = (f"{plain.name[:-1]}_id",) if field == "id" else _ALIASES.get(field, ())
        aliases += _EVERYDAY.get(plain.name, {}).get(field, ()) if known else ()
        if column := next((free[bare(name)] for name in (field, *aliases) if bare(name) in free), None):
            fields[field] = column
    return fields | {mapped[bare(column)]: column for column in columns if mapped.get(bare(column)) in plain.columns}


def why_not_plain(file: File, options: Options) -> str:
    """The rest of a sentence that starts with the file's name."""
    if len(found := candidates(file, options)) > 1:
        names = " or ".join(plain.name for plain in found)
        return f"could be {names}. Name the file after its table, or give --format {found[0].name}."
    has = f"Its columns are {listed(file.columns) or 'none'}."
    if plain := _named_table(file, options):
        missing = _missing(plain, fields_of(plain, file.columns, options, known=True))[0]
        return f"has no column '{missing}', which {plain.name} need. {has} Say which it is with --map COLUMN={missing}."
    if name := _resembled_table(file, options):
        remedy = f"If it holds {name}, give --format {name}, and --map column=field for any column that is ignored."
    else:
        remedy = "To load it as a plain table, give --format TABLE and --map column=field."
    return f"is in no known format. {has} {remedy}"


def listed(names: list[str]) -> str:
    shown = ", ".join(name[:_SHOWN_CHARACTERS] for name in names[:_SHOWN_COLUMNS])
    return f"{shown} and {len(names) - _SHOWN_COLUMNS} more" if len(names) > _SHOWN_COLUMNS else shown


def _fields_needed(file: File, named: Plain | None, options: Options) -> int:
    """How many columns must fit a table for it to be chosen by them alone."""
    if named:
        # A name that merely mentions a table, such as user_list.csv, gives way only to columns that all fit another.
        return max(2, len(file.columns))
    return 2 if options.map else max(2, (len(file.columns) + 1) // 2)


def _resembled_table(file: File, options: Options) -> str | None:
    """Posts or articles, if everyday headings give what that table needs and three fields in all."""
    sizes = {}
    for plain in (PLAIN["posts"], PLAIN["articles"]):
        fields = fields_of(plain, file.columns, options, known=True)
        if len(fields) > 2 and not _missing(plain, fields):
            sizes[plain.name] = len(fields)
    return max(sizes, key=sizes.__getitem__, default=None)


def _named_table(file: File, options: Options) -> Plain | None:
    if options.format in PLAIN:
        return PLAIN[options.format]
    words = "_".join(_name_words(file))
    # The last such word says what the rows are: user_posts.csv holds posts.
    ends = {
        found.end(): plain
        for plain in PLAIN.values()
        for found in re.finditer(rf"(?<![a-z]){plain.name}?(?![a-z])", words)
    }
    return ends[max(ends)] if ends else None


def _name_words(file: File) -> list[str]:
    """Of its name; for a sheet that is not named after a table, of its workbook's."""
    name = file.name
    if file.workbook and not any(table[:-1] in name.lower() for table in PLAIN):
        name = file.workbook
    return re.findall(r"[a-z]+", name.lower().partition(".")[0])


def _missing(plain: Plain, fields: dict[str, str]) -> list[str]:
    if plain.name == "articles" and "url" in fields:
        return []
    if plain.name == "ratings":
        subject = [] if {"article", "source", "user"} & set(fields) else ["source"]
        return subject + ([] if {"value", "original"} & set(fields) else ["value"])
    return [name for name in plain.required if name not in fields]
