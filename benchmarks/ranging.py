"""The method learner on real UWB and 5G recordings, always scored at places that it was not trained at."""

from collections import defaultdict

import numpy as np
import polars as pl
from _timing import RECORDINGS, need_recordings

from lanefix.core.constellations import SPEED_OF_LIGHT_MPS
from lanefix.core.ledger import Ledger
from lanefix.core.series import column_of
from lanefix.ranging.descent import Links
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import RSS, Offers
from lanefix.ranging.learning.scenes import practice_episodes
from lanefix.ranging.learning.training import train_policy
from lanefix.ranging.path_loss import PathLoss
from lanefix.ranging.readings import link_readings

DATA = RECORDINGS.parent / "v2x"
UWB_SIGMA_M, PRS_SIGMA_M = 0.15, 2.5
ANCHOR = {"x": "anchor_x_m", "y": "anchor_y_m", "other": pl.col("anchor").cast(pl.String)}
EPOCH = ["vehicle", "time"]

# Each recording becomes a ranges table in which `vehicle` is the place, with the far end (x, y, rise) and the truth.


def indoor(anchors):
    """The file has no times, so 200 epochs at each place draw a row for each of some anchors."""
    rows = pl.read_csv(DATA / "uwb_indoor/industrial.csv.gz").join(
        pl.DataFrame({"time": np.arange(200.0)}), how="cross"
    )
    rows = rows.with_columns(
        **ANCHOR,
        vehicle=pl.col("location").cast(pl.String),
        rise=pl.col("anchor_z_m") - pl.col("tag_z_m"),
        true_x="tag_x_m",
        true_y="tag_y_m",
        sigma_range_m=UWB_SIGMA_M,
    )
    rows = rows.sample(fraction=1, shuffle=True, seed=1).unique([*EPOCH, "other"], keep="first", maintain_order=True)
    return rows.filter(pl.int_range(pl.len()).shuffle(1).over(EPOCH) < anchors)


def outdoor():
    runs = []
    for run in "los_a1", "los_a2", "los_b3", "nlos_a1", "nlos_b3":
        rows, truth = (pl.read_csv(DATA / "uwb_outdoor" / run / f"{name}.csv.gz") for name in ("ranges", "truth"))
        rows = rows.with_columns(time=pl.col("t_s").max().over((pl.col("t_s").diff() > 0.02).fill_null(True).cum_sum()))
        x, y, z = (np.interp(rows["time"], truth["t_s"], truth[f"{axis}_m"]) for axis in "xyz")
        rows = rows.with_columns(**ANCHOR, vehicle=pl.lit(run), rise=pl.col("anchor_z_m") - 1 - z, true_x=x, true_y=y)
        runs.append(rows.filter(pl.len().over("time") == 4).with_columns(sigma_range_m=UWB_SIGMA_M))
    return pl.concat(runs)


def new_radio():
    """Frames at 100 MHz that hear all four gNBs, as differences against the first."""
    toa, gnbs, places = (pl.read_csv(DATA / "nr_prs" / name) for name in ("toa.csv.gz", "gnbs.csv", "positions.csv"))
    rows = toa.with_columns(time=pl.struct("position", "run", "sfn").rle_id().cast(pl.Float64))
    rows = rows.filter(pl.col("bandwidth_hz") == 100e6, pl.col("peak_dbm").is_finite())
    rows = rows.filter(pl.len().over("time") == 4, pl.col("gnb").n_unique().over("time") == 4)
    late = pl.col("toa_samples") - pl.col("toa_samples").sort_by("gnb").first().over("time")
    rows = rows.join(gnbs.select("gnb", x="x_m", y="y_m"), on="gnb")
    return rows.join(places.select("position", true_x="x_m", true_y="y_m"), on="position").with_columns(
        vehicle=pl.col("position").cast(pl.String),
        other=pl.col("gnb").cast(pl.String),
        reference=pl.lit("0"),
        tdoa_s=pl.when(pl.col("gnb") > 0).then(late / pl.col("sample_rate_hz")),
        sigma_tdoa_s=PRS_SIGMA_M / SPEED_OF_LIGHT_MPS,
        rss_dbm="rsrp_dbm",
        rise=0.0,
        reference_x=gnbs["x_m"][0],
        reference_y=gnbs["y_m"][0],
    )


def calibrated(rows):
    """Against surveyed distances. Where power says too little of distance, free space with its scatter."""
    metres = np.hypot(np.hypot(rows["x"] - rows["true_x"], rows["y"] - rows["true_y"]), rows["rise"]).to_numpy()
    at_1m = rows["rss_dbm"].to_numpy() + 20 * np.log10(metres)
    return PathLoss.fit(metres, rows["rss_dbm"].to_numpy()) or PathLoss(np.median(at_1m), 2.0, np.std(at_1m))


def episodes_in(rows, path_loss):
    """And the table's row behind each link."""
    readings = link_readings(rows, Ledger(), causal=False, path_loss=path_loss)
    source, offers = rows[readings["row"]], Offers.of(readings)
    others = source.select("x", "y", "rise").to_numpy()
    references = np.column_stack([column_of(source, name) for name in ("reference_x", "reference_y", "rise")])
    kind, value, sigma, scattered = (readings[name].to_numpy() for name in ("kind", "value", "sigma", "scattered_db"))
    starts = np.full((len(offers.edges) - 1, 2), np.nan)
    episodes = Episodes(Links(kind.astype(np.int64), value, sigma, others, references), scattered, offers, starts)
    return episodes, source[offers.taken(offers.usual)]


def compare(title, rows, simulated, random):
    rows = rows.filter(pl.col("rss_dbm").is_finite()).sort(*EPOCH, "other")
    places, outcomes = rows["vehicle"].unique().sort().to_list(), defaultdict(list)
    folds = min(len(places), 5)
    for fold in range(folds):
        held_out = pl.col("vehicle").is_in(places[fold::folds])
        path_loss = calibrated(rows.filter(~held_out))
        policy = train_policy(episodes_in(rows.filter(~held_out), path_loss)[0], random)
        episodes, links = episodes_in(rows.filter(held_out), path_loss)
        usual, truth = episodes.offers.usual, links[episodes.offers.edges[:-1]].select("true_x", "true_y").to_numpy()
        choices = {
            "timing, least squares": (usual, False),
            "timing, robust": (usual, True),
            "RSS, robust": (np.full(len(usual), RSS), True),
            "learnt in simulation": (episodes.actions_of(simulated), True),
            "learnt at the other places": (episodes.actions_of(policy), True),
        }
        if "nlos" in links.columns:
            choices["RSS where labelled blocked"] = np.where(links["nlos"].to_numpy(), RSS, usual), True
        for name, (actions, robust) in choices.items():
            fixes = episodes.solve(actions, robust)
            outcomes[name].append((np.linalg.norm(fixes.position - truth, axis=1), fixes.ambiguous, actions == RSS))
    print(f"\n{title}: {len(places)} places in {folds} folds, {rows.n_unique(EPOCH):,} epochs")
    print("| Choice | RMSE | Median | 95% | Unsolved | Ambiguous | RSS taken |")
    for name, parts in outcomes.items():
        error, ambiguous, rss = map(np.concatenate, zip(*parts, strict=True))
        metres = np.sqrt(np.nanmean(error**2)), *np.nanquantile(error, [0.5, 0.95])
        shares = np.isnan(error).mean(), ambiguous.mean(), rss.mean()
        print("|", " | ".join([name, *(f"{m:.2f} m" for m in metres), *(f"{share:.1%}" for share in shares)]), "|")


if __name__ == "__main__":
    need_recordings()
    generator = np.random.default_rng(1)
    from_simulation = train_policy(practice_episodes(generator), generator)
    compare("UWB in a factory, every anchor", indoor(99), from_simulation, generator)
    compare("UWB in a factory, six anchors", indoor(6), from_simulation, generator)
    compare("UWB outdoors", outdoor(), from_simulation, generator)
    compare("5G in a room", new_radio(), from_simulation, generator)
