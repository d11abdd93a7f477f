"""The args of track events: debug annotations, typed fields, and extensions that the trace describes."""
import gzip
import struct

import harness
from perfetto_text import encode, field, quoted, trace, varint
from track_events import begin, clear, end, instant, packet, thread, track

ARGS = "SELECT key, coalesce(int_value, real_value, string_value) FROM slice JOIN args USING (arg_set_id)"
LOCATION = r'source_locations { iid: 1 file_name: "src\\a.cc" function_name: "Run" line_number: 12 }'

EXTENSIONS = '''file { package: "shop"
    extension { name: "order" extendee: ".perfetto.protos.TrackEvent" number: 9900 type: TYPE_MESSAGE
                type_name: "Order" }
    message_type { name: "Order"
        enum_type { name: "State" value { name: "PAID" number: 1 } }
        field { name: "state" number: 1 type: TYPE_ENUM label: LABEL_REPEATED type_name: "State" }
        field { name: "change" number: 2 type: TYPE_SINT64 }
        field { name: "photo" number: 3 type: TYPE_BYTES label: LABEL_REPEATED }
        field { name: "weights" number: 4 type: TYPE_FLOAT label: LABEL_REPEATED }
        field { name: "next" number: 5 type: TYPE_MESSAGE type_name: ".shop.Order" }
        field { name: "buyer_pid" number: 6 type: TYPE_INT32 options { is_pid: true } }
        field { name: "wrap" number: 7 type: TYPE_INT32 options { flags_enum: ".shop.Wrap" } } }
    enum_type { name: "Wrap" value { name: "BOX" number: 1 } value { name: "BOW" number: 4 } } }'''


def annotation(name, value):
    return f'debug_annotations {{ name: "{name}" {value} }} '


def raw_instant(fields):
    """For fields of TrackEvent that protos/ lacks."""
    return field(1, field(8, 1) + field(10, 1) + field(11, field(9, 3) + fields))


class ArgsTest(harness.TestCase):
    def args(self, *packets, raw=b""):
        self.db = self.load(trace("".join(packets)) + raw)
        return dict(self.db.rows(ARGS))

    def test_an_annotation_keeps_its_type(self):
        values = ["bool_value: true", "uint_value: 18446744073709551615", "int_value: -2", "double_value: 0.5",
                  'string_value: "text"', "pointer_value: 255"]
        self.args(instant(1, "a", "".join(annotation(n, value) for n, value in enumerate(values))))
        self.assertEqual(self.db.rows("SELECT value_type, display_value "
                                      "FROM slice JOIN args USING (arg_set_id) ORDER BY key"),
                         [("bool", "true"), ("uint", "18446744073709551615"), ("int", "-2"), ("real", "0.5"),
                          ("string", "text"), ("pointer", "0xff")])

    def test_names_and_values_may_be_interned_and_names_are_no_paths(self):
        interned = '''interned_data { debug_annotation_names { iid: 1 name: "a.b[0]" }
                                      debug_annotation_string_values { iid: 1 str: "value" } }'''
        nested = "debug_annotations { name_iid: 1 dict_entries { name_iid: 1 string_value_iid: 1 } }"
        self.assertEqual(self.args(clear(interned), instant(1, "a", nested)), {"debug.a_b_0_.a_b_0_": "value"})

    def test_text_ends_at_a_nul_and_that_is_counted(self):
        self.assertEqual(self.args(instant(1, r"name\0", annotation("x", r'string_value: "a\0b"'))), {"debug.x": "a"})
        self.assertEqual((self.db.value("SELECT name FROM slice"), self.db.stat("track_event_text_cut_at_nul")),
                         ("name", 2))

    def test_three_forms_of_nesting_give_the_same_keys(self):
        forms = ['''dict_entries { name: "list" array_values { int_value: 1 } array_values { }
                        array_values { dict_entries { name: "on" bool_value: true } }
                        array_values { double_value: 1.5 } }''',
                 '''nested_value { nested_type: DICT dict_keys: "list" dict_values { nested_type: ARRAY
                        array_values { int_value: 1 } array_values { nested_type: ARRAY }
                        array_values { nested_type: DICT dict_keys: "on" dict_values { bool_value: true } }
                        array_values { double_value: 1.5 } } }''',
                 """legacy_json_value: '{"list": [1, null, [], {"on": true}, 15e-1], "none": null}' """]
        for form in forms:
            self.assertEqual(self.args(instant(1, "a", annotation("x", form))),
                             {"debug.x.list[0]": 1, "debug.x.list[1].on": 1, "debug.x.list[2]": 1.5})

    def test_an_end_replaces_values_and_continues_arrays(self):
        def both(n):
            return annotation("n", f"int_value: {n}") + annotation("list", f"array_values {{ int_value: {n} }}")
        self.assertEqual(self.args(begin(1, 1, "a", both(7)), end(2, 1, both(8))),
                         {"debug.n": 8, "debug.list[0]": 7, "debug.list[1]": 8})

    def test_an_unreadable_annotation_costs_itself_alone(self):
        deep = field(4, 1)
        for _ in range(150):
            deep = field(12, deep)
        faulty = [field(10, b"json") + field(9, b'{"a": 1,'),
                  field(10, b"json") + field(9, b"[" * 500 + b"1" + b"]" * 500),
                  field(10, b"deep") + deep, field(1, 9) + field(4, 1),
                  field(10, b"proto") + field(14, b"") + field(16, b"no")]
        raw = raw_instant(b"".join(field(4, message) for message in faulty + [field(10, b"kept") + field(4, 1)]))
        self.assertEqual(self.args(raw=raw), {"debug.kept": 1})
        self.assertEqual(self.db.stat("track_event_unreadable_args"), len(faulty))

    def test_chromes_own_types_are_known(self):
        ipc = encode("TrackEvent.LegacyIpc", "message_class: 1 message_line: 4")
        self.assertEqual(
            self.args(instant(1, "a", "chrome_legacy_ipc { message_class: 999 } source_location { } " + annotation(
                "ipc", f'proto_type_name: ".perfetto.protos.ChromeLegacyIpc" proto_value: {quoted(ipc)}'))),
            {"chrome_legacy_ipc.message_class": "999", "source_location": None,
             "debug.ipc.message_class": "CLASS_AUTOMATION", "debug.ipc.message_line": 4})

    def test_interned_locations_and_names_are_spelt_out(self):
        args = self.args(clear(f'interned_data {{ {LOCATION} histogram_names {{ iid: 2 name: "Load.Time" }} }}'),
                         instant(1, "a", "task_execution { posted_from_iid: 1 } source_location_iid: 1 "
                                         "chrome_histogram_sample { name_iid: 2 } correlation_id: 42"))
        self.assertEqual(args, {
            **{f"{prefix}.{key}": value for prefix in ("task.posted_from", "source")
               for key, value in (("file_name", "src/a.cc"), ("function_name", "Run"), ("line_number", 12))},
            "source_location_iid": 1, "chrome_histogram_sample.name_iid": 2,
            "chrome_histogram_sample.name": "Load.Time", "correlation_id": "tp:#42"})

    def test_a_log_message_is_also_a_log_row(self):
        args = self.args(clear(f'interned_data {{ {LOCATION} log_message_body {{ iid: 1 body: "full" }} }}'),
                         thread(1, 5, 6),
                         instant(9, "log", "log_message { body_iid: 1 source_location_iid: 1 prio: 6 }"))
        self.assertEqual(args["track_event.log_message.message"], "full")
        self.assertEqual(self.db.rows("SELECT ts, tid, prio, tag, msg FROM android_logs JOIN thread USING (utid)"),
                         [(9, 6, 6, "src\\a.cc:12", "full")])

    def test_a_translation_table_names_hashes_and_slices(self):
        args = self.args(instant(1, "a1", "chrome_histogram_sample { name_hash: 77 }"), """
            packet { translation_table { chrome_histogram { hash_to_name { key: 77 value: "Load.Time" } } } }
            packet { translation_table { slice_name { raw_to_deobfuscated_name { key: "a1" value: "Sample" } } } }""")
        self.assertEqual(args, {"chrome_histogram_sample.name_hash": 77, "chrome_histogram_sample.name": "Load.Time"})
        self.assertEqual(self.db.column("SELECT name FROM slice"), ["Sample"])

    def test_a_translation_table_names_the_tracks_of_processes(self):
        db = self.load(trace(track(1, "process { pid: 5 }") + track(2, 'parent_uuid: 1 name: "a"')
                             + track(3, 'name: "a"')
                             + begin(1, 2, "own") + begin(2, 3, "global") + """packet { translation_table {
                                 process_track_name { raw_to_deobfuscated_name { key: "a" value: "Loads" } } } }"""))
        self.assertEqual(db.column("SELECT t.name FROM slice JOIN track t ON t.id = track_id ORDER BY ts"),
                         ["Loads", "a"])

    def test_the_classes_of_views_are_deobfuscated_by_the_first_package(self):
        def mapping(package, obfuscated, original):
            return packet(f'''deobfuscation_mapping {{ package_name: "{package}" obfuscated_classes {{
                              obfuscated_name: "{obfuscated}" deobfuscated_name: "{original}" }} }}''')
        views = " ".join(f'view {{ class_name: "{name}" }}' for name in "abc")
        args = self.args(instant(1, "dump", f"android_view_dump {{ activity {{ {views} }} }}"),
                         mapping("app", "a", "Toolbar"), mapping("other", "b", "Menu"), mapping("app", "c", "Tab"))
        self.assertEqual([args[f"android_view_dump.activity[0].view[{at}].class_name"] for at in range(3)],
                         ["Toolbar", "b", "Tab"])

    def test_a_mojo_method_is_named_by_symbols_that_come_later(self):
        interned = '''interned_data { build_ids { iid: 1 str: "id" } mapping_paths { iid: 1 str: "chrome" }
            mappings { iid: 1 build_id: 1 path_string_ids: 1 }
            unsymbolized_source_locations { iid: 1 mapping_id: 1 rel_pc: 64 } }'''
        symbols = packet('''module_symbols { path: "/chrome" build_id: "id" address_symbols { address: 64
            lines { function_name: "net::mojom::Socket::Close_Sym::IPCStableHash()" } } }''')
        for own, after, expected in [
                ("", symbols, {"mojo_method_name": "net::mojom::Socket::Close",
                               "mojo_interface_tag": "net.mojom.Socket"}),
                ('mojo_interface_tag: "own"', symbols,
                 {"mojo_method_name": "net::mojom::Socket::Close", "mojo_interface_tag": "own"}),
                ("", "", {"mojo_interface_method.native_symbol.mapping_id": 0,
                          "mojo_interface_method.native_symbol.rel_pc": 64})]:
            call = instant(1, "a", f"chrome_mojo_event_info {{ {own} mojo_interface_method_iid: 1 }}")
            self.assertEqual(self.args(clear(interned), call, after),
                             {f"chrome_mojo_event_info.{key}": value for key, value in expected.items()})

    def test_an_extension_is_decoded_by_the_types_in_the_trace(self):
        order = (field(1, varint(1) + varint(2)) + field(1, 1) + field(2, 5) + field(3, b"hi")
                 + field(3, b"\xff\0\xfe!") + field(4, struct.pack("<2f", 0.5, 2)) + field(5, field(5, b""))
                 + field(6, 5) + field(7, 13) + field(60, 1))
        zipped = gzip.compress(encode("ExtensionDescriptor.FileSet", EXTENSIONS))
        for description in (f"extension_set {{ {EXTENSIONS} }}", f"extension_set_gzip: {quoted(zipped)}"):
            args = self.args(thread(1, 5, 6), instant(1, "a", f"vendor_extension: {quoted(order)}"),
                             packet(f"extension_descriptor {{ {description} }}"))
            self.assertEqual(args, {
                "order.state[0]": "PAID", "order.state[1]": "2", "order.state[2]": "PAID", "order.change": -3,
                "order.photo[0]": "aGk=", "order.photo[1]": "/wD+IQ==", "order.weights[0]": 0.5, "order.weights[1]": 2,
                "order.next.next": None, "order.buyer_pid": 5,
                "order.buyer_upid": self.db.value("SELECT upid FROM process WHERE pid = 5"),
                "order.wrap[0]": "BOX", "order.wrap[1]": "BOW", "order.wrap[2]": "0x8"})
            self.assertEqual(self.db.stat("unknown_extension_fields"), 1)

    def test_androids_process_events_name_and_end_a_process(self):
        app = field(1, 10_001) + field(2, 300) + field(3, b"com.example")
        self.args(raw=raw_instant(field(2010, app)) + raw_instant(field(2013, app)))
        self.assertEqual(self.db.rows("SELECT name, uid, end_ts FROM process WHERE pid = 300"),
                         [("com.example", 10_001, 1)])
