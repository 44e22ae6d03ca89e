import numpy as np
import pytest

from support import write_eazy_run
from zcast.core.errors import InputError
from zcast.sed.eazy import read_eazy_run


@pytest.fixture
def paths(tmp_path):
    return write_eazy_run(tmp_path / "a", [5500, 11000], [[1, 1]], [[3], [4]], [0.7, -1])


def test_templates_are_f_nu_in_microjansky(paths):
    run = read_eazy_run(*paths)
    np.testing.assert_allclose(run.templates[0].values, np.array([1, 4]) * 10 ** (-0.4 * 1.1))
    assert run.coefficients.tolist() == [[3], [4]]
    assert run.redshift.tolist() == [0.7, -1]


@pytest.mark.parametrize("file_index", range(3))
@pytest.mark.parametrize("byte_count", [2, -16])
def test_truncated_file_is_named(paths, file_index, byte_count):
    path = paths[file_index]
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(InputError, match=path.name):
        read_eazy_run(*paths)
