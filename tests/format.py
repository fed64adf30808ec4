"""Formats the C, CUDA and Lua files given, or with --check lists those that need it.

clang-format is blind to the templates' %(NAME)s and %%, so those wear a disguise while it works.
"""

import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys

PLACEHOLDER = re.compile(r"%\((\w+)\)([sdfg])")
DISGUISED_PLACEHOLDER = re.compile(r"\$\$(\w+?)\$([sdfg])")

# What luac lists that formatting may change: line numbers, and addresses in its own memory.
PLACE_IN_LISTING = re.compile(r"\t\[\d+\]\t|<stdin:\d+,\d+>|0x[\da-f]+(?=[):]?$)", re.M)


def run(command, text):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def format_c(path, text):
    name = path.with_suffix(".cu") if path.suffix == ".cuh" else path
    if path.suffix == ".cu":
        text = PLACEHOLDER.sub(r"$$\1$\2", text.replace("%%", "%/*$*/"))
    command = [os.environ.get("CLANG_FORMAT", "clang-format"), f"--assume-filename={name}"]
    formatted = re.sub(r"% ?/\*\$\*/", "%%", run(command, text))
    return DISGUISED_PLACEHOLDER.sub(r"%(\1)\2", formatted)


def instructions(lua):
    listing = run(["luac5.4", "-l", "-l", "-p", "-"], lua)
    return PLACE_IN_LISTING.sub("", listing)


def format_lua(path, text):
    before = instructions(text)
    formatted = run(["lua-language-server", pathlib.Path(__file__).with_suffix(".lua")], text)
    assert instructions(formatted) == before, f"formatting would change what {path} does"
    return formatted


def process(path, only_check, passes=4):
    """A long line can take more than one pass to settle."""
    text = path.read_text()
    try:
        formatted = (format_lua if path.suffix == ".lua" else format_c)(path, text)
    except subprocess.CalledProcessError:
        sys.stdout.write(f"{path} cannot be parsed\n")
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
