import random

import samples


def test_a_damaged_file_gives_a_result_or_a_clear_error(tmp_path):
    for data, read in samples.samples(tmp_path).values():
        (tmp_path / "whole").write_bytes(data)
        read(tmp_path / "whole")
        for seed in range(12):
            samples.try_damaged(tmp_path, data, read, random.Random(seed))
