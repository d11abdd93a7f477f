def seeds():
    yield from (b"12", b"-1.5e3", b'=say "hi",\n\x1b[0m</script>\xff', "日本語 e\u0301 \u009b\u202e".encode() * 8)
