import zlib

from perfetto_text import field, quoted, trace
from track_events import begin, clear, end, event, instant, legacy, packet, snapshot, thread, track

INTERNED = '''interned_data { event_names { iid: 1 name: "name" } event_categories { iid: 1 name: "category" }
    debug_annotation_names { iid: 1 name: "key" } debug_annotation_string_values { iid: 1 str: "text" }
    source_locations { iid: 1 file_name: "a.cc" line_number: 1 } log_message_body { iid: 1 body: "body" }
    build_ids { iid: 1 str: "id" } mapping_paths { iid: 1 str: "lib" } function_names { iid: 1 str: "main" }
    mappings { iid: 1 build_id: 1 path_string_ids: 1 start: 4096 end: 8192 } callstacks { iid: 1 frame_ids: [1, 1] }
    frames { iid: 1 mapping_id: 1 function_name_id: 1 rel_pc: 64 }
    unsymbolized_source_locations { iid: 1 mapping_id: 1 rel_pc: 64 } }'''
START = clear(INTERNED) + thread(1, 5, 6, "main")
SYMBOLS = packet('''module_symbols { path: "/lib" build_id: "id"
    address_symbols { address: 64 lines { function_name: "a::b::c" } } }''')

ARGS = '''debug_annotations { name_iid: 1 dict_entries { name: "a" array_values { string_value_iid: 1 } } }
    debug_annotations { name: "json" legacy_json_value: '{"a": [1, 2.5, null, {"b": "c"}]}' }
    debug_annotations { name: "old" nested_value { nested_type: DICT dict_keys: "a" dict_values { int_value: 1 } } }
    task_execution { posted_from_iid: 1 } log_message { body_iid: 1 source_location_iid: 1 } callstack_iid: 1
    chrome_mojo_event_info { mojo_interface_method_iid: 1 } chrome_legacy_ipc { message_class: 1 }'''

LEGACY = "unscoped_id: 1 duration_us: 1 bind_id: 2 flow_direction: FLOW_OUT"

EXTENSION = packet('''extension_descriptor { extension_set { file { package: "p"
    extension { name: "x" extendee: ".perfetto.protos.TrackEvent" number: 9900 type: TYPE_MESSAGE type_name: "M" }
    message_type { name: "M" enum_type { name: "E" value { name: "ONE" number: 1 } }
        field { name: "m" number: 1 type: TYPE_MESSAGE type_name: "M" }
        field { name: "e" number: 2 type: TYPE_INT32 label: LABEL_REPEATED options { flags_enum: "E" } } } } } }''')

TRACKS = (track(2, 'process { pid: 5 process_labels: "x" } chrome_process { process_type: 2 }')
          + track(3, 'parent_uuid: 2 name: "jobs"') + track(4, "parent_uuid: 3 state {}")
          + track(5, "parent_uuid: 1 counter { type: COUNTER_THREAD_TIME_NS is_incremental: true }")
          + begin(1, 3, "a", "flow_ids: 1 extra_counter_values: 3 extra_counter_track_uuids: 5")
          + event(2, "type: TYPE_COUNTER track_uuid: 5 counter_value: 1")
          + event(3, "type: TYPE_STATE track_uuid: 4 name_iid: 1 category_iids: 1")
          + end(4, 3, "terminating_flow_ids: 1"))

CLOCKS = (instant(5, "waits", around="timestamp_clock_id: 3") + snapshot((6, 100), (3, 50))
          + clear("trace_packet_defaults { timestamp_clock_id: 64 track_event_defaults { track_uuid: 9 } }")
          + snapshot((3, 60), (64, 1, "is_incremental: true unit_multiplier_ns: 1000")) + instant(1, "a")
          + packet("previous_packet_dropped: 1"))

SYSTEM = packet('''ftrace_events { cpu: 0
    event { timestamp: 1 pid: 6 sched_switch { prev_pid: 6 prev_state: 1 next_pid: 7 next_comm: "next" } }
    event { timestamp: 2 pid: 7 print { buf: "B|5|work" } } event { timestamp: 3 pid: 7 sched_waking { pid: 6 } }
    compact_sched { intern_table: "a" switch_timestamp: 4 switch_prev_state: 0 switch_next_pid: 6
                    switch_next_prio: 120 switch_next_comm_index: 0 } }''') + packet(
    'process_tree { processes { pid: 5 ppid: 1 cmdline: "app" } threads { tid: 7 tgid: 5 } }', 5)

PROFILES = (packet("perf_sample { cpu: 0 pid: 5 tid: 6 callstack_iid: 1 timebase_count: 9 }", 1)
            + packet("streaming_profile_packet { callstack_iid: 1 timestamp_delta_us: 1 }", 2)
            + packet("profile_packet { process_dumps { pid: 5 samples { callstack_id: 1 self_allocated: 8 } } }", 3))


def seeds():
    yield trace(START + begin(1, 1, "a", ARGS) + end(2, 1, ARGS) + SYMBOLS)
    yield trace(EXTENSION + instant(1, "a", "vendor_extension: " + quoted(field(1, field(2, b"\1\3")))))
    yield trace(START + "".join(legacy(ts, phase, "a", LEGACY, "thread_time_delta_us: 1")
                                for ts, phase in enumerate("BsXtiRfEbnSTpFeMC")))
    yield trace(START + TRACKS)
    yield trace(CLOCKS)
    yield trace(SYSTEM)
    yield trace(START + PROFILES + SYMBOLS)
    yield field(1, field(50, zlib.compress(trace(TRACKS), 0)))
    # A trace that is appended to a whole one, and to one that was cut inside a packet.
    yield trace(START + TRACKS) + trace(START + PROFILES)
    yield trace(START + instant(1, "a" * 40))[:-30] + trace(TRACKS)
