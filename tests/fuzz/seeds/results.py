def seeds():
    yield from (b"12", b"-1.5e3", b'=say "hi",\n\x1b[0m</script>\xff', "日本語 e\u0301 \u009b\u202e".encode() * 8)
    yield (b"\xef\xbb\xbfCREATE TEMP TABLE t AS SELECT ';' AS a; -- b;\r\n;\r\n"
           b"SELECT demangle('_Z1fv'), a FROM t LIMIT :limit; /* c */")
    yield b"SELECT extract_arg(1, 'a'), :limits"
    yield b"CREATE TEMP VIEW v AS SELECT 1;\nSELECT FROM v"
