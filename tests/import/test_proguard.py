import gzip

import harness
from profile_files import pprof

MAP = """# compiler: R8
org.demo.Cart -> a.a:
# {"id":"sourceFile","fileName":"Cart.kt"}
    int total -> a
    void clear() -> b
    1:3:void add(int):21:23 -> c
    4:4:int org.demo.Price.round(int):7:7 -> c
    4:4:void add(int):24 -> c
    void open() -> d
    void close(boolean) -> d
    10:12:void pay() -> e
org.demo.Unused -> a.b:
    void idle() -> b
"""


def profile(*frames):
    """One sample for each (name, line)."""
    return pprof("sample_type { type: <n> }" + "".join(
        f"function {{ id: {id} name: <{name}> }} location {{ id: {id} line {{ function_id: {id} line: {line} }} }}"
        f"sample {{ location_id: {id} value: 1 }}" for id, (name, line) in enumerate(frames, 1)))


class Proguard(harness.TestCase):
    def apply(self, *frames, text=MAP):
        return self.load("--proguard-map", self.write(text), profile(*frames))

    def name(self, name, line=0, **options):
        return self.apply((name, line), **options).value("SELECT deobfuscated_name FROM stack_profile_frame")

    def lines(self, name, line):
        return self.apply((name, line)).rows("""SELECT y.name, line_number, inlined FROM stack_profile_frame
                                                JOIN stack_profile_symbol y USING (symbol_set_id) ORDER BY y.id""")

    def test_a_method_gets_its_name_back_and_the_recorded_one_stays(self):
        db = self.apply(("a.a.b", 0), ("java.lang.Thread.run", 0))
        self.assertEqual(db.rows("SELECT name, deobfuscated_name FROM stack_profile_frame"),
                         [("a.a.b", "org.demo.Cart.clear"), ("java.lang.Thread.run", None)])
        self.assertIn("org.demo.Cart.clear", db.column("SELECT name FROM function"))

    def test_a_method_that_kept_its_name_gets_its_class_back(self):
        self.assertEqual(self.name("a.a.toString"), "org.demo.Cart.toString")

    def test_a_signature_around_the_name_is_ignored(self):
        self.assertEqual(self.name("void a.a.b(java.lang.String)"), "org.demo.Cart.clear")

    def test_methods_that_share_a_name_are_all_given(self):
        self.assertEqual(self.name("a.a.d"), "org.demo.Cart.close | org.demo.Cart.open")

    def test_without_a_line_an_inlined_method_is_no_candidate(self):
        self.assertEqual(self.name("a.a.c"), "org.demo.Cart.add")

    def test_a_line_gives_the_inlined_methods_and_the_original_lines(self):
        self.assertEqual(self.lines("a.a.c", 4), [("org.demo.Price.round", 7, 1), ("org.demo.Cart.add", 24, 0)])
        self.assertEqual(self.lines("a.a.c", 3), [("org.demo.Cart.add", 23, 0)])
        self.assertEqual(self.lines("a.a.e", 11), [("org.demo.Cart.pay", 11, 0)])

    def test_the_map_may_be_saved_in_any_usual_way(self):
        bare = MAP[MAP.index("org.demo.Cart"):]
        for text in ("\ufeff" + bare, MAP.replace("\n", "\r\n"), MAP.replace("    ", "\t").strip(),
                     MAP.replace("\n", "\r"), MAP.replace("\n", "\n\n"), gzip.compress(MAP.encode())):
            self.assertEqual(self.name("a.a.b", text=text), "org.demo.Cart.clear")

    def test_lines_that_do_not_parse_are_counted(self):
        self.assertEqual(self.apply(("a.a.b", 0), text=MAP + "nonsense\n").stat("proguard_lines_skipped"), 1)

    def test_a_map_in_utf_16_is_refused(self):
        run = self.tr2sql("--proguard-map", self.write(MAP.encode("utf-16"), "wide.txt"),
                          self.write(profile(("a.a.b", 0))), "out.db", status=1)
        self.assertIn("wide.txt: it is UTF-16", run.stderr)

    def test_another_kind_of_text_is_refused(self):
        run = self.tr2sql("--proguard-map", self.write("just words\n", "notes.txt"), self.write(profile(("a.a.b", 0))),
                          "out.db", status=1)
        self.assertIn("notes.txt: not a ProGuard map", run.stderr)
