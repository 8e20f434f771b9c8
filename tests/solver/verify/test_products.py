import numpy as np
import pytest
from scipy import sparse

from solver.verify.products import Product


@pytest.mark.parametrize("count", [1, 40])
def test_overlapping_tiles_multiply_like_the_dense_matrix(count):
    rng = np.random.default_rng(0)
    dense = np.zeros((605, 700))
    for position, rows in enumerate(rng.permutation(605)[:600].reshape(30, 20)):
        dense[rows, 20 * position : 20 * position + 60] = rng.standard_normal((20, 60))
    product = Product(sparse.csr_array(dense))
    values, coefficients = rng.standard_normal((count, 700)), rng.standard_normal((count, 605))
    assert len(product.tiles) == 30
    np.testing.assert_allclose(product.forward(values), values @ dense.T, atol=1e-12)
    np.testing.assert_allclose(product.backward(coefficients), coefficients @ dense, atol=1e-12)
