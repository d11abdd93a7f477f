#!/usr/bin/env python3
"""generate_man_page.py TR2SQL: print the man page, made from the --help of each command."""
import re
import subprocess
import sys

# With these columns argp puts each paragraph, and each option with its text, on one line.
HELP_LAYOUT = {"ARGP_HELP_FMT": "rmargin=2000,opt-doc-col=60", "LC_ALL": "C"}
COMMAND_LIST = "Commands, of which"
COMMON_OPTIONS = ("-?, --help", "--usage", "-V, --version", "Mandatory or optional arguments")

ENDING = """\
.SH EXIT STATUS
.TP
0
Success. If data was lost, warnings on standard error say so.
.TP
1
Failure. A file that was to be replaced is as it was.
.TP
2
Wrong usage.
.TP
3
\\fBdiff \\-\\-fail\\-above\\fR found a regression.
.SH FILES
.TP
\\fIPREFIX\\fR/share/tr2sql/queries
The canned queries, which also run in \\fBsqlite3\\fR.
.TP
\\fIPREFIX\\fR/share/doc/tr2sql
The manual.
.SH SEE ALSO
\\fBsqlite3\\fR(1), \\fBperf\\-record\\fR(1)"""


def output_of(*command: str) -> str:
    return subprocess.run(command, env=HELP_LAYOUT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def roff(line: str) -> str:
    if usage := re.fullmatch(r"(?:Usage|  or): +(.*)", line):
        return f".PP\n\\fB{escaped(usage[1])}\\fR"
    if entry := re.fullmatch(r" {2,}(\S.*?) {2,}(.*)", line):
        return f".TP\n\\fB{escaped(entry[1])}\\fR\n{escaped(entry[2])}"
    return f".PP\n{escaped(line.strip())}"


def main(program: str) -> None:
    version = output_of(program, "--version").strip()
    print(f'.TH TR2SQL 1 "" "{version}"\n.SH NAME\ntr2sql \\- turn profiler traces into SQLite databases')
    print(".SH SYNOPSIS\n\\fBtr2sql\\fR [\\fIOPTION\\fR...] \\fITRACE\\fR... \\fIOUT.db\\fR\n.br")
    print("\\fBtr2sql\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n.SH COMMANDS")
    for command in re.findall(r"^  (\S+)", output_of(program, "--help").partition(COMMAND_LIST)[2], re.MULTILINE):
        print(f".SS {escaped(command)}")
        for line in output_of(program, command, "--help").partition(COMMAND_LIST)[0].splitlines():
            if line.strip() and not line.strip().startswith(COMMON_OPTIONS):
                print(roff(line))
    print(ENDING)


if __name__ == "__main__":
    main(*sys.argv[1:])
