"""Formats the C, CUDA and Lua files given, or with --check lists those that need it.

Each formatter is blind to part of our syntax: clang-format to %(NAME)s and %%, and conda-forge's
StyLua to what Lua has gained since 5.1. Those parts wear a disguise while it works.
"""

import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys

PLACEHOLDER = re.compile(r"%\((\w+)\)([sdfg])")
DISGUISED_PLACEHOLDER = re.compile(r"\$\$(\w+?)\$([sdfg])")

LUA_TOKEN = re.compile(
    r"""(?P<text> (?:--)?\[(?P<level>=*)\[.*?\](?P=level)\] | --[^\n]*
        | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | [eEpP](?<=[\d.].)[+-] | \.\.\. | ~= )
      | (?P<hex_float> \b0x[\da-fA-F.]+[pP][+-]?\d+ )
      | (?P<attribute> \s*<(?:close|const)> )
      | (?P<operator> // | << | >> | \.\. | [&|~+-] )""",
    re.S | re.X,
)
STAND_INS = {"//": "..", "<<": "..", ">>": "..", "&": "+", "|": "+", "~": "-"}
HEX_MARKS = "x.+-", "X_SM"  # 0x1.8p-3 becomes the name _X1_8pM3
DISGUISED_HEX_FLOAT = re.compile(r"\b_(X[\da-fA-F_]+[pP][SM]?\d+)")


def run(command, text):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def format_c(path, text):
    name = path.with_suffix(".cu") if path.suffix == ".cuh" else path
    if path.suffix == ".cu":
        text = PLACEHOLDER.sub(r"$$\1$\2", text.replace("%%", "%/*$*/"))
    command = [os.environ.get("CLANG_FORMAT", "clang-format"), f"--assume-filename={name}"]
    formatted = re.sub(r"% ?/\*\$\*/", "%%", run(command, text))
    return DISGUISED_PLACEHOLDER.sub(r"%(\1)\2", formatted)


def format_lua(path, text):
    operators = []  # formatting keeps their order, so each is put back by its place

    def disguise(match):
        if match["hex_float"]:
            return "_" + match[0][1:].translate(str.maketrans(*HEX_MARKS))
        if match["attribute"]:
            return f"__{match[0].strip(' <>')}_"
        if match["operator"]:
            operators.append(match[0])
            return f" {STAND_INS[match[0]]} " if match[0] in STAND_INS else match[0]
        return match[0]

    formatted = run(["stylua", "--stdin-filepath", path, "-"], LUA_TOKEN.sub(disguise, text))
    restored = LUA_TOKEN.sub(lambda m: operators.pop(0) if m["operator"] else m[0], formatted)
    assert not operators, f"{path}: an operator went missing"
    unmark = str.maketrans(*reversed(HEX_MARKS))
    restored = DISGUISED_HEX_FLOAT.sub(lambda m: "0" + m[1].translate(unmark), restored)
    return re.sub(r"\B__(close|const)_\b", r" <\1>", restored)


def process(path, only_check, passes=4):
    """StyLua can take more than one pass to settle."""
    text = path.read_text()
    try:
        formatted = (format_lua if path.suffix == ".lua" else format_c)(path, text)
    except subprocess.CalledProcessError:
        sys.stdout.write(f"{path} cannot be parsed by its formatter, which knows no goto\n")
        return False
    if formatted == text:
        return True
    if only_check:
        sys.stdout.write(f"{path} is not formatted; run ./dev format\n")
        return False
    path.write_text(formatted)
    return passes == 1 or process(path, only_check, passes - 1)


if __name__ == "__main__":
    files = [pathlib.Path(word) for word in sys.argv[1:] if word != "--check"]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda path: process(path, "--check" in sys.argv), files))
    sys.exit(not all(results))
