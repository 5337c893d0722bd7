"""Ways to make the files that the readers are tried on."""

import io
import zipfile

from xlwt.CompoundDoc import XlsDoc


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def compound(stream):
    """An Office 97 container with one stream of zeros under that name."""
    XlsDoc().save(file := io.BytesIO(), bytes(4096))

    def entry(name):
        return name.encode("utf-16-le").ljust(64, b"\0") + (2 * len(name) + 2).to_bytes(2, "little")

    return file.getvalue().replace(entry("Workbook"), entry(stream))
