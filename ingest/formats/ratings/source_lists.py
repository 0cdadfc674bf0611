"""Lists of rated outlets: MBFC, the Iffy index, OpenSources, and scores from 0 to 1."""

import pyarrow as pa

from graphdb.errors import InputError
from graphdb.schema import FACTUALITIES
from ingest.cells.column import Dialect, one_array, trimmed
from ingest.cells.numbers import floats
from ingest.files.rows import LINE, column_name
from ingest.files.tree import File
from ingest.labels.sections import rated_source
from ingest.reader import FileReader
from ingest.sink import Sink

_DOMAINS = ("domain", "site", "website", "source", "outlet")
_MBFC = "Media Bias/Fact Check"
# In order of preference, with the rater that each implies.
_FACTUALITY = {
    **dict.fromkeys(("factual_reporting", "mbfc_fact"), _MBFC),
    **dict.fromkeys(("factuality", "reliability", "reliability_label", "credibility", "rating", "category"), None),
    "type": None,
}
_BIAS = ("bias", "mbfc_bias")
_SCORES = ("pc1", "score", "credibility_score", "reliability_score")
_SIGNS = {"-1": "low", "0": "mixed", "1": "high"}


class SourceList(FileReader):
    name = "source-ratings"
    table = "ratings"
    columns = (*_DOMAINS, *_FACTUALITY, *_BIAS, *_SCORES)
    settings = {  # noqa: RUF012
        "rating_column": "The column that holds each outlet's rating",
        "scale": "The worst and the best score, such as 0:100 or 5:1",
        "rater": "Who made the list; otherwise the file's name",
        "rated_at": "When the list was made",
    }

    def recognises(self, file: File) -> bool:
        names = set(file.columns)
        # With these, `source` and `category` are what a table of articles or posts says of each row.
        if names & {"id", "title", "text", "value", "original", "target"} and self.options.format != self.name:
            return False
        return bool(names & set(_DOMAINS)) and bool(self._column(file) or names & set(_BIAS))

    def _column(self, file: File) -> str | None:
        chosen = self.options.settings.get("rating_column")
        # Lin et al.'s list has imputed columns under MBFC's names beside its own score.
        names = [column_name(str(chosen))] if chosen else ["pc1", *_FACTUALITY, *_SCORES]
        return next((name for name in names if name in file.columns), None)

    def read(self, file: File, out: Sink) -> None:
        settings, column = self.options.settings, self._column(file)
        if "rating_column" in settings and not column:
            raise InputError(f"{file.label} has no column '{settings['rating_column']}'. Name one of its own.")
        domain = next(name for name in _DOMAINS if name in file.columns)
        bias = None if column == "pc1" else next((name for name in _BIAS if name in file.columns), None)
        publisher = "OpenSources" if "2nd_type" in file.columns else _FACTUALITY.get(column or "")
        rater = settings.get("rater") or publisher or file.stem
        # Copies of a published list come in any order.
        out.corrects = rater != publisher
        dialect = Dialect(self.options, file.label)
        for rows in out.tables(file):
            scores = None
            if column and (column in _SCORES or "scale" in settings):
                scores = floats(trimmed(one_array(rows[column]).cast(pa.string())), dialect).to_pylist()
            for place, row in enumerate(rows.to_pylist()):
                out.at(file, row[LINE])
                if not (subject := str(row[domain] or "").strip()):
                    out.skip("rows that name no outlet")
                    continue
                cells = {
                    "subject": subject,
                    "source": rated_source(subject),
                    "rater": row.get("rater") or rater,
                    "rated_at": row.get("rated_at") or settings.get("rated_at"),
                }
                rating, leaning = row.get(column), row.get(bias)
                if rating is None and leaning is None:
                    out.skip("rows without a rating")
                if rating is not None and scores:
                    self._give_score(cells, scores[place], out)
                elif rating is not None:
                    value = _SIGNS.get(str(rating)) if column == "reliability_label" else None
                    out.row("ratings", **cells, aspect="factuality", original=str(rating), value=value)
                if leaning is not None:
                    out.row("ratings", **cells, aspect="bias", original=str(leaning))

    def _give_score(self, cells: dict, score: float | None, out: Sink) -> None:
        """The thirds of the scale are low, mixed and high."""
        scale = str(self.options.settings.get("scale", "0:1"))
        try:
            worst, best = map(float, scale.split(":"))
            share = None if score is None else (score - worst) / (best - worst)
        except (ValueError, ZeroDivisionError):
            raise InputError(f"--set scale takes the worst and the best score, such as 0:100, not '{scale}'.") from None
        if share is None or not 0 <= share <= 1:
            out.reject(f"has no score on the scale {scale}; name its own with --set scale=WORST:BEST")
        else:
            value = FACTUALITIES[min(int(3 * share), 2)]
            out.row("ratings", **cells, aspect="factuality", original=f"{score:g} on {scale}", value=value)
