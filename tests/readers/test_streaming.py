"""Light curves and compressed stamps that are read through temporary files."""

from contextlib import ExitStack

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from zcast.config.column_map import load_column_map
from zcast.readers import point_spool, tables
from zcast.readers.light_curve_reader import LightCurveReader
from zcast.readers.stamps import StampReader


@pytest.mark.parametrize("time_offset", [58_000, 0])
def test_light_curves_do_not_depend_on_chunks_or_buckets(time_offset, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    ids = rng.choice(["1", "2", "3", "4", "5", "6", "7", "x"], 400, p=[0.14] * 7 + [0.02])
    # On its own, object 1's range of relative times would be refused as phases.
    times = time_offset + rng.random(400) * np.where(ids == "1", 1, 300)
    points = {"id": ids, "time": times, "band": rng.choice(list("rgi"), 400)}
    points |= {"mag": rng.normal(20, 0.1, 400), "mag_err": 0.1}
    pd.DataFrame(points).to_csv(tmp_path / "points.csv", index=False)
    expected = LightCurveReader(tmp_path / "points.csv", load_column_map(None), None, None)
    monkeypatch.setattr(tables, "CHUNK_SIZE", 9)
    monkeypatch.setattr(point_spool, "BUCKET_SIZE", 20)
    reader = LightCurveReader(tmp_path / "points.csv", load_column_map(None), None, None)
    assert reader.ids.tolist() == expected.ids.tolist() == pd.unique(ids).tolist()
    curves = reader.get_curves(reader.ids)
    assert curves.point_counts.tolist() == [np.sum(ids == name) for name in reader.ids]
    for name, rows in expected.get_curves(reader.ids).to_columns().items():
        np.testing.assert_array_equal(np.hstack(getattr(curves, name)), np.hstack(rows))


@pytest.mark.parametrize("name", ["stamps.h5", "stamps.fits.gz"])
def test_shuffled_compressed_stamps_are_decompressed_once(name, tmp_path):
    rng = np.random.default_rng(0)
    pixels = rng.random((200, 3, 8, 8), np.float32)
    if name == "stamps.h5":
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("stamps", data=pixels, chunks=(50, 1, 4, 4), compression="gzip")
    else:
        fits.writeto(tmp_path / name, pixels)
    with ExitStack() as stack:
        reader = StampReader(tmp_path / name, load_column_map(None), stack)
        reads = []

        class CountedPixels:
            shape = pixels.shape
            source = reader._pixels

            def __getitem__(self, rows):
                reads.append(rows)
                return self.source[rows]

        reader._pixels = CountedPixels()
        for rows in np.split(rng.permutation(200), 4):
            stamps = reader.read_stamps(np.append(rows, -1)).pixels
            np.testing.assert_array_equal(stamps[:-1], np.moveaxis(pixels[rows], 1, 3))
            assert np.isnan(stamps[-1]).all()
    assert len(reads) == 1
