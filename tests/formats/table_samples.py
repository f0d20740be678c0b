"""A known drive, and a short way to read it back after spelling it some other way."""

import io
import zipfile

import numpy as np
import polars as pl

from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import read_inputs
from lanefix.formats.reading import ReadOptions

START = 1747815245.0  # 2025-05-21T08:14:05Z
SPEED_MPS = 11.12


def drive(rows=60, start=START, lat=50.31, lon=9.42):
    """Due north at a steady speed, one fix a second."""
    step = np.arange(rows)
    return pl.DataFrame({"time": float(start) + step, "lat": np.round(lat + step * 1e-4, 6), "lon": np.full(rows, lon)})


def workbook(sheets):
    """A minimal xlsx file. A tuple of one number is a cell formatted as a date and time."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c s="1"><v>{value[0]}</v></c>' if isinstance(value, tuple) else f"<c><v>{value}</v></c>"

    def related(links):
        items = "".join(
            f'<Relationship Id="{key}" Type="{relations}/{kind}" Target="{to}"/>' for key, kind, to in links
        )
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{items}</Relationships>'

    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="{name}"/>' for n, name in enumerate(sheets, 1))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("_rels/.rels", related([("book", "officeDocument", "xl/workbook.xml")]))
        archive.writestr(
            "xl/workbook.xml", f'<workbook {main} xmlns:r="{relations}"><sheets>{listed}</sheets></workbook>'
        )
        archive.writestr("xl/_rels/workbook.xml.rels", related((n, "worksheet", f"worksheets/{n}.xml") for n in sheets))
        formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
        archive.writestr("xl/styles.xml", f"<styleSheet {main}>{formats}</styleSheet>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            archive.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
            )
    return packed.getvalue()


class Reading:
    """The tables read from `inputs`, and the ledger as text."""

    def __init__(self, inputs, **options):
        ledger = Ledger()
        self.tables = read_inputs(inputs, ReadOptions(**options), ledger)
        self.fixes, self.odometry = self.tables.get("fixes"), self.tables.get("odometry")
        self.said = "\n".join(map(str, ledger))


def read_text(folder, content, **options):
    path = folder / "log.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Reading(path, **options)
