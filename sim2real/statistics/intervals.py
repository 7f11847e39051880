"""95% confidence intervals. The tests compare them with SciPy, which is too large (200 MB) to depend on."""

from math import sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)
"""The 97.5% quantile of the standard normal distribution."""
_T_QUANTILE_TABLE = (12.7062, 4.30265, 3.18245, 2.77645, 2.57058, 2.44691, 2.36462, 2.30600)


def compute_wilson_interval(count: float, total: float) -> tuple[float, float]:
    """Return the Wilson score interval of the proportion `count / total`."""
    if total == 0:
        return 0.0, 1.0
    centre = (count + Z**2 / 2) / (total + Z**2)
    margin = Z * sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def compute_t_quantile(degrees_of_freedom: int) -> float:
    """Return the 97.5% quantile of Student's t to five digits, from a table or from Fisher's series."""
    if degrees_of_freedom <= len(_T_QUANTILE_TABLE):
        return _T_QUANTILE_TABLE[degrees_of_freedom - 1]
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return float(sum(term / degrees_of_freedom**power for power, term in enumerate(terms)))
