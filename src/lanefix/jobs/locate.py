"""The main job: from logs to trajectories."""

from collections.abc import Callable, Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import Input, input_files, read_inputs, read_positions
from lanefix.formats.output import check_destination, whole_file, write_trajectory
from lanefix.formats.reading import ReadOptions
from lanefix.positioning.fleet import LOCATING_KINDS, locate_fleet
from lanefix.positioning.profiles import PROFILES, ProfileName
from lanefix.positioning.raw import RAW_KINDS
from lanefix.positioning.settings import Mode, Settings
from lanefix.positioning.solution import Solution
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.path_loss import PathLoss
from lanefix.roads.roadmap import RoadMap
from lanefix.satellites.systems import chosen_systems

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 1e-5, 1000.0
REPORT_SUFFIXES = (".html", ".htm")


def locate(
    inputs: Input | Sequence[Input],
    mode: Mode = "smooth",
    systems: str | None = None,
    map: str | PathLike[str] | RoadMap | None = None,
    *,
    output: str | PathLike[str] | None = None,
    report: str | PathLike[str] | None = None,
    truth: Input | None = None,
    simulated: bool = False,
    rate: float | None = None,
    height: float | None = None,
    driving_side: Literal["left", "right"] | None = None,
    profile: ProfileName = "car",
    path_loss: str | PathLoss | None = None,
    policy: str | PathLike[str] | Policy | None = None,
    progress: Callable[[float], None] = lambda share: None,
    **reading: Any,
) -> Solution:
    """Locate the vehicles in `inputs`: files, folders, Polars or pandas DataFrames, or dicts of arrays.

    mode: "smooth" uses the whole drive for every row; a "causal" row uses nothing later than its time;
        "snapshot" solves each epoch of raw measurements alone.
    systems: the satellite systems to take raw measurements from, as letters such as "GC". All by default.
    map: roads that correct the position, and add the route and the lane.
    output: where to write the trajectory too, in the format that the extension names.
    report: where to write an HTML page that explains the result, and works with no network.
    truth: reference positions for the report to score against. They play no part in the estimate.
    simulated: have the report say that the inputs are simulated.
    rate: rows a second on a regular grid, in place of one at every epoch.
    height: metres above the ellipsoid, where that is known. A snapshot then needs only three satellites.
    driving_side: the side that traffic keeps to, where a map that is given by its path does not say.
    profile: "robot" suits slow, small platforms that may turn on the spot.
    path_loss: "DBM_AT_1M,EXPONENT", for signal strengths whose rows have no ranges to fit that to.
    policy: from `train_ranging`, to choose among each link's methods.
    progress: told the share of the estimation that is done.
    reading: `date`, `day_order`, `time_zone`, `crs`, `encoding`, `columns` and `vehicle_from` settle ambiguous files.
    """
    path_loss = PathLoss.parse(path_loss) if isinstance(path_loss, str) else path_loss
    chooser = policy if policy is None or isinstance(policy, Policy) else Policy.load(policy)
    settings = _checked(Settings(mode, rate, systems, height, profile, path_loss, chooser))
    if truth is not None and report is None:
        raise InputError("--truth is only for the report. Add --report PAGE.html, or score with lanefix evaluate.")
    if map is not None and mode == "snapshot":
        raise InputError("Snapshot mode solves each epoch alone. Leave out --map, or use another mode.")
    if map is None and driving_side is not None:
        raise InputError("--driving-side is about a map. Add --map ROADS, or leave it out.")
    files, map_file = input_files(inputs), map.path if isinstance(map, RoadMap) else map
    protected = files + input_files([other for other in (truth, map_file) if other is not None])
    if output is not None:
        check_destination(Path(output), protected)
    if report is not None:
        check_destination(Path(report), protected, REPORT_SUFFIXES)
    options, ledger = ReadOptions(**reading), Ledger()
    reference = None if truth is None else read_positions(truth, options, ledger)
    tables = read_inputs(inputs, options, ledger)
    _check_kinds(tables.keys(), files, settings, ledger)
    roads = map if map is None or isinstance(map, RoadMap) else RoadMap.open(map, driving_side=driving_side)
    solution = locate_fleet(tables, replace(settings, roads=roads), ledger, progress)
    with ExitStack() as pending:
        if report is not None:
            from lanefix.report import Findings, render_page  # Bokeh is slow to import.

            findings = Findings.of(solution, reference, mode=mode, files=protected, simulated=simulated, roads=roads)
            page = render_page(findings)
            # The page takes its name last, so that a failure of either file leaves neither.
            pending.enter_context(whole_file(Path(report))).write_bytes(page)
        if output is not None:
            write_trajectory(solution.table, Path(output))
    return solution


def _checked(settings: Settings) -> Settings:
    mode, rate, height = settings.mode, settings.rate_hz, settings.height_m
    if mode not in get_args(Mode):
        raise InputError(f"There is no mode {mode!r}. Use {', '.join(get_args(Mode))}.")
    if rate is not None and not LOWEST_RATE_HZ <= rate <= HIGHEST_RATE_HZ:
        raise InputError(f"--rate is {rate:g}. Give rows a second, from {LOWEST_RATE_HZ:g} to {HIGHEST_RATE_HZ:g}.")
    if rate is not None and mode == "snapshot":
        raise InputError("Snapshot mode gives a row at each epoch. Leave out --rate, or use another mode.")
    if height is not None and mode != "snapshot":
        raise InputError("--height is for --mode snapshot. The other modes follow the height themselves.")
    if height is not None and not -1000 <= height <= 10_000:
        raise InputError(f"--height is {height:g}. Give the road's height above the ellipsoid, in metres.")
    if settings.profile not in PROFILES:
        raise InputError(f"There is no profile {settings.profile!r}. Use {', '.join(PROFILES)}.")
    chosen_systems(settings.systems)
    return settings


def _check_kinds(kinds: Set[str], files: Sequence[Path], settings: Settings, ledger: Ledger) -> None:
    where = f"{files[0]}: no" if len(files) == 1 else "The inputs hold no"
    if kinds.isdisjoint(LOCATING_KINDS):
        remedy = "give --column lat=HEADER --column lon=HEADER" if "odometry" in kinds else "an observation file"
        raise InputError(f"{where} position fixes or raw measurements. Add a GNSS log, or {remedy}.")
    if kinds.isdisjoint(RAW_KINDS):
        if settings.mode == "snapshot" and "ranges" not in kinds:
            raise InputError(f"{where} raw measurements for snapshot mode to solve. Use smooth or causal for fixes.")
        if settings.systems is not None:
            ledger.assumed("--systems", "not to apply, since the inputs hold fixes and no raw measurements")
    for option, given in ("--path-loss", settings.path_loss), ("--policy", settings.policy):
        if given is not None and "ranges" not in kinds:
            ledger.assumed(option, "not to apply, since the inputs hold no ranges")
