from sim2real.replay.model.values import parse_size_interval


def test_a_rounded_size_parses_as_an_interval():
    assert parse_size_interval("1.2G").intersect(parse_size_interval("1250000000"))
    assert not parse_size_interval("1.2G").intersect(parse_size_interval("1.4G"))
