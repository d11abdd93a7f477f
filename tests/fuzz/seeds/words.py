def seeds():
    yield from (b"-1.5ms", b"9223372036854775807ns", b"0.25 GiB", b"_ZN2ns4TypeIiE6methodERKSs@plt", b"_Z1fv.cold.1",
                b"_ZN4core3fmt5write17h0123456789abcdefE", b"_RNvCs1234_7mycrate4main")
