"""Mends the charts of a document or a slide, whose values anydoc reads without their format."""

import re
from decimal import Decimal, InvalidOperation

from exf_weixin.documents.package import Package


def mend(package: Package, owner: str) -> None:
    for part in package.linked(owner, "chart"):
        chart = package.xml(part)
        for values in chart.iter("{*}numCache", "{*}numLit"):
            for point in values.iterfind("{*}pt"):
                code = point.get("formatCode") or values.findtext("{*}formatCode", "")
                if "%" in re.sub(r'"[^"]*"|\\.', "", code) and (value := point.find("{*}v")) is not None:
                    value.text = _as_percentage(value.text or "")
        package.replace(part, chart)


def _as_percentage(number: str) -> str:
    try:
        return f"{float(Decimal(number) * 100):.12g}%"
    except InvalidOperation:  # #N/A
        return number
