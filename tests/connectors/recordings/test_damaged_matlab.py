"""A damaged MATLAB file is refused, where SciPy alone would end the process."""

import numpy as np
import pytest
from scipy.io import savemat

from streamsnip import InputError
from streamsnip_connectors.recordings import read_signal

TYPE_OF_THE_VALUES = 176  # after the header, the matrix's tag, its flags, its shape and its one-letter name


@pytest.mark.parametrize("code", [0, 8, 14])
def test_a_wrong_type_code_is_refused(tmp_path, code):
    path = tmp_path / "pressure.mat"
    savemat(path, {"p": np.arange(100.0)})
    assert read_signal(path).values.tolist() == list(range(100))
    content = bytearray(path.read_bytes())
    content[TYPE_OF_THE_VALUES] = code
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"pressure\.mat is not a readable MATLAB file"):
        read_signal(path)
