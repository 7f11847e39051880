from sim2real.replay.shell.options import Options


def test_arguments_split_into_options_and_operands():
    options = Options(["-rn5", "--max-depth=2", "a", "-3", "--", "-b"], "n")
    assert options.parsed == [("r", ""), ("n", "5"), ("max-depth", "2"), ("#", "3")]
    assert options.operands == ["a", "-b"]
