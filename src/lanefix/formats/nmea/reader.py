"""Turns an NMEA log into one row an epoch."""

import re

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.series import first_known
from lanefix.formats.device_fixes import fixes_table, no_fix
from lanefix.formats.device_text import HEAD_BYTES, head
from lanefix.formats.nmea.dates import fix_times
from lanefix.formats.nmea.epochs import Attached, Epochs
from lanefix.formats.nmea.sentences import Log, Sentences
from lanefix.formats.reading import Reader, Source
from lanefix.formats.text import utf8_lines

_KNOT_MPS = 1852 / 3600
_KMH_MPS = 1 / 3.6
_SAME_SPEED_MPS = 0.03  # Half of a last digit of 0.1 knot.

_SENTENCE = re.compile(rb"\$[A-Z][A-Z0-9](?:GGA|RMC|GNS|GLL|GSA|GSV|VTG|ZDA|TXT),[\d.A-Z]*,[\d.A-Z]*,")
# An export may keep each raw sentence in a column beside its own reading of it.
_TABLE_HEADER = re.compile(rb"(?i)(?=[^$\n]*[,;\t]\W?(?:lon|lng))[^$#\n]*lat")

# Field numbers.
_GGA_HDOP, _GGA_ALTITUDE, _GGA_GEOID = 8, 9, 11
_GNS_HDOP, _GNS_ALTITUDE, _GNS_GEOID = 8, 9, 10
_RMC_KNOTS, _RMC_COURSE = 7, 8
_VTG_COURSE, _VTG_KNOTS, _VTG_KMH, _VTG_MODE = 1, 5, 7, 9
_GST_SIGMAS = {"sigma_north_m": 6, "sigma_east_m": 7, "sigma_up_m": 8}
_GSA_HDOP, _GSA_VDOP = 16, 17
_HEADING, _THS_MODE = 1, 2


def recognises(data: bytes) -> bool:
    start = head(data)
    return bool(_SENTENCE.search(start)) and not _TABLE_HEADER.match(start)


def read(source: Source) -> pl.DataFrame:
    # Binary may lie between the sentences, so the bytes are decoded only where they are in a wide encoding.
    log = Log(source, source.data if _SENTENCE.search(source.data, 0, HEAD_BYTES) else utf8_lines(source))
    epochs = Epochs(source, log)
    fixes = np.flatnonzero(np.isfinite(epochs.lat))
    if not len(fixes):
        raise no_fix(source)
    time = np.full(len(epochs), np.nan)
    time[fixes] = fix_times(source, log, epochs, fixes)
    gst = epochs.by_clock(log.of_type("GST"))
    columns = {
        "time": time,
        "lat": epochs.lat,
        "lon": epochs.lon,
        "height_m": _height(source, epochs),
        "hdop": _hdop(log, epochs),
        "heading_deg": _heading(log, epochs),
        **{name: gst.number(field) for name, field in _GST_SIGMAS.items() if len(gst.sentences)},
        **_motion(log, epochs),
    }
    return fixes_table(source, columns, epochs.solution)


def _height(source: Source, epochs: Epochs) -> Floats:
    gga, gns = epochs.with_fix["GGA"], epochs.with_fix["GNS"]
    altitude = first_known(gga.number(_GGA_ALTITUDE), gns.number(_GNS_ALTITUDE))
    geoid = first_known(gga.number(_GGA_GEOID), gns.number(_GNS_GEOID))
    if (np.isfinite(altitude) & np.isnan(geoid)).any():
        source.ledger.assumed(source.name, "altitudes given without a geoid separation are above the ellipsoid")
    return altitude + np.nan_to_num(geoid)


def _hdop(log: Log, epochs: Epochs) -> Floats:
    gsa = log.of_type("GSA")
    # Some receivers leave out unused satellite fields, which shifts the rest.
    gsa = gsa.where(gsa.width(_GSA_VDOP) > 0)
    return first_known(
        epochs.with_fix["GGA"].number(_GGA_HDOP),
        epochs.with_fix["GNS"].number(_GNS_HDOP),
        epochs.trailing(gsa).number(_GSA_HDOP),
    )


def _heading(log: Log, epochs: Epochs) -> Floats:
    ths = log.of_type("THS")
    measured = ths.where(ths.has(_THS_MODE, "AE"))
    return first_known(*(epochs.trailing(sentences).number(_HEADING) for sentences in (measured, log.of_type("HDT"))))


def _motion(log: Log, epochs: Epochs) -> dict[str, Floats]:
    rmc, vtg = epochs.with_fix["RMC"], log.of_type("VTG")
    speed, course = rmc.number(_RMC_KNOTS) * _KNOT_MPS, rmc.number(_RMC_COURSE)
    if len(vtg):
        attached = _attach_vtg(vtg, epochs, speed)
        valid = attached.per_epoch(np.where(attached.sentences.has(_VTG_MODE, "N"), np.nan, 1.0))
        course = np.where(np.isnan(speed), valid * attached.number(_VTG_COURSE), course)
        speed = first_known(speed, valid * _vtg_speed(attached))
    return {"speed_mps": speed, "course_deg": course}


def _attach_vtg(vtg: Sentences, epochs: Epochs, rmc_speed: Floats) -> Attached:
    """VTG has no time, and receivers send it before, among or after the rest of its epoch.

    The right reading serves more epochs and repeats RMC's speed. Positions are no guide, as speeds lag behind them.
    """

    def fit(attached: Attached) -> int:
        return len(attached.epoch) + int((abs(_vtg_speed(attached) - rmc_speed) < _SAME_SPEED_MPS).sum())

    return max(epochs.trailing(vtg), epochs.leading(vtg), key=fit)


def _vtg_speed(vtg: Attached) -> Floats:
    return first_known(vtg.number(_VTG_KNOTS) * _KNOT_MPS, vtg.number(_VTG_KMH) * _KMH_MPS)


READER = Reader("NMEA", recognises, read)
