import numpy as np
import pytest

from zcast.core.provenance import Provenance
from zcast.surveys.csst.observing import ObservedStamp
from zcast.surveys.csst.stamp_files import read_stamps, write_stamps

PROVENANCE = Provenance(step="test")


@pytest.mark.parametrize("sizes", [[], [4], [16, 300, 2]])
def test_any_number_of_stamps_round_trips(tmp_path, rng, sizes):
    stamps = [ObservedStamp(rng.random((2, size, size), np.float32), size, -1, 0) for size in sizes]
    assert write_stamps(tmp_path / "a.h5", "stamps", stamps, PROVENANCE) == len(sizes)
    actual = read_stamps(tmp_path / "a.h5", "stamps", ObservedStamp)
    np.testing.assert_equal(list(map(vars, actual)), list(map(vars, stamps)))


def test_interrupted_write_keeps_the_old_file(tmp_path):
    def iter_failing_stamps():
        yield ObservedStamp(np.zeros((2, 2)), 0, -1, 0)
        raise RuntimeError

    (tmp_path / "a.h5").write_text("old")
    with pytest.raises(RuntimeError):
        write_stamps(tmp_path / "a.h5", "stamps", iter_failing_stamps(), PROVENANCE)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
