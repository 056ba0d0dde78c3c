import pytest
from shop.prices import gross


@pytest.mark.parametrize(("net", "wanted"), [(0, 0), (500, 600), (1250, 1500), (9900, 11880)])
def test_gross(net, wanted):
    assert gross(net) == wanted
