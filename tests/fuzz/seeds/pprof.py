from profile_files import pprof


def seeds():
    yield pprof("""
        sample_type { type: <objects> unit: <count> } sample_type { type: <space> } default_sample_type: <objects>
        sample { location_id: [2, 1] value: [3, 4096] label { key: <k> str: <v> }
                 label { key: <k> num: 1 num_unit: <u> } }
        sample { location_id: 1 value: [1, 2, 3] }
        mapping { id: 1 memory_start: 4096 memory_limit: 8192 filename: </app> build_id: <ab> }
        function { id: 1 name: <main> filename: <a.go> } function { id: 2 system_name: <_Z1fv> }
        location { id: 1 mapping_id: 1 address: 4100 line { function_id: 2 line: 7 } line { function_id: 1 line: 9 } }
        location { id: 2 address: 9 } time_nanos: 1 period: 2 period_type { type: <space> } comment: <c>""")
